import csv
import io
from itertools import accumulate

import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi import decode_midi, holds_recipe
from phasewalk.formats.midi_writer import encode_clips, encode_take
from phasewalk.music.clip import Metre, Note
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
    flute, drums = decode_midi(SONG, "song").clips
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
    piece = decode_midi(SONG, "song")
    assert messages(encode_take(piece, api.vary(piece, amount=0).takes[0])) == messages(SONG)


def test_a_take_changes_nothing_but_notes_and_carries_one_recipe():
    def no_note(message):
        return not message.type.startswith("note")

    data = SONG
    for seed in (1, 2):
        piece = decode_midi(data, "song")
        take = api.vary(piece, amount=1, seed=seed).takes[0]
        data = encode_take(piece, take)
        assert messages(data) != messages(SONG)
        assert messages(data, no_note) == messages(SONG, no_note)
        assert decode_midi(data, "take").recipe == take.recipe


def test_overlapping_unclosed_and_stray_notes():
    track = [on(0, 60), on(48, 60), off(96, 60), off(144, 60), off(150, 64), on(192, 67)]
    piece = decode_midi(
        file_of([*track, on(288, 67), (768, mido.MetaMessage("end_of_track"))]), "x"
    )
    assert [(n.start, n.end) for n in piece.clips[0].notes] == [(0, 1), (0.5, 1.5), (2, 3), (3, 8)]
    for take in api.vary(piece, seed=1).takes:
        written = decode_midi(encode_take(piece, take), "take")
        assert ordered(written.clips[0].notes) == ordered(take.parts[0].clip.notes)


def test_bare_clips_are_saved_and_read_back():
    clips = decode_midi(encode_clips(EXAMPLES), "band").clips
    assert [(c.name, ordered(c.notes)) for c in clips] == [
        (c.name, ordered(c.notes)) for c in EXAMPLES
    ]
    take = api.vary(MELODY, seed=1).takes[0]
    assert ordered(api.read(api.save(MELODY, take, "out")).clips[0].notes) == ordered(
        take.parts[0].clip.notes
    )


@settings(max_examples=120)
@given(st.lists(st.tuples(st.integers(4, len(SONG) - 1), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_is_read_and_written_or_refused(damage):
    data = bytearray(SONG)
    for place, value in damage:
        data[place] = value
    try:
        piece = decode_midi(bytes(data), "song")
        take = api.vary(piece, takes=1, drafts=1, seed=1).takes[0]
    except PhasewalkError:
        return
    assert len(decode_midi(encode_take(piece, take), "take").clips) == len(piece.clips)


def test_an_absurd_length_is_refused():
    with pytest.raises(PhasewalkError, match="beats long"):
        decode_midi(file_of([on(0, 60), off(2**27, 60)]), "x")


@needs_data
@pytest.mark.parametrize(("pattern", "count"), [("clips/*/*.mid", 205), ("chopin/*.mid", 48)])
def test_real_files_come_back_message_for_message(pattern, count):
    paths = list(DATA.glob(pattern))
    assert len(paths) == count
    for path in paths:
        piece = api.read(path)
        (take,) = api.vary(piece, amount=0).takes
        assert messages(encode_take(piece, take)) == messages(path.read_bytes()), path


@needs_data
def test_the_midi_test_suite_has_the_expected_notes():
    with (DATA / "midi-spec" / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 54
    for row in rows:
        piece = api.read(DATA / "midi-spec" / row["file"])
        assert sum(len(clip.notes) for clip in piece.clips) == int(row["notes"]), row["file"]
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
    piece = decode_midi(song, "song")
    (take,) = api.vary(piece, bars=bars, takes=1, seed=1).takes
    data = encode_take(piece, take)
    (clip,) = decode_midi(data, "take").clips
    assert clip.length * 96 == end
    assert ordered(clip.notes) == ordered(take.parts[0].clip.notes)
    assert [tick for tick, _ in messages(data, lambda m: m.type == "set_tempo")[1][0]] == [
        200,
        1160,
    ][:times]
    assert [round(up * 96) for _, up in clip.pedal] == ([400, 1360] if times == 2 else [288])
    assert len(clip.metres) == (4 if times == 2 else 1)
