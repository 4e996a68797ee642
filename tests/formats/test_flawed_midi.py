"""Flaws that players pass over."""

from pathlib import Path

import mido
import pytest

from phasewalk import api
from phasewalk.cli.commands import run
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.parser import parse_midi
from phasewalk.music.clip import Metre
from tests.formats.test_midi import piece_in
from tests.material import MELODY, midi_file

HEADER = b"MThd\0\0\0\6\0\1\0\1\0\x60"
FIRST, SECOND = b"\0\x90\x3c\x40\x60\x3c\0", b"\0\x3e\x40\x60\x3e\0"
END, LAST = b"\0\xff\x2f\0", b"\x60\x3e\0"


def track(body, error=0):
    return b"MTrk" + (len(body) + error).to_bytes(4) + body


def with_event(event):
    return HEADER + track(FIRST + b"\0" + event + SECOND + END)


PLAIN = HEADER + track(FIRST + SECOND + END)
FLAWED = {
    "unknown chunk": HEADER + b"Junk\0\0\0\2ab" + track(FIRST + SECOND + END),
    "wrapper": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN,
    "trailing bytes": PLAIN + b"\x1a" * 40,
    "last byte missing": PLAIN[:-1],
    "no end of track": HEADER + track(FIRST + SECOND),
    "length too long": HEADER + track(FIRST + SECOND + END, 30),
    "length too short": HEADER + track(FIRST + SECOND + END, -9) + track(END),
    "status runs past sysex": with_event(b"\xf0\2\1\xf7"),
    "system message": with_event(b"\xf2\1\2"),
    "nine sharps": with_event(b"\xff\x59\2\x09\0"),
    "unknown meta": with_event(b"\xff\x60\1\0"),
    "short tempo": with_event(b"\xff\x51\2\7\xa1"),
    "no tempo": with_event(b"\xff\x51\3\0\0\0"),
    "empty time signature": with_event(b"\xff\x58\0"),
    "early end of track": with_event(b"\xff\x2f\0"),
    "settings after the last track": PLAIN + track(b"\0\1\2\3" + END),
    # A step back of 96 ticks, in 32 bits and in 28.
    "wrapped": HEADER + track(b"\x60\x90\x3e\x40\x8f\xff\xff\xff\x20" + FIRST[1:] + LAST + END),
    "wrapped short": HEADER + track(b"\x60\x90\x3e\x40\xff\xff\xff\x20" + FIRST[1:] + LAST + END),
    "loud": PLAIN.replace(b"\x3c\x40", b"\x3c\xc8"),
}


@pytest.mark.parametrize("flaw", FLAWED)
def test_the_notes_are_read_and_written(flaw):
    piece = piece_in(FLAWED[flaw], "x")
    again = piece_in(encode_take(piece, api.vary(piece, amount=0).takes[0]), "x")
    for (clip,) in (piece.clips, again.clips):
        assert [(n.pitch, n.start, n.end) for n in clip.notes] == [(60, 0, 1), (62, 1, 2)]
    is_legal = flaw in ("unknown chunk", "wrapper", "trailing bytes", "unknown meta")
    assert bool(piece.flaws) != (is_legal or flaw == "status runs past sysex")
    assert not again.flaws


def test_a_time_signature_without_its_metronome_still_counts():
    (clip,) = piece_in(HEADER + track(b"\0\xff\x58\2\3\2" + FIRST + END)).clips
    assert clip.metres == (Metre(3, 4),)


@pytest.mark.parametrize(
    "command", ["clips x.mid", "analyze x.mid", "vary m.mid --with x.mid", "jam --in x.mid"]
)
def test_a_command_says_what_it_read_past(command, capsys):
    Path("x.mid").write_bytes(FLAWED["nine sharps"])
    midi_file("m.mid", MELODY)
    assert run(command.split()) == 0
    assert capsys.readouterr().err == "x.mid: read past an impossible key signature.\n"


def test_an_analysis_lists_the_flaws():
    assert api.analyze(piece_in(FLAWED["loud"]))["flaws"] == ["a data byte over 127"]


def test_lost_music_is_not_passed_over():
    with pytest.raises(PhasewalkError, match="ends too early"):
        piece_in(PLAIN[:-9], "x")


@pytest.mark.parametrize("size", [0, 127, 128, 129, 16_384])
def test_a_meta_event_of_any_length_is_read_whole(size):
    events = [
        mido.MetaMessage("track_name", name="é" * size),
        mido.MetaMessage("marker", text="a" * size),
        mido.MetaMessage("sequencer_specific", data=(200,) * size),
        mido.UnknownMetaMessage(0x60, (1,) * size),
    ]
    data = with_event(b"\0".join(bytes(event.bytes()) for event in events))
    (messages,) = parse_midi(data, 10).tracks
    assert [message for _, message in messages if message.is_meta][:-1] == events
