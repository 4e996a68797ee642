"""A press replaces the takes of the last, loses no work, and can be taken back."""

import pytest

from tests.daemon.stalling import stalled
from tests.live.test_choosing import reopened
from tests.live.test_parts import add
from tests.live.test_places import in_lanes
from tests.live.test_scene_takes import named
from tests.material import BASS, CHORDS, line
from tests.simlive.live import clips_on, notes_of

RIFF = line([45, 45, 48, 52, 45, 43, 45, 40], 0.5)


@pytest.fixture
def source(live, device):
    device.set(Takes=2)
    return add(live, "Bass", RIFF)


def contents(track):
    """Wherever they are."""
    return sorted(((c.name, notes_of(c)) for c in clips_on(track).values()), key=str)


@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
def test_presses_do_not_grow_the_set_and_bring_back_goes_through_them(live, device, source, button):
    states = []
    for _ in range(4):
        status = device.use(button)
        states.append((contents(source.track), [*named(live).values()]))
    assert "Replaced 2 " in status
    assert (len(clips_on(source.track)), len(live.song.scenes)) == (3, 8 + 2 * (button != "Vary"))
    assert max(clips_on(source.track)) <= 5
    for state in (states[2], states[1], states[0], states[3]):
        device.use("Bring Back")
        assert (contents(source.track), [*named(live).values()]) == state


def test_takes_of_clips_and_of_scenes_in_turn_leave_no_empty_scenes(live, device, source):
    sizes = []
    for _ in range(5):
        device.use("Vary Scene")
        status = device.vary()
        sizes.append(len(live.song.scenes))
    assert sizes[-1] <= sizes[2]
    assert f"-{max(clips_on(source.track)) + 1}, seed" in status


def test_a_take_that_may_hold_work_stays_and_one_that_plays_goes_later(live, device, source):
    track = source.track
    device.set(Takes=7)
    device.vary()
    _, _, edited, opened, moved, renamed, playing, plain = before = [*clips_on(track).values()]
    device.click(1)
    device.press("Keep")
    device.click(6)
    edited.notes.pop()
    renamed.name = "mine"
    live.select(opened)
    live.select(source)
    moved.canonical_parent.clip, moved.canonical_parent = None, track.clip_slots[1]
    track.clip_slots[1].clip = moved
    device.set(Takes=1)
    assert "Replaced 1 take. Left 4 earlier takes" in device.vary()
    assert set(before) - set(clips_on(track).values()) == {plain}
    live.launch(source)
    assert "Replaced 2 takes. To copy" in device.vary()
    assert set(before) - set(clips_on(track).values()) == {plain, playing}


def test_only_this_tracks_takes_go_and_only_those_made_with_tidy_on(live, amxd, device, source):
    device.set(Tidy=0)
    device.vary()
    device.set(Tidy=1)
    device.vary()
    add(live, "Keys", CHORDS)
    assert "Replaced" not in device.vary()
    device = reopened(live, amxd)
    live.select(source)
    assert "Replaced" not in device.vary()
    assert len(clips_on(source.track)) == 7


@pytest.mark.parametrize("fault", ["refused", "edited", "no room"])
def test_the_old_takes_stay_if_the_press_fails(live, device, daemon, source, fault):
    device.vary()
    before = set(clips_on(source.track).values())
    if fault == "refused":
        device.set(Method="Sieve")
    elif fault == "no room":
        live.song.scene_limit = 8
        device.set(Takes=5)
    with stalled(daemon):
        device.press("Vary")
        source.notes[0]["pitch"] += fault == "edited"
    assert "seed" not in device.wait()
    assert len(live.console) == (fault == "no room")
    live.console.clear()
    assert before <= set(clips_on(source.track).values())


def test_bring_back_survives_an_edit_to_the_sources_notes_but_not_to_its_loop(device, source):
    device.vary()
    first = [notes_of(clip) for clip in clips_on(source.track).values()][1:]
    device.vary()
    source.notes.pop()
    device.use("Bring Back")
    assert [notes_of(clip) for clip in clips_on(source.track).values()][1:] == first
    source.looping = 0
    assert "Send them from the monitor" in device.use("Bring Back")


def test_a_scene_that_plays_was_edited_or_was_varied_stays(live, device, source):
    device.set(Takes=4)
    device.use("Vary Scene")
    playing, edited, varied, _ = named(live).values()
    device.click(1)
    clips_on(source.track)[3].notes.pop()
    live.song.view.selected_scene = live.song.scenes[4]
    assert "Replaced 1 scene. Left 2" in device.use("Vary Scene")
    assert [*named(live).values()][:3] == [playing, edited, varied]


def test_a_song_goes_whole_or_stays_whole(live, device, source):
    device.set(Form="Beat")
    device.use("Arrange")
    count = len(named(live))
    assert f"Replaced {count} scenes" in device.use("Arrange")
    song = [*named(live).values()]
    [*clips_on(source.track).values()][-1].notes.pop()
    assert "Replaced" not in device.use("Arrange")
    assert [*named(live).values()][: len(song)] == song


def test_take_lanes_are_reused(live, device):
    track = add(live, "Bass", BASS, None).track
    device.set(Takes=2)
    for _ in range(3):
        device.vary()
    assert [bool(clip.notes) for clip in in_lanes(track)] == [True, True, False, False]
