import csv
import io
import json
from itertools import accumulate

import mido
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.piece import holds_recipe
from phasewalk.formats.midi.reader import decode_midi
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.music.clip import Metre, Note
from phasewalk.report.analysis import analyse
from phasewalk.report.parameters import analysis_settings
from tests.material import DATA, EXAMPLES, MELODY, needs_data, ordered
from tests.promises import check_result


def file_of(*tracks, resolution=96):
    """Each track is a list of (tick, message)."""
    file = mido.MidiFile(ticks_per_beat=resolution)
    for timed in tracks:
        track, now = file.add_track(), 0
        for tick, message in sorted(timed, key=lambda entry: entry[0]):
            track.append(message.copy(time=tick - now))
            now = tick
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()


def piece_in(data, name="x"):
    (piece,) = decode_midi(data, name)
    return piece


def on(tick, pitch, velocity=90, channel=0):
    return tick, mido.Message("note_on", note=pitch, velocity=velocity, channel=channel)


def off(tick, pitch, velocity=64, channel=0):
    return tick, mido.Message("note_off", note=pitch, velocity=velocity, channel=channel)


def messages(data, keep=lambda message: True):
    file = mido.MidiFile(file=io.BytesIO(data))
    return file.ticks_per_beat, [
        [
            (tick, message.bytes())
            for tick, message in zip(accumulate(m.time for m in track), track, strict=True)
            if keep(message) and not holds_recipe(message)
        ]
        for track in file.tracks
    ]


TUNE = [60, 64, 67, 69, 72, 71, 67, 62] * 2
SONG = file_of(
    [
        (0, mido.MetaMessage("time_signature", numerator=3, denominator=4)),
        (0, mido.MetaMessage("set_tempo", tempo=600_000)),
        (288, mido.MetaMessage("time_signature", numerator=7, denominator=8)),
        (300, mido.MetaMessage("set_tempo", tempo=450_000)),
        (5, mido.Message("sysex", data=[0x7E, 0x7F, 9, 1])),
        (90, mido.Message("control_change", control=64, value=127)),
        (180, mido.Message("control_change", control=64, value=0)),
        (960, mido.MetaMessage("end_of_track")),
    ],
    [
        (0, mido.MetaMessage("track_name", name="Flûte".encode().decode("latin-1"))),
        (0, mido.Message("program_change", program=73)),
        (960, mido.MetaMessage("end_of_track")),
        (400, mido.Message("pitchwheel", pitch=2000)),
        (420, mido.Message("pitchwheel", pitch=0)),
        *(on(48 * n + n % 3, pitch) for n, pitch in enumerate(TUNE)),
        *(off(48 * n + 45, pitch, 30) for n, pitch in enumerate(TUNE)),
        *(on(96 * n, 36, channel=9) for n in range(8)),
        *(on(96 * n + 10, 36, 0, channel=9) for n in range(8)),
    ],
)


def test_each_track_and_channel_is_a_clip():
    flute, drums = piece_in(SONG, "song").clips
    assert (flute.name, flute.length, flute.percussion, drums.percussion) == (
        "Flûte",
        10,
        False,
        True,
    )
    assert flute.metres == (Metre(3, 4), Metre(7, 8, 3))
    assert flute.notes[1] == Note(64, 49 / 96, 44 / 96, 90, release_velocity=30)
    assert (flute.pedal, flute.bends) == (((90 / 96, 180 / 96),), ((400 / 96, 420 / 96),))


def test_amount_zero_keeps_every_message():
    piece = piece_in(SONG, "song")
    assert messages(encode_take(piece, api.vary(piece, amount=0).takes[0])) == messages(SONG)


def test_a_take_changes_nothing_but_notes_and_carries_one_recipe():
    def no_note(message):
        return not message.type.startswith("note")

    data = SONG
    for seed in (1, 2):
        piece = piece_in(data, "song")
        take = api.vary(piece, amount=1, seed=seed).takes[0]
        data = encode_take(piece, take)
        assert messages(data) != messages(SONG)
        assert messages(data, no_note) == messages(SONG, no_note)
        assert json.loads(piece_in(data, "take").recipe) == json.loads(take.recipe)


def test_overlapping_unclosed_and_stray_notes():
    track = [on(0, 60), on(48, 60), off(96, 60), off(144, 60), off(150, 64), on(192, 67)]
    piece = piece_in(file_of([*track, on(288, 67), (768, mido.MetaMessage("end_of_track"))]), "x")
    assert [(n.start, n.end) for n in piece.clips[0].notes] == [(0, 1), (0.5, 1.5), (2, 3), (3, 8)]
    for take in api.vary(piece, seed=1).takes:
        written = piece_in(encode_take(piece, take), "take")
        assert ordered(written.clips[0].notes) == ordered(take.parts[0].clip.notes)


def test_bare_clips_are_saved_and_read_back():
    clips = piece_in(encode_clips(EXAMPLES), "band").clips
    assert [(c.name, ordered(c.notes)) for c in clips] == [
        (c.name, ordered(c.notes)) for c in EXAMPLES
    ]
    take = api.vary(MELODY, seed=1).takes[0]
    assert ordered(api.read(api.save(MELODY, take, "out")).clips[0].notes) == ordered(
        take.parts[0].clip.notes
    )


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(4, len(SONG) - 1), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_is_read_and_written_or_refused(damage):
    data = bytearray(SONG)
    for place, value in damage:
        data[place] = value
    try:
        piece = piece_in(bytes(data), "song")
        take = api.vary(piece, takes=1, drafts=1, seed=1).takes[0]
    except PhasewalkError:
        reject()
    assert len(piece_in(encode_take(piece, take), "take").clips) == len(piece.clips)


def test_an_absurd_length_is_refused():
    with pytest.raises(PhasewalkError, match="delta time of 134,217,728 ticks"):
        piece_in(file_of([on(0, 60), off(2**27, 60)]), "x")


@needs_data
@pytest.mark.parametrize(("pattern", "count"), [("clips/*/*.mid", 205), ("chopin/*.mid", 48)])
def test_real_files_come_back_message_for_message(pattern, count):
    paths = list(DATA.glob(pattern))
    assert len(paths) == count
    for path in sorted(paths)[:: 1 if count > 100 else 3]:
        piece = api.read(path)
        (take,) = api.vary(piece, amount=0).takes
        assert messages(encode_take(piece, take)) == messages(path.read_bytes()), path


@needs_data
def test_the_midi_test_suite_has_the_expected_notes():
    with (DATA / "midi-spec" / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 54
    for row in rows:
        piece, *others = api.read_all(DATA / "midi-spec" / row["file"])
        clips = [clip for each in (piece, *others) for clip in each.clips]
        assert sum(len(clip.notes) for clip in clips) == int(row["notes"]), row["file"]
        if 3 < int(row["notes"]) < 200 and not any(clip.bends for clip in piece.clips):
            check_result(piece.clips, api.vary(piece, takes=1, seed=1))


@pytest.mark.parametrize(("bars", "end", "times"), [(6, 1920, 2), (1, 288, 1)])
def test_another_length_repeats_or_cuts_the_controllers(bars, end, times):
    song = file_of(
        [
            (0, mido.MetaMessage("time_signature", numerator=3, denominator=4)),
            (288, mido.MetaMessage("time_signature", numerator=7, denominator=8)),
            (200, mido.MetaMessage("set_tempo", tempo=450_000)),
            (250, mido.Message("control_change", control=64, value=127)),
            (400, mido.Message("control_change", control=64, value=0)),
            *(
                m
                for n, pitch in enumerate(TUNE)
                for m in (on(48 * n, pitch), off(48 * n + 48, pitch))
            ),
            (960, mido.MetaMessage("end_of_track")),
        ]
    )
    piece = piece_in(song, "song")
    (take,) = api.vary(piece, bars=bars, takes=1, seed=1).takes
    data = encode_take(piece, take)
    (clip,) = piece_in(data, "take").clips
    assert clip.length * 96 == end
    assert ordered(clip.notes) == ordered(take.parts[0].clip.notes)
    assert [tick for tick, _ in messages(data, lambda m: m.type == "set_tempo")[1][0]] == [
        200,
        960,
        1160,
    ][: 2 * times - 1]
    assert [round(up * 96) for _, up in clip.pedal] == ([400, 1360] if times == 2 else [288])
    assert len(clip.metres) == (4 if times == 2 else 1)


def tune(channel=0, step=48, shift=0, pitches=TUNE):
    return [
        m
        for n, pitch in enumerate(pitches)
        for m in (
            on(shift + step * n, pitch, channel=channel),
            off(shift + step * (n + 1) - 4, pitch, channel=channel),
        )
    ]


def meta(tick, kind, **values):
    return tick, mido.MetaMessage(kind, **values)


def bend(tick, pitch, channel=0):
    return tick, mido.Message("pitchwheel", pitch=pitch, channel=channel)


def control(tick, number, value, channel=0):
    return tick, mido.Message("control_change", control=number, value=value, channel=channel)


def program(tick, number, channel=0):
    return tick, mido.Message("program_change", program=number, channel=channel)


def taken(piece, **settings):
    return [encode_take(piece, take) for take in api.vary(piece, **settings).takes]


@pytest.mark.parametrize(
    ("beats_to_a_bar", "last_note", "end", "meant"),
    [
        (4, (12, 16), 17, 16),
        (4, (12, 16), 16.01, 16),
        (4, (12, 16), 18, 16),
        (4, (12, 16), 20, 16),
        (4, (14, 14.25), 14.25, 16),
        (4, (12, 12.5), 12.5, 16),
        (4, (15, 17), 17, 16),
        (4, (8, 12), 13, 12),
        (4, (8, 12), 16, 16),
        (4, (8, 12), 15.99, 16),
        (4, (8, 12), 17, 16),
        (4, (7, 8), 9, 8),
        (4, (16, 20), 21, 20),
        (4, (12, 20), 20, 20),
        (4, (16, 17), 17, 20),
        (4, (24, 32), 32, 32),
        (3, (9, 12), 13, 12),
        (2, (4, 6), 7, 6),
    ],
)
def test_a_loop_has_the_length_that_was_meant(beats_to_a_bar, last_note, end, meant):
    start, stop = (round(96 * beat) for beat in last_note)
    data = file_of(
        [
            meta(0, "time_signature", numerator=beats_to_a_bar),
            *(on(0, 60), off(90, 60), on(start, 64), off(stop, 64)),
            meta(round(96 * end), "end_of_track"),
        ]
    )
    piece = piece_in(data)
    assert piece.clips[0].length == meant
    assert messages(*taken(piece, amount=0)) == messages(data)
    (twice,) = piece_in(*taken(piece, amount=0, bars=2 * meant // beats_to_a_bar)).clips
    assert [note.start for note in twice.notes] == [0, start / 96, meant, meant + start / 96]


def test_a_chord_that_is_held_through_the_last_bar_counts_in_the_analysis():
    piece = piece_in(file_of(tune(step=768, pitches=[60, 64, 62, 67])))
    record = analyse(piece, None, analysis_settings({}), None)
    assert (record["bars"], record["sections"][-1]["last_bar"]) == (8, "8")


def test_a_repeat_starts_with_the_wheel_and_the_pedal_at_rest():
    late = [bend(740, 4000), control(700, 64, 127), bend(800, 0), control(800, 64, 0)]
    (clip,) = piece_in(*taken(piece_in(file_of(tune() + late)), amount=0, bars=4)).clips
    assert clip.bends == ((740 / 96, 8), (1508 / 96, 16))
    assert clip.pedal == ((700 / 96, 8), (1468 / 96, 16))


def test_a_bend_belongs_to_its_port_track_and_channel():
    def bent(*tracks):
        return [bool(clip.bends) for clip in piece_in(file_of(*tracks)).clips]

    wheel, other_port = [bend(100, 3000)], [meta(0, "midi_port", port=1)]
    assert bent(tune() + wheel, tune()) == [True, False]
    assert bent(wheel, tune(), tune(1), other_port + tune()) == [True, False, False]
    assert bent(other_port + wheel, tune(), other_port + tune()) == [False, True]
    assert bent(wheel, other_port + tune()) == [True]
    (clip,) = piece_in(file_of([*tune(), *wheel, control(192, 121, 0)])).clips
    assert clip.bends == ((100 / 96, 2),)


def sysex(text, tick=0):
    return tick, mido.Message("sysex", data=bytes.fromhex(text))


def bank(number, channel, tick=0):
    return [control(tick, 0, number, channel), program(tick, 0, channel)]


GS, XG = sysex("41 10 42 12 40 00 7F 00 41"), sysex("43 10 4C 00 00 7E 00")
GM2, GS_DRUMS_ON_11 = sysex("7E 7F 09 03"), sysex("41 10 42 12 40 1A 15 02 0F")


@pytest.mark.parametrize(
    ("setup", "drums"),
    [
        ([], [10]),
        ([GS_DRUMS_ON_11], [10, 11]),
        ([GS_DRUMS_ON_11, GS], [10, 11]),
        ([GS_DRUMS_ON_11, (5, GS[1])], [10]),
        ([GS, GS_DRUMS_ON_11, *bank(0, 10)], [10, 11]),
        ([sysex("41 10 42 12 40 11 15 01 19")], [1, 10]),
        ([sysex("41 10 42 12 40 10 15 00 1B")], []),
        ([sysex("41 10 42 12 40 10 02 00 2E")], [1]),
        ([GS, *bank(127, 0)], [10]),
        (bank(127, 0), [10]),
        (bank(127, 0) + bank(127, 9), [1, 10]),
        (bank(0, 9), [10]),
        ([XG, *bank(127, 0), *bank(126, 10)], [1, 10, 11]),
        ([XG, control(0, 0, 127)], [10]),
        ([XG, *bank(0, 9)], []),
        ([sysex("43 10 4C 08 0A 07 02"), sysex("43 10 4C 08 09 07 00")], [11]),
        ([GM2, *bank(120, 10), *bank(121, 9)], [11]),
        ([meta(0, "midi_port", port=1), GS_DRUMS_ON_11], [10]),
    ],
)
def test_drum_channels_follow_the_setup(setup, drums):
    piece = piece_in(file_of(setup, *(tune(channel, shift=48) for channel in (0, 9, 10))))
    assert [c for c, clip in zip((1, 10, 11), piece.clips, strict=True) if clip.percussion] == drums


def test_a_channel_that_turns_to_drums_is_two_clips():
    hits = tune(0, shift=768, pitches=[36, 42, 38, 42] * 4)
    piece = piece_in(file_of([XG, *tune(), *bank(127, 0, 768), *hits]))
    assert [(len(c.notes), c.percussion) for c in piece.clips] == [(16, False), (16, True)]
    for take in api.vary(piece, seed=1, takes=2, amount=0.8).takes:
        written = piece_in(encode_take(piece, take)).clips
        assert [len(c.notes) for c in written] == [len(part.clip.notes) for part in take.parts]


def test_each_pattern_of_a_type_2_file_is_a_piece():
    first = [meta(0, "track_name", name="A"), meta(0, "time_signature", numerator=2), *tune()]
    data = bytearray(file_of(first, [], tune(pitches=TUNE[:8])))
    data[9] = 2
    pieces = decode_midi(bytes(data), "x")
    assert [(p.name, p.clips[0].length, p.clips[0].metres) for p in pieces] == [
        ("x-1-A", 8, (Metre(2, 4),)),
        ("x-2", 4, (Metre(),)),
    ]
    assert piece_in(*taken(pieces[1], amount=0)).clips == pieces[1].clips


def test_smpte_time_follows_the_tempos():
    # 25 frames of 40 ticks: a bar at 120 beats a minute, then one at 60.
    slower = [meta(2000, "set_tempo", tempo=1_000_000), *tune(0, 500, 2000, TUNE[8:])]
    data = file_of(tune(0, 250, 0, TUNE[:8]) + slower, resolution=-25 * 256 + 40)
    piece = piece_in(data)
    assert [note.start for note in piece.clips[0].notes] == [n / 2 for n in range(16)]
    assert messages(*taken(piece, amount=0)) == messages(data)
    (take,) = api.vary(piece, bars=4, takes=1, seed=1).takes
    (clip,) = piece_in(encode_take(piece, take)).clips
    assert clip.tempos == ((0, 120), (4, 60), (8, 120), (12, 60))
    assert [note.start for note in clip.notes] == pytest.approx(
        sorted(note.start for note in take.parts[0].clip.notes), abs=0.002
    )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("latin-1", ["Flûte", "Basse à pied"]), ("shift_jis", ["メロディ", "Piano", "ベース"])],
)
def test_names_are_read_in_their_encoding(encoding, names):
    tracks = [
        [meta(0, "track_name", name=name.encode(encoding).decode("latin-1") + "\0"), *tune()]
        for name in names
    ]
    piece = piece_in(data := file_of(*tracks))
    assert [clip.name for clip in piece.clips] == names
    assert messages(*taken(piece, amount=0)) == messages(data)
