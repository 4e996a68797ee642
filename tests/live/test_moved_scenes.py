"""Discard and Evolve leave the scenes that the user has moved, and only those."""

import pytest

from tests.live.test_choosing import discard_and_confirm, reopened
from tests.material import BASS, MELODY
from tests.simlive.live import clips_on


@pytest.fixture
def source(live, device):
    live.song.scenes[0].name = "Verse"
    device.set(Seed=5, Hold=1)
    return live.add_clip(live.add_track(), MELODY)


def takes(live):
    return [scene for scene in live.song.scenes if " ~ " in scene.name]


def add_own_scene(live, name):
    live.song.create_scene(-1).name = name
    return live.song.scenes[-1]


def drag(live, scene, to):
    live.song.view.selected_scene = scene
    live.move_scene(live.song.scenes.index(scene), to)


@pytest.mark.parametrize("to", [0, 1, 6, 11])
def test_a_scene_moved_up_or_down_stays_and_the_rest_go(live, device, source, to):
    device.use("Vary Scene")
    drag(live, moved := takes(live)[1], to)
    assert device.use("Discard").startswith("Removed 3 scenes of seed 5. Left 1 that you edited")
    live.skip(1)
    device.use("Discard")
    assert takes(live) == [moved]


def test_of_two_scenes_that_changed_places_both_stay(live, device, source):
    device.use("Vary Scene")
    _, first, second, _ = takes(live)
    live.move_scene(4, 3)
    device.use("Discard")
    assert takes(live) == [second, first]


@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_song_in_another_order_stays_whole(live, amxd, device, source, is_reopened):
    device.use("Arrange")
    drag(live, takes(live)[3], 3)
    song = takes(live)
    device = reopened(live, amxd) if is_reopened else device
    for _ in range(2):
        assert device.use("Discard").startswith("Removed 0 scenes")
        live.skip(1)
    assert takes(live) == song


def test_the_last_scene_moved_between_newer_ones_stays(live, device, source):
    del live.song.scenes[1:]
    for track in live.song.tracks:
        del track.clip_slots[1:]
    device.use("Vary Scene")
    for name in ("Intro", "Chorus"):
        add_own_scene(live, name)
    live.skip(1)
    drag(live, moved := takes(live)[-1], 6)
    device.use("Discard")
    assert takes(live) == [moved]


def test_a_scene_moved_below_the_song_stays_after_reopening(live, amxd, device, source):
    device.use("Vary Scene")
    add_own_scene(live, "Chorus")
    drag(live, moved := takes(live)[-1], len(live.song.scenes) - 1)
    device = reopened(live, amxd)
    for _ in range(2):
        device.use("Discard")
        live.skip(1)
    assert moved in takes(live)


def test_a_row_of_clip_takes_that_was_moved_into_the_song_stays(live, device, source):
    device.vary()
    moved = clips_on(source.track)[4]
    live.move_scene(4, 0)
    device.use("Discard")
    assert list(clips_on(source.track).values()) == [moved, source]


def test_a_clip_moved_to_another_track_of_its_scene_is_an_edit(live, device, source):
    device.use("Vary Scene")
    clip, slot = clips_on(source.track)[3], device.track.clip_slots[3]
    clip.canonical_parent.clip, clip.canonical_parent, slot.clip = None, slot, clip
    device.use("Discard")
    assert list(clips_on(device.track).values()) == [clip]


def test_the_users_own_scene_moved_past_the_takes_moves_none(live, device, source):
    device.use("Vary Scene")
    own = add_own_scene(live, "Chorus")
    live.skip(1)
    drag(live, own, 1)
    live.skip(1)
    live.song.view.selected_scene = takes(live)[0]
    assert device.use("Discard") == "Removed 4 scenes of seed 5."


@pytest.mark.parametrize("evolves", ["Clip", "Scene"])
def test_evolve_leaves_a_scene_that_was_moved(live, device, source, evolves):
    device.set(Evolves=evolves)
    device.use("Evolve")
    moved = clips_on(source.track)[3]
    live.move_scene(3, 0)
    device.press("Evolve")
    live.play(2)
    assert list(clips_on(source.track).values()) == [moved, source]


def test_a_deleted_track_is_no_edit_but_a_deleted_clip_is(live, device, source):
    live.add_clip(live.add_track(), BASS)
    device.use("Vary Scene")
    live.song.delete_track(2)
    source.track.clip_slots[3].delete_clip()
    assert device.use("Discard").startswith("Removed 3 scenes of seed 5. Left 1 that you edited")


def test_discarding_the_selected_scene_opens_no_other_take(live, device, source):
    device.use("Vary Scene")
    live.select(clips_on(source.track)[2])
    assert discard_and_confirm(live, device) == "Removed 1 scene of seed 5."
    device.use("Arrange")
    live.song.view.selected_scene, count = takes(live)[0], len(takes(live))
    assert device.use("Discard") == f"Removed {count} scenes of seed 5."
    assert live.song.view.detail_clip is source
