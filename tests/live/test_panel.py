"""Reaching the controls: the panel, its window, mappings and Push. And the self-test."""

import gzip
import re
from pathlib import Path

import pytest

from tests.live.test_round_trip import expected, takes_on
from tests.material import BASS, MELODY
from tests.simlive.boxes import Control
from tests.simlive.container import thaw
from tests.simlive.live import clips_on
from tests.simlive.model import TuningSystem
from tests.simlive.patcher import Subpatcher

#: As 0.1.0 stored them in a Set. A menu's item is stored by its place.
FIRST_RELEASE = {
    **{"Method": 2, "Role": 2, "Amount": 70.0, "Takes": 2, "Length": 4, "Lock": 1},
    **{"Selection Only": 0, "Track Style": 1, "Seed": 77.0, "Hold": 1},
}


def test_the_last_releases_parameters_and_banks_come_first_and_are_unchanged(amxd):
    path = Path(__file__).parents[1] / "releases" / "0.2.0" / "Phasewalk.amxd.gz"
    old, new = (thaw(data)[0]["parameters"] for data in (gzip.decompress(path.read_bytes()), amxd))
    was, now = ([v for k, v in each.items() if re.fullmatch(r"obj-\d+", k)] for each in (old, new))
    assert now[: len(was)] == was
    assert old["parameterbanks"].items() <= new["parameterbanks"].items()


def test_more_unfolds_the_panel_and_folds_it(live, amxd):
    device = live.load(amxd)
    widths = [device.width]
    for value in (1, 0):
        device.set(More=value)
        widths.append(device.width)
    assert widths[0] == widths[2] == device.patcher["devicewidth"] < widths[1]


@pytest.mark.parametrize("message", ["front", "open"])
def test_the_panel_is_out_of_reach_on_another_track_until_the_window_is_open(
    live, amxd, daemon, message
):
    live.quirks.window_opens_on = message
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    source = live.add_clip(live.add_track(), MELODY)
    with pytest.raises(AssertionError, match="out of sight"):
        device.press("Vary")
    live.select_track(device.track)
    device.press("Window")
    live.select(source)
    assert device.vary().startswith("4 takes")


def test_the_window_and_the_panel_show_each_others_values(live, amxd):
    device = live.load(amxd, Port=20_000, **FIRST_RELEASE)
    (window,) = device.all(Subpatcher)
    copies = {b.spec["varname"]: b for b in window.boxes.values() if isinstance(b, Control)}
    assert set(copies) == set(device.controls) - {"Window", "More"}
    assert not any(copy.stored for copy in copies.values())
    assert {name: copies[name].value for name in FIRST_RELEASE} == FIRST_RELEASE
    device.press("Window")
    live.select_track(live.add_track())
    device.set(**dict.fromkeys(FIRST_RELEASE, 1))
    assert [device.saved()[name] for name in FIRST_RELEASE] == [1] * len(FIRST_RELEASE)


def test_settings_saved_by_the_first_release_mean_the_same(live, amxd, daemon):
    device = live.load(amxd, Port=daemon.port, **FIRST_RELEASE)
    device.wait_for_link()
    source = live.add_clip(device.track, MELODY)
    device.vary()
    options = {"method": "rotate", "role": "bass", "amount": 0.7, "takes": 2, "bars": 8}
    assert takes_on(device.track, source) == expected(MELODY, lock="rhythm", seed=77, **options)


def test_mapped_buttons_work_with_the_panel_out_of_sight(live, amxd, daemon):
    device = live.load(amxd, Port=daemon.port, Method=7, Seed=1, Hold=1)
    device.wait_for_link()
    live.add_clip(live.add_track(), BASS, 1)
    device.trigger("Second Clip")
    source = live.add_clip(track := live.add_track(), MELODY)
    for button in ("Vary", "Next", "Next", "Previous", "Keep"):
        device.trigger(button)
        device.wait()
    assert takes_on(track, source) == expected(MELODY, method="chimaera", partners=[BASS], seed=1)
    assert clips_on(track)[2].name.endswith("kept")
    assert not device.controls["Discard"].mappable


def test_push_has_banks_of_eight_that_it_can_see(device):
    first, *others = device.banks
    assert [device.controls[name].mappable for bank in (first, *others) for name in bank] == [
        True
    ] * 32
    assert {"Vary", "Previous", "Next", "Keep"} <= set(first)


@pytest.mark.parametrize("late", [False, True])
def test_loading_a_set_or_a_preset_presses_nothing(live, amxd, device, late):
    live.quirks.values_come_late = late
    live.add_clip(device.track, MELODY)
    device.vary()
    live.select(clips_on(device.track)[3])
    (device,) = live.reopen(amxd)
    device.wait_for_link()
    device.recall(device.saved())
    live.skip(2)
    assert (live.api.edits, device.track.playing, device.shows("Partner")) == (0, None, "None")
    assert device.evaluate("link.jobs") == 0


def test_two_api_objects_serve_however_long_it_runs(live, device):
    live.add_clip(live.add_track(), MELODY)
    for button in ("Second Clip", "Vary", "Next", "Keep", "Discard"):
        device.use(button)
    live.skip(60)
    assert live.api.objects == 2


def self_test(live, amxd, daemon):
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    source = live.add_clip(device.track, MELODY)
    status, (report,) = device.use("Self-test"), live.console
    assert (live.song.tracks, clips_on(device.track)) == ([device.track], {0: source})
    assert (live.song.view.detail_clip, live.song.view.selected_track) == (source, device.track)
    return status, dict(item.split(": ") for item in report.strip().split(". ")[-1].split("; "))


@pytest.mark.parametrize(
    ("version", "broken", "verdict"),
    [
        ((12, 2), False, "passed"),
        ((11, 1), False, "passed"),
        ((12, 2), True, "failed: remove many notes"),
    ],
)
def test_the_self_test_reports_and_cleans_up(open_live, amxd, daemon, version, broken, verdict):
    live = open_live(version=version)
    live.song.removes_one_note_only = broken
    status, answers = self_test(live, amxd, daemon)
    assert status.startswith(f"Self-test {verdict}. Live {version[0]}.{version[1]}.0")
    assert [answers[name] for name in ("write notes", "Arrangement clips", "daemon")] == ["ok"] * 3
    assert answers["locators"] == ("ok" if version >= (12, 0) else "ok, without names")
    assert live.song.cue_points == []


@pytest.mark.parametrize("way", [0, 1])
def test_the_self_test_tells_which_way_live_behaves(open_live, amxd, daemon, way):
    quirks = ("tasks_reschedule_themselves", "cuts_long_answers", "new_scenes_are_selected")
    quirks += ("new_clips_have_a_groove", "undo_presses_buttons")
    live = open_live(**dict.fromkeys(quirks, way))
    live.song.view.keeps_clip = live.song.merges_edits = live.api.app.average_process_usage = way
    _, answers = self_test(live, amxd, daemon)
    wanted = {
        "open clip after a change of track": ("goes", "stays"),
        "a Task that schedules itself": ("does not run again", "runs again"),
        "timers": ("run with audio off", "run with audio on"),
        "undo steps for 20 edits": ("20", "1"),
        "long answers": ("whole", "cut, so read in parts"),
        "a new scene": ("is not selected", "is selected"),
        "a new clip": ("has no groove", "has a groove"),
        "Undo after a press": ("does not press again", "presses again"),
    }
    assert {name: answers[name] for name in wanted} == {k: v[way] for k, v in wanted.items()}
    assert answers["two devices on one port"].startswith("ok")
    assert (answers["Follow Actions"], answers["grouping of Undo steps"]) == ("absent", "absent")
    assert len(live.api.invalid_ids) == 1, "only the one that the report names"


def test_the_self_test_passes_at_the_limit_on_scenes(open_live, amxd, daemon):
    live = open_live()
    live.song.scene_limit = 8
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    assert device.use("Self-test").startswith("Self-test passed")
    assert "new scenes: no room" in live.console[-1]


def test_the_self_test_says_so_if_timers_or_the_reply_port_fail(open_live, amxd, daemon):
    live = open_live()
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    live.timers_run, live.taken_ports = False, 3
    device.press("Self-test")
    live.skip(5)
    assert "Live runs no timers" in device.status
    live.timers_run = True
    assert device.wait().startswith("Self-test failed: two devices on one port")


@pytest.mark.parametrize(
    ("version", "steps", "answer"),
    [
        ((12, 0), None, "absent"),
        ((12, 2), None, "none is loaded"),
        ((12, 2), [], "cannot be read"),
        ((12, 2), [0, 240, 480, 720, 960], "5 steps in 1200 cents, lowest note index_in_octave 0"),
    ],
)
def test_the_self_test_asks_about_the_tuning(open_live, amxd, daemon, version, steps, answer):
    live = open_live(version=version)
    if steps is not None:
        TuningSystem(live.song, steps)
    status, answers = self_test(live, amxd, daemon)
    assert status.startswith("Self-test passed")
    assert answers["tuning"].startswith(answer)
    assert (answers["Bypass Tuning"], answers["punctuation in names"]) == ("absent", "stays")
