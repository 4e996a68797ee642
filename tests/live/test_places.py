"""Where takes go when scenes or take lanes run out."""

import pytest

from tests.live.test_choosing import discard_and_confirm
from tests.live.test_round_trip import expected
from tests.material import BASS, MELODY, ordered
from tests.simlive.live import clips_on, notes_of


def in_lanes(track):
    return [clip for lane in track.take_lanes for clip in lane.arrangement_clips]


@pytest.mark.parametrize(("looping", "span"), [(1, 40), (0, 16)])
def test_an_arrangement_take_gets_a_lane_with_the_sources_place_loop_and_offset(
    live, device, looping, span
):
    track = live.add_track()
    source = live.add_clip(track, BASS, scene=None)
    source.looping, source.start_time, source._span = looping, 64.0, 40.0
    source.start_marker = 2.0 * looping
    device.set(Seed=4, Hold=1)
    assert "in take lanes, seed 4. Envelopes" in device.vary()
    takes = in_lanes(track)
    assert [notes_of(take) for take in takes] == expected(BASS, seed=4)
    places = {
        (c.start_time, c.end_time, c.looping, c.loop_start, c.loop_end, c.start_marker)
        for c in takes
    }
    assert places == {(64, 64 + span, looping, 0, 16, 2 * looping)}
    assert (track.arrangement_clips, clips_on(track)) == ([source], {})
    assert notes_of(source) == ordered(BASS.notes)


def test_clips_at_other_times_share_the_lanes(live, device):
    track = live.add_track()
    for start in (0.0, 16.0, 32.0):
        live.add_clip(track, BASS, scene=None).start_time = start
        device.vary()
    assert (len(track.take_lanes), len(in_lanes(track))) == (4, 12)


def test_full_lanes_send_takes_to_session_until_some_are_discarded(live, device):
    track = live.add_track()
    source = live.add_clip(track, BASS, scene=None)
    track.create_take_lane()
    device.set(Tidy=0)
    device.vary()
    device.vary()
    assert "Session scenes 1-4" in device.vary()
    assert "do not fit in Phasewalk's 8 take lanes" in device.status
    assert (len(track.take_lanes), len(in_lanes(track))) == (9, 8)
    favourite, *_, last = in_lanes(track)
    live.select(favourite)
    assert "speaker button" in device.use("Next")
    device.use("Keep")
    assert device.use("Discard").startswith("Emptied 3 takes of bass")
    live.select(last)
    discard_and_confirm(live, device)
    in_lanes(track)[1].add_new_notes({"notes": [{"pitch": 40, "start_time": 0, "duration": 1}]})
    spared = in_lanes(track)[:2]
    live.select(source)
    assert "in take lanes" in device.vary()
    assert (len(track.take_lanes), in_lanes(track)[:2]) == (9, spared)
    assert track.take_lanes[0].arrangement_clips == [], "the user's own lane"


def test_a_take_that_was_moved_along_its_lane_is_spared(live, device):
    live.add_clip(track := live.add_track(), BASS, scene=None)
    device.vary()
    in_lanes(track)[0].start_time = 64.0
    assert "Left 1 that you edited, moved" in device.use("Discard")


@pytest.fixture
def cramped(open_live, amxd, daemon):
    """Live with room for six scenes, and the device on a track."""
    live = open_live(scenes=6)
    live.song.scene_limit = 6
    device = live.load(amxd, live.add_track(), Port=daemon.port)
    device.wait_for_link()
    return live, device


@pytest.mark.parametrize(
    ("scene", "opening", "scenes"),
    [(2, "Wrote only 2 of 4 takes.", [2, 4, 5]), (4, "No takes were written.", [4])],
)
def test_at_the_limit_on_scenes_it_says_how_many_fit(cramped, scene, opening, scenes):
    live, device = cramped
    live.add_clip(device.track, MELODY, scene)
    assert device.vary().startswith(f"{opening} Live allows no more scenes.")
    assert "delete some scenes" in device.status
    assert list(clips_on(device.track)) == scenes


def test_discarding_is_advised_only_where_it_makes_room(cramped):
    live, device = cramped
    live.add_clip(device.track, MELODY)
    device.vary()
    assert "press Discard" in device.vary()
    device.use("Discard")
    assert device.vary().startswith("4 takes")


def test_at_the_limit_empty_scenes_are_used_and_given_back(cramped):
    live, device = cramped
    live.add_clip(device.track, MELODY)
    vars(live.song.scenes[0]).update(tempo_enabled=1, tempo=90.0)
    device.track.clip_slots[3].has_stop_button = 0
    live.add_track().clip_slots[0].has_stop_button = 0

    def state():
        return [
            (scene, scene.name, scene.color, scene.tempo_enabled, slot.clip, slot.has_stop_button)
            for scene in live.song.scenes
            for slot in scene.clip_slots
        ]

    before = state()
    assert "in scenes 3-6" in device.use("Vary Scene")
    assert {
        (scene.tempo, *(slot.has_stop_button for slot in scene.clip_slots))
        for scene in live.song.scenes[2:]
    } == {(90, 1, 0)}
    assert device.use("Discard").startswith("Removed 4 scenes")
    assert state() == before
    assert len(live.console) == 1, "Live is asked for a scene once"


def test_at_the_limit_a_scene_with_a_name_or_tempo_is_not_used(cramped):
    live, device = cramped
    live.add_clip(device.track, MELODY)
    live.song.scenes[1].name, live.song.scenes[4].tempo_enabled = "Stop", 1
    assert device.use("Vary Scene").startswith("Finished only 2 of 4 scenes. Live allows no more")
    assert list(clips_on(device.track)) == [0, 3, 5]


@pytest.mark.parametrize("limit", [16, 18, 32])
def test_a_song_goes_in_order_into_new_and_empty_scenes(open_live, amxd, daemon, limit):
    live = open_live(scenes=16)
    live.song.scene_limit = limit
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    live.add_clip(device.track, MELODY)
    status = device.use("Arrange")
    names = [scene.name for scene in live.song.scenes if scene.name]
    assert status.startswith("A song")
    assert f"in scenes 3-{len(names) + 2}," in status
    numbers = [
        scene.name.split()[3].partition("-")[2] for scene in live.song.scenes[2:][: len(names)]
    ]
    assert numbers == [str(n + 1) for n in range(len(names))]
    device.use("Discard")
    assert [scene.name for scene in live.song.scenes] == [""] * 16


def test_evolve_at_the_limit_keeps_finding_room(open_live, amxd, daemon):
    live = open_live(scenes=12)
    live.song.scene_limit = 12
    device = live.load(amxd, Port=daemon.port, Evolves=1)
    device.wait_for_link()
    source = live.add_clip(device.track, BASS)
    device.use("Evolve")
    live.launch(clips_on(device.track)[8])
    device.set(Amount=70)
    live.play(4)
    assert len(clips_on(device.track)) == 10
    device.press("Evolve")
    live.play(20, step=0.125)
    assert (clips_on(device.track), len(live.song.scenes)) == ({0: source}, 12)
