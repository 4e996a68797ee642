"""Undo and automation may press a button that can be mapped. That must write nothing."""

import pytest

from tests.material import MELODY
from tests.simlive.live import clips_on


@pytest.fixture
def panel(live, amxd, daemon):
    """The device with no window, on the track of a melody."""
    device = live.load(amxd, Port=daemon.port, Takes=1, Seed=1, Hold=1)
    device.wait_for_link()
    live.add_clip(device.track, MELODY)
    return device


def undo_all(live, device, pause):
    """How many steps there were."""
    count = len(live.song.history.done)
    for _ in range(count):
        live.song.undo()
        live.skip(pause)
        device.wait()
    return count


@pytest.mark.parametrize("buttons", ["Vary", "Vary Scene", "Arrange", "Vary,Next,Keep"])
def test_undoing_and_redoing_a_press_writes_nothing(live, panel, buttons):
    for button in buttons.split(","):
        panel.use(button)
    edits, count = live.api.edits, undo_all(live, panel, 0.1)
    for _ in range(count):
        live.song.redo()
        live.skip(0.1)
    assert (live.api.edits, live.song.can_redo) == (edits, 0)


@pytest.mark.parametrize("is_undoable", [False, True])
def test_a_press_after_an_undo_works_at_once_or_when_it_is_repeated(live, panel, is_undoable):
    live.quirks.undo_presses_buttons = is_undoable
    panel.vary()
    live.song.undo()
    if not is_undoable:
        assert "Undo" in panel.vary()
        live.skip(1)
    assert panel.vary().startswith("1 take")


def test_undoing_two_presses_is_not_one_that_was_repeated(live, panel):
    panel.set(Tidy=0)
    for _ in range(2):
        panel.vary()
    for scene in (3, 2):
        live.song.undo()
        live.song.undo()
        panel.track.clip_slots[scene].delete_clip()
        live.song.undo()
        live.skip(1)
        assert "Undo" in panel.wait()
    assert list(clips_on(panel.track)) == [0]


def test_a_press_in_the_window_is_no_undo_step_and_is_never_doubted(live, panel):
    panel.vary()
    live.song.undo()
    panel.automate("Vary")
    panel.press("Window")
    live.select_track(other := live.add_track())
    live.add_clip(other, MELODY)
    steps = len(live.song.history.done)
    assert panel.vary().startswith("1 take")
    panel.press("Next")
    assert len(live.song.history.done) == steps + 2, "the take's two names"


@pytest.mark.parametrize("button", ["Vary", "Arrange", "Evolve", "Next", "Keep", "Bring Back"])
def test_a_recorded_press_does_nothing_when_it_plays_back(live, panel, button):
    panel.vary()
    edits = live.api.edits
    panel.automate(button)
    assert "automation" in panel.wait()
    assert (live.api.edits, live.song.launches) == (edits, [])


@pytest.mark.parametrize("is_recording", [0, 1])
def test_a_button_with_automation_can_still_be_pressed(live, panel, is_recording):
    panel.automate("Vary")
    live.song.record_mode = is_recording
    panel.trigger("Vary")
    assert panel.wait().startswith("1 take")
