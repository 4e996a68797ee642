"""What is the loop."""

import mido
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Metre, Note, Piece
from phasewalk.music.form import LOOP_SECTIONS
from phasewalk.music.looping import repeated
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from tests.material import EXAMPLES, MELODY, midi_file
from tests.preparation.projects import in_section, later, song, struck

TUNE = replace(MELODY, notes=tuple(n for n in MELODY.notes if n.start < 14))
BAND = (TUNE, *EXAMPLES[1:])


def with_pickup(beats):
    metres = (Metre(),) if beats == 4 else (Metre(beats, 4), Metre(4, 4, beats))
    tune, *others = (replace(later(clip, beats), metres=metres) for clip in BAND)
    pickup = Note(64, beats - 1, 0.5), Note(67, beats - 0.5, 0.5)
    return replace(tune, notes=(*pickup, *tune.notes)), *others


@pytest.mark.parametrize("bars", [1, 2, 4])
def test_empty_opening_bars_give_the_same_song(bars):
    result, parts = song(*(later(clip, 4 * bars) for clip in BAND))
    assert list(map(struck, parts)) == list(map(struck, song(*BAND)[1]))
    assert result.remarks == (f"The loop is bars {bars + 1}-{bars + 4}.",)


@pytest.mark.parametrize("beats", [1, 2, 4])
def test_a_pickup_leads_into_each_lap_and_adds_no_bar(beats):
    piece = Piece("band", with_pickup(beats))
    (take,) = api.vary(piece, bars=8, amount=0).takes
    tune, *others = api.read(api.save(piece, take, "takes")).clips
    assert (tune.metres, tune.length) == ((Metre(),), 32)
    assert [struck(c.notes) for c in others] == [
        struck(repeated(clip, 16, 32)[0].notes) for clip in BAND[1:]
    ]
    assert {(15, 64), (15.5, 67), (31, 64), (31.5, 67)} < set(struck(tune.notes))


def test_a_tune_that_opens_with_a_rest_keeps_it():
    tune = replace(TUNE, notes=tuple(n for n in TUNE.notes if n.start >= 4))
    assert api.vary(tune, bars=8, amount=0).takes[0].period == 16
    assert song(tune)[0].takes[0].period == 16


def test_a_loop_that_is_set_in_live_or_by_the_user_is_taken_whole():
    late = tuple(later(clip, 4) for clip in BAND)
    assert song(*late, loop="whole")[0].takes[0].period == 20
    assert song(*(replace(clip, loops=True) for clip in late))[0].takes[0].period == 20


def entering(part, bar, bars):
    clips = [repeated(clip, 16, 4 * bars)[0] for clip in BAND]
    clips[part] = replace(
        clips[part], notes=tuple(n for n in clips[part].notes if n.start >= 4 * bar)
    )
    return clips


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize(("bar", "bars"), [(8, 16), (16, 32)])
def test_a_part_that_enters_late_is_in_the_song(part, bar, bars):
    result, parts = song(*entering(part, bar, bars))
    first = next(section for section in result.takes[0].sections if section.name in LOOP_SECTIONS)
    assert in_section(parts[part], first)
    played = {note.start // 4 for notes in parts for note in notes}
    assert played >= set(range(int(max(played))))


def test_a_part_that_no_section_has_room_for_is_named():
    tune, bass, *others = entering(0, 16, 32)
    bass = replace(bass, notes=tuple(n for n in bass.notes if n.start < 32))
    assert "to reach melody" in song(tune, bass, *others, form="A:4")[0].remarks[0]


def test_the_daemon_gives_the_same_song_of_a_pickup(daemon):
    clips = with_pickup(1)
    with Client(daemon.port) as client:
        sent = client.vary(Job(clips, (0, 1, 2, 3), (), {"song": True, "takes": 1, "seed": 1}))
    assert sent == song(*clips)[0]


def with_events(path, clip, events):
    """`events` are ticks of 3,840 to the beat, and messages."""
    file, now, timed = mido.MidiFile(midi_file(path, clip)), 0, list(events)
    timed += [(now := now + message.time, message) for message in file.tracks[1]]
    timed.sort(key=lambda entry: entry[0])
    starts = [0, *(tick for tick, _ in timed)]
    file.tracks[1][:] = (m.copy(time=t - was) for (t, m), was in zip(timed, starts, strict=False))
    file.save(path)
    return path


def levels_at_notes(path, control, level):
    found = []
    for message in mido.MidiFile(path):
        level = message.value if message.is_cc(control) else level
        found += [level] if message.type == "note_on" else []
    return found


@pytest.mark.parametrize(("control", "level"), [(11, 127), (7, 100), (1, 0), (74, 64)])
@pytest.mark.parametrize("empty", [0, 4])
def test_each_lap_starts_at_the_files_own_level(control, level, empty):
    fade = [
        (
            3840 * (empty + beat),
            mido.Message("control_change", control=control, value=70 - 4 * beat),
        )
        for beat in range(10, 16)
    ]
    path = with_events("fade.mid", later(TUNE, empty), fade)
    take = api.vary(path, bars=12, amount=0).takes[0]
    levels = levels_at_notes(api.save(path, take, "takes"), control, level)
    assert levels == 3 * levels_at_notes(path, control, level)
