import json
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.idioms import own_idioms
from phasewalk.music.symbols import read_progression
from tests.material import BASS, MELODY, clips, midi_file, some
from tools.trial.loops import ROLES
from tools.trial.makers import band_without
from tools.trial.scenes import written_scenes

SCENES = {scene.name: scene for scene in written_scenes()}


def new_parts(roles, source=None, **values):
    takes = api.add(roles, source, **{"seed": 1} | values).takes
    return [take.parts[-1].clip for take in some(takes)]


def played(clip):
    return frozenset((round(note.start, 2), note.pitch) for note in clip.notes)


def held(*chords, length=4):
    """Each is its first beat and its pitches."""
    ends = [start for start, _ in chords[1:]] + [length]
    notes = (
        api.Note(pitch, start, end - start)
        for (start, pitches), end in zip(chords, ends, strict=True)
        for pitch in pitches
    )
    return api.Clip(tuple(notes), length, name="Keys")


def kit(kicks, bars=2):
    hits = [(36, at) for at in kicks] + [(38, 1), (38, 3)] + [(42, n / 2) for n in range(8)]
    notes = (api.Note(pad, 4 * bar + at, 0.1) for bar in range(bars) for pad, at in hits)
    return api.Clip(tuple(notes), 4 * bars, name="Drums", percussion=True)


def class_at(clip, beat):
    """Of the first note from this beat on."""
    return min((n for n in clip.notes if n.start >= beat - 0.01), key=lambda n: n.start).pitch % 12


@pytest.mark.parametrize("role", ROLES)
def test_every_metre_gets_four_different_parts_and_the_band_is_left_alone(role):
    by_metre = {(s.clips["bass"].metres[0], s.clips["bass"].length): s for s in SCENES.values()}
    assert len({metre for metre, _ in by_metre}) >= 5
    for scene in by_metre.values():
        band = band_without(scene, role)
        takes = api.add(role, band, seed=2).takes
        assert len({played(take.parts[-1].clip) for take in takes}) == 4, scene.name
        for take in takes:
            *others, new = (part.clip for part in take.parts)
            assert [clip.notes for clip in others] == [clip.notes for clip in band.clips]
            assert new.length == band.clips[0].length
            assert all(
                0 <= n.start < n.start + n.duration <= new.length + 1e-6 for n in some(new.notes)
            )


@pytest.mark.parametrize("feel", own_idioms())
def test_written_chords_need_no_file_and_are_played_as_written(feel):
    chart = "Am F7 Dm/F Bb"
    for take in api.add("bass,chords", chords=chart, feel=feel, seed=3).takes:
        bass, chords = (part.clip for part in take.parts)
        for bar, (symbol,) in enumerate(read_progression(chart)):
            assert class_at(bass, 4 * bar) == symbol.bass
            own = [n.pitch % 12 for n in chords.notes if 4 * bar <= n.start < 4 * bar + 4]
            assert np.isin(own, symbol.classes).mean() >= 0.7


def test_the_bass_takes_a_push_and_the_root_under_a_rootless_voicing():
    dm9, g13, c = (53, 57, 60, 64), (53, 57, 59, 64), (48, 55, 59, 64)
    keys = held((0, dm9), (3.5, g13), (8, c), length=16)
    for bass in new_parts("bass", [keys, kit((0, 2.5))], feel="hiphop"):
        assert [class_at(bass, beat) for beat in (0, 3.5, 8)] == [2, 7, 0]
        assert any(abs(note.start - 3.5) < 0.01 for note in bass.notes)


def test_the_bass_is_on_every_kick_and_the_kick_on_the_bass():
    keys, kicks = held((0, (57, 60, 64)), (4, (53, 57, 60)), length=8), (0, 1.75, 2.5)
    for bass in new_parts("bass", [keys, kit(kicks)], feel="hiphop"):
        assert {4 * bar + at for bar in (0, 1) for at in kicks} <= {n.start for n in bass.notes}
    line = api.Clip(tuple(api.Note(33, at, 0.5) for at in kicks), 4, name="Bass")
    for drums in new_parts("drums", [keys, line], feel="hiphop"):
        early = {note.start for note in drums.notes if note.pitch == 36 and note.start < 4}
        assert len(early & set(kicks)) >= 2


def test_a_third_that_the_tune_contradicts_is_not_played():
    bass = api.Clip((api.Note(33, 0, 4), api.Note(38, 4, 4)), 8, name="Bass")
    tune = (api.Note(76, 0, 4), api.Note(74, 4, 1), api.Note(72, 5, 1), api.Note(74, 6, 2))
    for chords in new_parts("chords", [bass, api.Clip(tune, 8, name="Lead")]):
        assert all(note.pitch % 12 != 1 for note in some(chords.notes))


def test_new_notes_take_the_bands_swing_and_keep_out_of_its_registers():
    scene = SCENES["hiphop-01"]
    offsets = {round(n.start % 0.5, 2) for clip in scene.clips.values() for n in clip.notes}
    assert max(offsets) > 0.27, "the loop is swung"
    middle = np.median([note.pitch for note in scene.clips["chords"].notes])
    for role, side in (("bass", -1), ("melody", 1)):
        for clip in new_parts(role, band_without(scene, role)):
            assert {round(note.start % 0.5, 2) for note in clip.notes} <= offsets
            assert side * (np.median([note.pitch for note in clip.notes]) - middle) > 5


def test_ten_house_loops_get_many_bass_rhythms():
    house = [scene for name, scene in SCENES.items() if name.startswith("house")][:10]
    firsts = [new_parts("bass", band_without(s, "bass"), seed=n)[0] for n, s in enumerate(house)]
    rhythms = {frozenset(round(4 * n.start) for n in clip.notes if n.start < 4) for clip in firsts}
    assert len(rhythms) >= 5


@pytest.mark.parametrize("role", ["bass", "chords", "melody"])
def test_takes_differ_in_more_than_a_note(role):
    for name in ("pop-01", "house-01", "rock-01"):
        made = map(played, new_parts(role, band_without(SCENES[name], role)))
        for a, b in some(combinations(made, 2)):
            assert len(a & b) <= 0.8 * len(a | b)


def test_a_melody_rests_and_brings_its_motif_back():
    for clip in new_parts("melody", chords="C G C G", feel="pop"):
        bars = [[(n.start % 4) for n in clip.notes if n.start // 4 == bar] for bar in range(4)]
        assert bars[0] == bars[2]
        assert sum(note.duration for note in clip.notes) < 15.5
        assert np.ptp([note.pitch for note in clip.notes]) <= 17


def test_a_lone_tune_is_harmonised_in_several_ways_by_add_and_by_reharmonize():
    for result in (api.add("chords", MELODY, seed=1), api.vary(MELODY, method="reharmonize")):
        assert all(take.parts[0].clip.notes == MELODY.notes for take in result.takes)
        assert len({take.idea.partition(" on ")[2] for take in result.takes}) > 1


@pytest.mark.parametrize("role", ROLES)
def test_directions_move_the_takes(role):
    def mean(measure, **values):
        found = new_parts(role, chords="Am F C G", feel="pop", **values)
        return np.mean([measure(clip.notes) for clip in found])

    def onsets(notes):
        return len(notes) if role == "drums" else len({note.start for note in notes})

    def height(notes):
        return np.mean([note.pitch for note in notes])

    assert mean(onsets, density=1) > mean(onsets, density=-1)
    assert role == "drums" or mean(height, register=1) > mean(height) + 6


def test_a_scale_and_a_length_are_kept_to():
    take = api.add("bass,chords,melody", scale="D minor", bars=64, takes=1, seed=1).takes[0]
    for part in take.parts:
        assert {note.pitch % 12 for note in part.clip.notes} <= {2, 4, 5, 7, 9, 10, 0}
        assert {int(note.start // 16) for note in part.clip.notes} == set(range(16))


def test_drums_use_the_pads_of_a_rack():
    empty = api.Clip((), 4, name="Beat", percussion=True)
    rack = "60:kick,61:snare,62:hat"
    for take in api.vary(api.Piece("", (BASS, empty)), clip=2, kit=rack, seed=1).takes:
        assert {note.pitch for note in take.parts[1].clip.notes} == {60, 61, 62}


def test_a_track_named_for_one_drum_gets_only_that_drum():
    band = api.Piece("", (BASS, api.Clip((), 4, name="Kick")))
    for take in api.vary(band, clip=2, feel="house", seed=1).takes:
        notes = take.parts[1].clip.notes
        assert {note.pitch for note in notes} == {60}
        assert {0, 1, 2, 3} == {note.start for note in notes if note.start < 3.1}


def test_an_empty_bar_keeps_the_last_chord():
    triads = (57, 60, 64), (53, 57, 60), (48, 52, 55), (55, 59, 62)
    notes = (api.Note(p, 8 * n, 3.5) for n, triad in enumerate(triads) for p in triad)
    for bass in new_parts("bass", api.Clip(tuple(notes), 32, name="Keys"), feel="ballad"):
        assert [class_at(bass, beat) for beat in range(0, 32, 4)] == [9, 9, 5, 5, 0, 0, 7, 7]


def test_a_root_outside_the_scale_gives_way_to_a_note_of_its_chord():
    result = api.add("bass", chords="Am F", scale="A minor pentatonic", feel="rock", seed=1)
    assert all(class_at(take.parts[0].clip, 4) in (9, 0) for take in result.takes)
    assert any("scale lacks" in remark for remark in result.remarks)


def test_a_second_bass_has_its_own_name_and_unused_options_are_named():
    result = api.add("bass", [BASS, MELODY], tempo=140, seed=1)
    assert result.takes[0].parts[-1].clip.name == "New Bass"
    assert "Mute one" in " ".join(result.remarks)
    assert "--tempo" in " ".join(result.remarks)


def test_a_loop_of_one_bar_has_no_fill():
    for drums in new_parts("drums", held((0, (57, 60, 64))), feel="rock"):
        assert [note.start for note in drums.notes if note.pitch == 38 and note.velocity > 70] == [
            1,
            3,
        ]


def test_the_command_shows_its_guesses_and_a_recipe_rebuilds_the_take(capsys):
    scene = SCENES["house-01"]
    files = [str(midi_file(f"{role}.mid", scene.clips[role])) for role in ("chords", "drums")]
    assert main(["add", "bass,melody", *files, "--json"]) == 0
    (record,) = json.loads(capsys.readouterr().out)
    assert any("house" in remark for remark in record["remarks"])
    path = Path(record["takes"][2]["path"])
    assert [clip.name for clip in api.read(path).clips][2:] == ["Bass", "Lead"]
    (again,) = api.rebuild(files, path).takes
    assert api.save(files, again, "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tuba"], "bass, drums, chords"),
        (["bass", "--chords", "Am Hm"], "Hm"),
        (["bass", "--chords", "Am", "F"], "quotes"),
        (["keys.mid"], "add bass keys.mid"),
        (["bass", "--feel", "polka"], "house"),
        (["bass", "missing.mid"], "missing.mid"),
    ],
)
def test_a_slip_gets_one_line_and_no_file(arguments, cause, capsys):
    assert main(["add", *arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(Path().rglob("*.mid"))


@settings(max_examples=40)
@given(clips(), st.permutations(ROLES), st.sampled_from([None, *own_idioms()]), st.booleans())
def test_any_clip_gets_playable_parts(clip, roles, feel, is_kit):
    clip = replace(clip, percussion=is_kit)
    result = api.add(roles[:2], clip, feel=feel, takes=2, seed=1)
    for part in some(part for take in result.takes for part in take.parts[1:]):
        notes = sorted(part.clip.notes, key=lambda note: (note.pitch, note.start))
        assert all(
            0 <= n.pitch < 128 and 0 < n.velocity < 128 and n.duration > 0 for n in some(notes)
        )
        for a, b in pairwise(notes):
            assert a.pitch != b.pitch or a.start + a.duration <= b.start + 1e-6
