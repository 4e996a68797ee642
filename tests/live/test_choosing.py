"""Previous, Next, Keep and Discard act on the takes that the user means, and lose no work."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from tests.daemon.stalling import stalled
from tests.live.test_round_trip import takes_on
from tests.material import BASS, FOLDERS, MELODY, loops, needs_data
from tests.simlive.live import clips_on
from tests.simlive.model import ONE_BAR


@pytest.fixture
def track(live, device):
    """A melody in scene 1, and its four takes in scenes 3 to 6."""
    track = live.add_track()
    live.add_clip(track, MELODY)
    device.set(Seed=1, Hold=1)
    device.vary()
    return track


def playing(track):
    return track.playing_slot_index


def kept(track):
    return [scene for scene, clip in clips_on(track).items() if clip.name.endswith(" kept")]


def discard_and_confirm(live, device):
    assert "Press Discard again" in device.use("Discard")
    live.skip(1)
    return device.use("Discard")


def reopened(live, amxd):
    (device,) = live.reopen(amxd)
    # Or the daemon's welcome could replace the next status line.
    device.wait_for_link()
    device.press("Window")
    return device


def test_takes_are_named_and_coloured(track):
    source, *takes = clips_on(track).values()
    assert [take.name.partition(":")[0].split()[::3] for take in takes] == [
        ["melody", f"1-{n}"] for n in (1, 2, 3, 4)
    ]
    assert len({take.color for take in takes} - {source.color}) == 1


@pytest.mark.parametrize("quantised", [False, True])
def test_next_and_previous_play_the_takes_and_the_source_in_turn(live, device, track, quantised):
    live.song.is_playing, live.song.clip_trigger_quantization, launched = 1, ONE_BAR * quantised, []
    for button in ["Next"] * 5 + ["Previous"] * 2:
        device.use(button)
        launched.append(track.fired_slot_index if quantised else playing(track))
    assert launched == [2, 3, 4, 5, 0, 5, 4]


def test_discard_leaves_the_kept_take(device, track):
    assert "Play a take" in device.use("Keep")
    device.use("Next")
    device.use("Next")
    device.use("Keep")
    assert device.use("Discard") == "Removed 3 takes of melody, seed 1."
    assert (list(clips_on(track)), kept(track)) == ([0, 3], [3])
    device.vary()
    assert list(clips_on(track)) == [0, 3, 5, 6, 7, 8], "a kept take is the user's own clip"


@pytest.mark.parametrize("pause", [0, 1])
@pytest.mark.parametrize("deeds", [["launch"], ["select"], ["select", "launch"]])
def test_a_take_chosen_by_hand_after_next_is_the_one_kept(live, device, track, deeds, pause):
    device.use("Next")
    for deed in deeds:
        getattr(live, deed)(clips_on(track)[4])
    live.skip(pause)
    device.use("Keep")
    device.use("Discard")
    assert (list(clips_on(track)), kept(track)) == ([0, 4], [4])


def test_next_goes_on_from_the_take_chosen_by_hand_and_outranks_the_selection(live, device, track):
    live.select(clips_on(track)[3])
    device.use("Next")
    assert playing(track) == 4
    live.launch(clips_on(track)[2])
    device.use("Previous")
    device.use("Previous")
    device.use("Keep")
    assert kept(track) == [5]


def test_discard_follows_the_selection_to_an_earlier_job_on_another_track(live, device, track):
    lead = live.add_track()
    live.add_clip(lead, BASS)
    device.vary()
    assert list(clips_on(lead)) == [0, 2, 3, 4, 5], "tracks share scenes that hold only takes"
    live.select(clips_on(track)[3])
    assert discard_and_confirm(live, device) == "Removed 1 take of melody, seed 1."
    assert (len(clips_on(track)), len(clips_on(lead))) == (1, 5)


def test_selecting_a_source_means_its_newest_job(live, device, track):
    device.vary()
    live.add_clip(live.add_track(), BASS)
    device.vary()
    live.select(clips_on(track)[0])
    device.use("Next")
    assert playing(track) == 6


def test_jobs_with_one_held_seed_stay_apart_and_discard_does_not_run_on(live, device, track):
    device.use("Next")
    device.set(Amount=80, Tidy=0)
    device.vary()
    assert " 1-1 (2): " in clips_on(track)[6].name
    device.use("Discard")
    assert "No take is selected" in device.use("Discard")
    assert list(clips_on(track)) == [0, 2, 3, 4, 5]


def test_unnamed_clips_on_one_track_each_have_their_own_takes(live, device):
    track = live.add_track("Keys")
    device.set(Tidy=0)
    first = live.add_clip(track, replace(MELODY, name=""))
    second = live.add_clip(track, replace(BASS, name=""), scene=1)
    for source in (first, second):
        live.select(source)
        device.vary()
    live.select(first)
    device.use("Discard")
    assert list(clips_on(track)) == [0, 1, 7, 8, 9, 10]


def test_discard_spares_what_the_user_edited_moved_or_renamed(live, device, track):
    _, edited, renamed, moved, _ = clips_on(track).values()
    edited.notes[0]["probability"] = 0.5
    renamed.name = "mine"
    moved.canonical_parent.clip, moved.canonical_parent = None, track.clip_slots[7]
    track.clip_slots[7].clip = moved
    assert device.use("Discard").startswith(
        "Removed 1 take of melody, seed 1. Left 2 that you edited"
    )
    live.skip(1)
    device.use("Discard")
    assert list(clips_on(track)) == [0, 2, 3, 7]


@pytest.mark.parametrize("state", ["is_recording", "is_overdubbing"])
def test_a_take_is_spared_while_it_records_and_asked_about_afterwards(live, device, track, state):
    device.use("Next")
    setattr(track.playing, state, 1)
    for _ in range(2):
        assert "recording into" in device.use("Discard")
        live.skip(1)
    setattr(track.playing, state, 0)
    assert "Press Discard again" in device.use("Discard")
    assert list(clips_on(track)) == [0, 2]


def test_session_record_makes_every_take_one_to_ask_about(live, device, track):
    live.song.session_record = 1
    live.skip(1)
    live.song.session_record = 0
    assert "Left 4 that may have edits" in device.use("Discard")


def test_a_take_that_was_open_for_a_moment_needs_a_second_press(live, device, track):
    source, _, opened, *_ = clips_on(track).values()
    live.song.view.detail_clip = opened
    live.song.view.detail_clip = source
    assert "Removed 3 takes of melody, seed 1. Left 1 that may have edits" in device.use("Discard")
    device.use("Discard")
    assert list(clips_on(track)) == [0, 3], "a double click is one press"
    live.skip(1)
    assert device.use("Discard") == "Removed 1 take of melody, seed 1."


@pytest.mark.parametrize("lapse", ["time", "next", "selection"])
def test_the_question_lapses(live, device, track, lapse):
    source, take, *_ = clips_on(track).values()
    live.select(take)
    device.use("Discard")
    live.skip(21 if lapse == "time" else 1)
    if lapse == "next":
        device.use("Next")
    if lapse == "selection":
        live.select(source)
    assert "Press Discard again" in device.use("Discard")
    assert take in clips_on(track).values()


def test_the_buttons_work_after_the_set_is_reopened(live, amxd, device, track):
    clips_on(track)[5].notes[0]["pitch"] += 1
    device = reopened(live, amxd)
    live.select_track(track)
    for button in ("Previous", "Next", "Next", "Next"):
        device.use(button)
    assert playing(track) == 3
    device.use("Keep")
    assert "Removed 0 takes" in device.use("Discard")
    live.skip(1)
    assert device.use("Discard").startswith(
        "Removed 2 takes of melody, seed 1. Left 1 that you edited"
    )
    assert (list(clips_on(track)), kept(track)) == ([0, 3, 5], [3])


def test_a_take_that_was_built_into_the_song_is_spared_after_reopening(live, amxd, device, track):
    live.add_clip(live.add_track(), BASS, scene=4)
    device = reopened(live, amxd)
    live.select(clips_on(track)[2])
    discard_and_confirm(live, device)
    assert list(clips_on(track)) == [0, 4]


def test_with_nothing_selected_the_one_take_that_plays_is_meant(live, amxd, device, track):
    device = reopened(live, amxd)
    live.launch(clips_on(track)[4])
    device.use("Keep")
    assert kept(track) == [4]


def test_takes_with_no_checksum_may_have_been_edited_and_stay(live, amxd, device, track):
    for take in list(clips_on(track).values())[1:]:
        take.name = take.name.partition(" #")[0]
    device = reopened(live, amxd)
    live.select(clips_on(track)[2])
    for _ in range(2):
        assert "Left 4 whose name has no checksum" in device.use("Discard")
        live.skip(1)


@pytest.fixture
def bass(live, device, track):
    """A second track, whose job is the newer."""
    live.add_clip(bass := live.add_track(), BASS)
    device.vary()
    return bass


def test_a_take_launched_on_another_track_comes_into_focus(live, device, track, bass):
    device.use("Next")
    live.launch(clips_on(track)[4])
    device.use("Keep")
    device.use("Discard")
    assert (list(clips_on(track)), len(clips_on(bass))) == ([0, 4], 5)


def test_launching_a_scene_keeps_to_the_track_in_focus(live, device, track, bass):
    for each in (track, bass):
        live.launch(clips_on(each)[3])
    device.use("Keep")
    assert (kept(track), kept(bass)) == ([], [3])


def test_a_selected_source_does_not_mean_another_sources_take_that_plays(live, device, track):
    device.use("Next")
    second = live.add_clip(track, BASS, scene=1)
    device.vary()
    for clip in (clips_on(track)[0], second):
        live.select(clip)
        live.skip(1)
    assert device.use("Discard").startswith("Removed 4 takes of bass")


def test_after_reopening_an_unnamed_source_is_not_guessed_at(live, amxd, device):
    track = live.add_track("Keys")
    for scene, clip in enumerate((MELODY, BASS)):
        live.add_clip(track, replace(clip, name=""), scene)
        device.vary()
    device = reopened(live, amxd)
    live.select(clips_on(track)[0])
    assert "Select one of the takes" in device.use("Discard")


def test_a_take_in_a_scene_that_the_user_has_named_is_spared(live, device, track):
    live.song.scenes[3].name = "Chorus"
    device.use("Discard")
    assert list(clips_on(track)) == [0, 3]


def test_keep_works_while_a_job_is_out_and_the_chosen_take_stays_in_focus(
    live, device, track, daemon
):
    live.add_clip(bass := live.add_track(), BASS)
    with stalled(daemon):
        device.press("Vary")
        live.launch(clips_on(track)[3])
        device.press("Keep")
    assert device.wait().startswith("4 takes of bass")
    device.use("Discard")
    assert (kept(track), list(clips_on(track)), len(clips_on(bass))) == ([3], [0, 3], 5)


def test_keeping_a_take_that_is_a_source_leaves_its_own_job_in_focus(live, device, track):
    live.select(clips_on(track)[3])
    device.set(Tidy=0)
    device.vary()
    for button in ["Next"] * 5 + ["Keep", "Discard"]:
        device.use(button)
    assert (list(clips_on(track)), kept(track)) == ([0, 2, 3, 4, 5], [3])


@needs_data
@pytest.mark.parametrize("folder", FOLDERS)
def test_a_real_loop_goes_to_takes_and_back_through_keep_and_discard(live, device, folder):
    track, (clip,) = live.add_track(), api.read(loops(folder)[7]).clips
    source = live.add_clip(track, clip)
    device.vary()
    third = takes_on(track, source)[2]
    for button in ("Next", "Next", "Next", "Keep", "Discard"):
        device.use(button)
    assert takes_on(track, source) == [third]
