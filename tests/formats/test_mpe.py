"""One instrument on several channels, and bends that are not a new note's."""

import io
from collections import defaultdict
from itertools import cycle
from typing import NamedTuple

import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.formats.midi.editing import encode_take
from phasewalk.music.clip import Note
from phasewalk.music.take import Origin, Part
from tests.formats.test_midi import (
    TUNE,
    bend,
    control,
    file_of,
    messages,
    meta,
    off,
    on,
    piece_in,
    program,
    taken,
    tune,
)
from tests.material import some

LINE = [(48 * n, 44, pitch) for n, pitch in enumerate(TUNE * 2)]
TRIADS = [
    (192 * n, 192, pitch)
    for n, chord in enumerate([(60, 64, 67), (57, 60, 64), (53, 57, 60), (55, 59, 62)] * 2)
    for pitch in chord
]
SHAPES = [(40, 47, 52, 55, 59, 64), (43, 47, 50, 55, 59, 67), (45, 52, 57, 60, 64, 69)] * 2


def zone(master=0, members=15):
    return [control(0, 101, 0, master), control(0, 100, 6, master), control(0, 6, members, master)]


def played(notes, channels, expressive=True):
    """Every third note slides, and each has a pressure of its own."""
    track = []
    for n, ((start, length, pitch), c) in enumerate(zip(notes, cycle(channels))):
        if expressive:
            track += [bend(start, 0, c), control(start, 74, 20 + n, c)]
        track.append(on(start, pitch, channel=c))
        if expressive:
            track.append((start + 5, mido.Message("aftertouch", channel=c, value=40 + n)))
            track += [bend(start + 20, 341 + n, c)] if n % 3 == 0 else []
        track.append(off(start + length, pitch, channel=c))
    return track


def strummed(channels, spread=0):
    return [
        m
        for n, shape in enumerate(SHAPES)
        for k, (pitch, c) in enumerate(zip(shape, channels, strict=False))
        for m in (on(192 * n + spread * k, pitch, channel=c), off(192 * n + 190, pitch, channel=c))
    ]


def voices(*shifts, setup=lambda channel: []):
    return [
        m
        for c, shift in enumerate(shifts)
        for m in (*setup(c), *tune(c, pitches=[pitch + shift for pitch in TUNE]))
    ]


ONE = {
    "lower zone": zone() + played(LINE, range(1, 16)),
    "upper zone": zone(15, 7) + played(LINE, range(14, 7, -1)),
    "no configuration": played(LINE, range(1, 16)),
    "no expression": played(LINE, range(1, 16), False),
    "two channels": played(LINE, (1, 2)),
    "chords in rotation": played(TRIADS, range(1, 9), False),
    "chords on the lowest channels": played(TRIADS, (1, 2, 3)),
    "strings": strummed(range(6, 0, -1), 3),
    "four strings of a guitar": [program(0, 25, c) for c in range(4)] + strummed(range(4)),
    "a line across strings": [m for n in LINE for m in played([n], [(72 - n[2]) // 5], False)],
}
SEVERAL = {
    "choir": (voices(0, -5, -12, -24, setup=lambda c: [program(0, 52, c)]), 4),
    "no programs": (voices(12, 0, -8, -17, -24) + tune(9, pitches=[42] * 16), 6),
    "unison": (voices(0, 0, 0), 3),
    "own programs": ([program(0, 8 * c, c) for c in range(4)] + played(LINE, range(4)), 4),
    "call and answer": (tune(0) + tune(1, shift=768), 2),
    "bass between": (played(LINE[::2], [0], False) + tune(1, 96, 48, [36] * 16)[:-2], 2),
    "zone and drums": (zone(0, 5) + played(LINE, range(1, 6)) + tune(9), 2),
    "no zone, and a bass": (played(LINE, range(1, 6)) + tune(7, 96, 0, [36] * 16), 2),
}


class Heard(NamedTuple):
    start: int
    pitch: int
    channel: int
    first_bend: int
    timbre: int
    #: Ticks from its start, and the message without its channel.
    curve: list
    is_alone: bool


def heard(data):
    """As a synth would play the file."""
    notes, tick, wheels, timbres = [], 0, defaultdict(int), defaultdict(lambda: 64)
    sounding = defaultdict(dict)
    for m in mido.merge_tracks(mido.MidiFile(file=io.BytesIO(data)).tracks):
        tick += m.time
        if m.type == "note_on":
            c = m.channel
            notes.append(Heard(tick, m.note, c, wheels[c], timbres[c], [], not sounding[c]))
            sounding[c][m.note] = notes[-1]
        elif m.type == "note_off":
            del sounding[m.channel][m.note]
        elif m.is_cc(74):
            timbres[m.channel] = m.value
        elif m.type in ("pitchwheel", "aftertouch"):
            if m.type == "pitchwheel":
                wheels[m.channel] = m.pitch
            for note in sounding[m.channel].values():
                note.curve.append((tick - note.start, m.copy(channel=0, time=0)))
    assert not any(sounding.values())
    return notes


@pytest.mark.parametrize("name", ONE)
def test_one_instrument_is_one_clip_and_so_are_its_takes(name):
    piece = piece_in(data := file_of(ONE[name]))
    (clip,) = piece.clips
    assert (len(clip.notes), clip.percussion, clip.bends) == (len(heard(data)), False, ())
    assert messages(*taken(piece, amount=0)) == messages(data)
    for take in api.vary(piece, amount=0.7, seed=1, takes=2, drafts=4).takes:
        written = encode_take(piece, take)
        assert len(piece_in(written).clips[0].notes) == len(take.parts[0].clip.notes)
        assert all(note.is_alone and not note.first_bend for note in some(heard(written)))


@pytest.mark.parametrize("name", SEVERAL)
def test_a_band_on_one_track_stays_several_clips(name):
    track, count = SEVERAL[name]
    assert len(piece_in(file_of(track)).clips) == count


def test_the_master_channel_has_the_pedal_and_the_wheel():
    master = [control(0, 64, 127), control(96, 64, 0), bend(192, 900), bend(288, 0)]
    (clip,) = piece_in(file_of(zone() + master, played(LINE, range(1, 16)))).clips
    assert (clip.pedal, clip.bends) == (((0, 1),), ((2, 3),))


def test_a_zone_with_a_track_for_each_channel_is_one_clip():
    notes = played(LINE, range(1, 12))
    data = file_of(zone(), *([t for t in notes if t[1].channel == c] for c in range(1, 12)))
    piece = piece_in(data)
    assert [len(clip.notes) for clip in piece.clips] == [32]
    assert messages(*taken(piece, amount=0)) == messages(data)
    (twice,) = taken(piece, amount=0, bars=8)
    assert heard(twice) == heard(data) + [n._replace(start=n.start + 1536) for n in heard(data)]
    for written in some(taken(piece, amount=0.7, seed=1, takes=2)):
        assert len(piece_in(written).clips) == 1
        assert all(note.is_alone and not note.first_bend for note in some(heard(written)))


def test_a_repeat_has_the_same_expression_and_declares_its_zone_once():
    data = file_of(ONE["lower zone"])
    (twice,) = taken(piece_in(data), amount=0, bars=8)
    assert heard(twice) == heard(data) + [n._replace(start=n.start + 1536) for n in heard(data)]
    assert len(messages(twice, lambda m: m.is_cc(6))[1][0]) == 1


def edited(piece, notes_and_origins):
    (take,) = api.vary(piece, amount=0).takes
    notes, origins = zip(*notes_and_origins, strict=True)
    part = Part(replace(piece.clips[0], notes=notes), origins)
    return encode_take(piece, replace(take, parts=(part,)))


@settings(max_examples=40)
@given(
    st.sampled_from([(1, 2), (1, 2, 3), tuple(range(1, 16))]),
    st.lists(st.sampled_from(["keep", "drop", "raise", "double"]), min_size=32, max_size=32),
)
def test_expression_stays_with_its_note(channels, fates):
    data = file_of([program(0, 81, c) for c in channels] + played(LINE, channels))
    piece, rows, expected, added = piece_in(data), [], {}, set()
    for n, (note, was, fate) in enumerate(
        zip(piece.clips[0].notes, heard(data), ["keep", *fates[1:]], strict=True)
    ):
        if fate != "drop":
            pitch = note.pitch + (fate == "raise")
            rows.append((replace(note, pitch=pitch), Origin(0, n, fate == "raise")))
            expected[was.start, pitch] = was
        if fate == "double":
            rows.append((Note(20 + n, note.start, 1), Origin(0, n, True)))
            added.add((was.start, 20 + n))
    written = edited(piece, rows)
    notes = heard(written)
    assert {note[:2] for note in notes} == added | set(expected)
    for note in notes:
        assert note.is_alone
        assert note.first_bend == 0
        if note[:2] in added:
            assert [m.type for _, m in note.curve] == ["aftertouch"]
        else:
            assert (note.timbre, note.curve) == expected[note[:2]][4:6]
    programs = messages(written, lambda m: m.type == "program_change")[1][0]
    assert {note.channel for note in notes} <= {status & 15 for _, (status, _) in programs}


def test_a_note_that_counted_on_a_centred_wheel_still_finds_one():
    track = [*zone(0, 2), *played(LINE[:4], (1, 2), False), bend(20, 900, 1), bend(94, 0, 1)]
    piece = piece_in(file_of(track))
    first, second, third, _ = piece.clips[0].notes
    longer = replace(first, duration=1)
    rows = [(longer, Origin(0, 0, True)), (second, Origin(0, 1, False))]
    notes = heard(edited(piece, [*rows, (third, Origin(0, 2, False))]))
    assert [(note.first_bend, len(note.curve)) for note in notes] == [(0, 1), (0, 0), (0, 0)]


def test_a_full_zone_shares_a_channel_that_is_not_bent():
    piece = piece_in(file_of(zone(0, 3) + played(TRIADS, (1, 2, 3))))
    rows = [(note, Origin(0, n, False)) for n, note in enumerate(piece.clips[0].notes)]
    notes = heard(edited(piece, [*rows, (Note(72, 1, 0.5), Origin(0, None, True))]))
    assert [(note.channel, note.first_bend) for note in notes if note.pitch == 72] == [(2, 0)]


def test_no_new_note_starts_under_a_bend_in_a_rest():
    phrases = [m for bar in range(4) for m in tune(0, 48, 384 * bar, TUNE[bar : bar + 5])]
    wheel = [m for bar in range(4) for m in (bend(384 * bar + 240, 2048), bend(384 * bar + 380, 0))]
    piece = piece_in(file_of([*phrases, *wheel, meta(1536, "end_of_track")]))
    for data in some(taken(piece, amount=0.8, seed=1, takes=8, drafts=4)):
        assert not any(note.first_bend for note in heard(data))
