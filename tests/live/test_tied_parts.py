"""Parts that belong together stay so in the scenes that the device writes."""

import pytest
from msgspec.structs import replace

from phasewalk.music.clip import Clip, Note
from tests.live.test_parts import add
from tests.material import CHORDS, MELODY, some
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import ONE_SHOT, SimplerDevice

BUTTONS = ("Vary Scene", "Arrange", "Evolve")


def hits(bars, beats):
    return Clip(tuple(Note(60, 4 * bar + n, 0.25) for bar in range(bars) for n in beats), 4 * bars)


def written(live, device, button, tracks):
    """For each new scene, the notes of each track. Every clip is named for its section."""
    sources = [add(live, name, replace(clip, name="Verse 2")) for name, clip in tracks.items()]
    for source in sources:
        SimplerDevice(source.track, ONE_SHOT)
    device.set(Seed=1, Hold=1, Evolves="Scene")
    device.use(button)
    rows = [clips_on(source.track) for source in sources]
    scenes = sorted(set().union(*rows) - {0})
    assert len(scenes) >= 4
    return [[notes_of(row[scene]) if scene in row else [] for row in rows] for scene in scenes]


@pytest.mark.parametrize("button", BUTTONS)
def test_a_kit_on_three_simplers_keeps_its_keys(live, device, button):
    kit = {"Kick": hits(1, [0, 1.5, 2.5]), "Snare": hits(2, [1, 3])}
    scenes = written(live, device, button, kit | {"Hats": hits(4, [n / 2 for n in range(8)])})
    assert {note.pitch for scene in scenes for notes in scene for note in notes} == {60}


@pytest.mark.parametrize("button", BUTTONS)
def test_layers_still_double_each_other(live, device, button):
    layer = replace(MELODY, notes=tuple(replace(n, pitch=n.pitch + 12) for n in MELODY.notes))
    scenes = written(live, device, button, {"Lead": MELODY, "Lead layer": layer})
    for lead, upper in some(scenes):
        assert [(n.start, n.pitch + 12) for n in lead] == [(n.start, n.pitch) for n in upper]


@pytest.mark.parametrize("button", ["Vary Scene", "Evolve"])
def test_each_kick_keeps_its_808(live, device, button):
    kick = hits(4, [0, 1.5, 2.75])
    notes = tuple(Note((33, 29, 36, 31)[int(n.start // 4)], n.start, 1) for n in kick.notes)
    scenes = written(live, device, button, {"Kick": kick, "808": Clip(notes, 16)})
    assert all({n.start for n in kicks} <= {n.start for n in bass} for kicks, bass in scenes)
    assert any(kicks != list(kick.notes) for kicks, _ in scenes)


@pytest.mark.parametrize("button", BUTTONS)
def test_each_scene_has_a_keyswitch_before_its_first_note(live, device, button):
    switches = tuple(Note(bar % 2, 4 * bar, 0.25) for bar in range(4))
    violin = replace(MELODY, notes=MELODY.notes + switches)
    scenes = written(live, device, button, {"Violin": violin, "Keys": CHORDS})
    assert set(some(notes[0].pitch for notes, _ in scenes if notes)) <= {0, 1}
    assert {note.pitch for notes, _ in scenes for note in notes if note.pitch < 48} == {0, 1}
