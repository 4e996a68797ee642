"""What belongs together, and what is no music to vary."""

from itertools import groupby, pairwise
from random import Random

import mido
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from tests.material import BASS, CHORDS, DRUMS, MELODY, clips, midi_file, ordered, some
from tests.preparation.projects import later, song, split_kit, struck, strummed, takes, with_notes
from tests.preparation.test_loops import with_events

WHITE = (0, 2, 4, 5, 7, 9, 11)


def layer_of(clip, interval, late=0.0):
    def change(note):
        return {"pitch": note.pitch + interval, "start": note.start + late, "velocity": 50}

    return with_notes(clip, change, name="layer")


@pytest.mark.parametrize(
    ("clip", "interval", "late"), [(MELODY, 0, 0), (BASS, -12, 0), (CHORDS, 12, 1 / 64)]
)
def test_layers_still_double_each_other(clip, interval, late):
    band = clip, layer_of(clip, interval, late), DRUMS
    made = [*takes(*band), song(*band)[1]]
    for lead, layer, _ in made:
        assert struck(layer) == struck(layer_of(replace(clip, notes=lead), interval, late).notes)
    assert sum(lead != clip.notes for lead, _, _ in made) > 3


def test_a_layer_stays_if_it_is_not_picked_and_that_is_said():
    result = api.vary(Piece("", (MELODY, layer := layer_of(MELODY, 12))), clip=1, seed=1)
    assert {take.parts[1].clip for take in result.takes} == {layer}
    assert "doubled by layer" in result.remarks[0]


def test_keeping_one_layer_keeps_the_other():
    band = MELODY, layer_of(MELODY, 12), BASS
    for lead, layer, _ in takes(*band, keep="melody"):
        assert (lead, layer) == (band[0].notes, band[1].notes)


def test_a_layer_that_joins_in_later_follows_only_there():
    half = layer_of(replace(MELODY, notes=tuple(n for n in MELODY.notes if n.start >= 8)), 12)
    for lead, layer in takes(MELODY, half):
        assert {(start, pitch - 12) for start, pitch in struck(layer)} <= set(struck(lead))


def test_strummed_chords_are_varied_as_chords_and_strummed_again():
    result = api.vary(strummed(CHORDS), seed=1, takes=8)
    assert (result.roles, len(result.takes)) == (("chords",), 8)
    for take in result.takes:
        notes = ordered(take.parts[0].clip.notes)
        assert len({note.start for note in notes}) == len(notes)
        assert all(some(a.pitch < b.pitch for a, b in pairwise(notes) if b.start - a.start < 0.1))


def test_notes_that_are_still_joined_at_a_slide_overlap():
    bar = (0, 0, 2.5), (0, 2.5, 0.85), (12, 3.25, 0.5)
    roots = enumerate((33, 29, 36, 31))
    notes = (Note(root + up, 4 * n + at, long) for n, root in roots for up, at, long in bar)
    joins = [
        a.end - b.start
        for (line,) in takes(Clip(tuple(notes), 16, name="808"), takes=16)
        for a, b in pairwise(ordered(line))
        if b.start % 4 == 3.25 and a.pitch != b.pitch and a.end > b.start - 0.1
    ]
    assert len(joins) > 20
    assert min(joins) > 0


def test_pressure_follows_its_note():
    presses = [
        (
            round(3840 * (n.start + n.duration / 2)),
            mido.Message("polytouch", note=n.pitch, value=90),
        )
        for n in MELODY.notes
    ]
    path = with_events("tune.mid", MELODY, presses)
    made = [*api.vary(path, seed=1, takes=8).takes, *api.arrange(path, seed=1).takes]
    for take in made:
        down, pressed = set(), 0
        for message in mido.MidiFile(api.save(path, take, "takes")):
            if message.type == "polytouch":
                pressed += 1
                assert message.note in down
            elif message.type.startswith("note"):
                (down.add if message.type == "note_on" else down.discard)(message.note)
        assert pressed == len(take.parts[0].clip.notes)


@pytest.mark.parametrize("keys", [(0, 2), (84, 86), (72, 73)])
def test_keyswitches_at_either_end_stay_and_change_nothing(keys):
    switches = tuple(Note(keys[n % 2], max(4 * n - 0.05, 0), 0.05) for n in range(4))
    made = takes(replace(BASS, notes=BASS.notes + switches))
    assert [[n for n in notes if n.pitch in keys] for (notes,) in made] == [list(switches)] * 8
    played = [struck(n for n in notes if n.pitch not in keys) for (notes,) in made]
    assert played == [struck(notes) for (notes,) in takes(BASS)]


def parameter(number, value):
    controls = (101, 0), (100, number), (6, value)
    return [(0, mido.Message("control_change", control=c, value=v)) for c, v in controls]


@pytest.mark.parametrize(
    ("events", "semitones"),
    [
        ([(0, mido.Message("pitchwheel", pitch=1365))], 0),
        ([(0, mido.Message("pitchwheel", pitch=-8192))], -2),
        ([*parameter(0, 12), (0, mido.Message("pitchwheel", pitch=2048))], 3),
        (parameter(2, 69), 5),
    ],
)
def test_a_tuned_part_is_heard_as_it_sounds(events, semitones):
    def down(clip):
        return with_notes(clip, lambda n: {"pitch": n.pitch - semitones})

    (tune,) = api.read(with_events("tune.mid", down(MELODY), events)).clips
    assert tune.bends == ()
    assert api.analyze(tune, sample=32)["line"] == api.analyze(MELODY, sample=32)["line"]
    expected = (down(replace(MELODY, notes=notes)).notes for notes, _ in takes(MELODY, CHORDS))
    assert [struck(notes) for notes, _ in takes(tune, CHORDS)] == list(map(struck, expected))


def test_a_microtonal_tuning_keeps_to_the_steps_in_use():
    steps = dict(zip(WHITE, (0, 3, 6, 8, 11, 14, 17), strict=True))
    tuning = tuple(round(6000 + (key - 60) * 1200 / 19) for key in range(128))

    def key_of(note):
        return {"pitch": 60 + 19 * (note.pitch // 12 - 5) + steps[note.pitch % 12]}

    result, parts = song(*(with_notes(clip, key_of, tuning=tuning) for clip in (MELODY, CHORDS)))
    assert {(note.pitch - 60) % 19 for notes in parts for note in notes} <= set(steps.values())
    assert "a tuning of 19 steps" in result.remarks[0]


@pytest.mark.parametrize("tempo", [97, 113, 137])
def test_new_notes_follow_a_pulse_that_ignores_the_click(tempo):
    pace, luck = 120 / tempo, Random(1)
    beat = sorted(
        (n for clip in split_kit((36, 38, 42)) for n in clip.notes), key=lambda n: n.start
    )
    played = (
        replace(note, start=max(pace * start + lean, 0))
        for start, notes in groupby(beat, lambda n: n.start)
        for lean in [luck.uniform(-0.01, 0.01)]
        for note in notes
    )
    result = api.vary(Clip(tuple(played), 20, percussion=True), seed=1, takes=8)
    assert f"no click, at about {tempo} BPM" in result.remarks[0]
    steps = [n.start / pace * 8 for take in result.takes for n in take.parts[0].clip.notes]
    assert max(abs(step - round(step)) for step in steps) < 0.2


def test_playing_with_no_pulse_is_named():
    luck, start = Random(2), 0
    notes = [Note(n.pitch, start := start + luck.uniform(0.3, 1.2), 0.3) for n in 2 * MELODY.notes]
    assert "on no grid" in api.vary(Clip(tuple(notes), 40), seed=1).remarks[0]


@st.composite
def projects(draw):
    """Awkward clips with the traits that are prepared."""
    first = draw(clips())
    others = [
        with_notes(first, lambda n: {"pitch": n.pitch + (12 if n.pitch < 110 else 0)}),
        *(
            replace(c, start=first.start, length=first.length, metres=first.metres)
            for c in split_kit()
        ),
        strummed(CHORDS),
        replace(BASS, tuning=tuple(range(0, 6400, 50))),
        replace(MELODY, notes=(*MELODY.notes, Note(0, 0, 1), Note(1, 7.9, 0.1)), once=True),
    ]
    return (first, *draw(st.lists(st.sampled_from(others), max_size=4, unique=True)))


@settings(max_examples=60)
@given(projects())
def test_preparing_and_restoring_loses_nothing(project):
    (take,) = api.vary(Piece("", project), amount=0).takes
    assert [part.clip for part in take.parts] == list(project)


@settings(max_examples=40)
@given(
    projects(), st.sampled_from([{}, {"bars": 6}, {"song": True, "form": "intro:2 A:4 outro:3"}])
)
def test_any_project_gives_valid_takes_and_the_same_through_the_daemon(daemon, project, values):
    values = {"seed": 1, "takes": 2, "drafts": 4, **values}
    try:
        result = api.vary(Piece("", project), **values)
    except api.PhasewalkError:
        reject()
    with Client(daemon.port) as client:
        sent = client.vary(Job(project, tuple(range(len(project))), (), values))
    for take, other in zip(result.takes, sent.takes, strict=True):
        for ours, theirs in zip(take.parts, other.parts, strict=True):
            own, sent_notes = ([(n.pitch, n.start) for n in p.clip.notes] for p in (ours, theirs))
            assert [x for note in sorted(own) for x in note] == pytest.approx(
                [x for note in sorted(sent_notes) for x in note], abs=0.002
            )
        for clip, part in zip(project, take.parts, strict=True):
            for note, origin in zip(part.clip.notes, part.origins, strict=True):
                assert 0 <= note.pitch < 128
                assert note.duration > 0
                assert take.period or origin.changed or note == clip.notes[origin.index]


def test_a_keyswitch_is_sent_before_its_note_and_a_pickup_has_its_own():
    tune = later(replace(BASS, notes=tuple(n for n in BASS.notes if n.start < 14)), 4)
    extra = Note(97, 3, 0.05), Note(31, 3, 0.5), Note(96, 4, 0.05)
    path = midi_file("bass.mid", replace(tune, notes=(*extra, *tune.notes)))
    take = api.vary(path, bars=8, amount=0).takes[0]
    saved = mido.MidiFile(api.save(path, take, "takes"))
    keys = [message.note for message in saved if message.type == "note_on"]
    assert keys == 2 * [96, *(note.pitch for note in tune.notes), 97, 31]
