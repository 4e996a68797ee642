"""Flaws that players pass over."""

import pytest

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi import decode_midi
from phasewalk.formats.midi_writer import encode_take

HEADER = b"MThd\0\0\0\6\0\1\0\1\0\x60"
FIRST, SECOND = b"\0\x90\x3c\x40\x60\x3c\0", b"\0\x3e\x40\x60\x3e\0"
END = b"\0\xff\x2f\0"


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
    "loud": PLAIN.replace(b"\x3c\x40", b"\x3c\xc8"),
}


@pytest.mark.parametrize("flaw", FLAWED)
def test_the_notes_are_read_and_written(flaw):
    piece = decode_midi(FLAWED[flaw], "x")
    again = decode_midi(encode_take(piece, api.vary(piece, amount=0).takes[0]), "x")
    for (clip,) in (piece.clips, again.clips):
        assert [(n.pitch, n.start, n.end) for n in clip.notes] == [(60, 0, 1), (62, 1, 2)]


def test_lost_music_is_not_passed_over():
    with pytest.raises(PhasewalkError, match="ends too early"):
        decode_midi(PLAIN[:-9], "x")
