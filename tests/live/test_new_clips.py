"""What a take has from its source, and what the user may do while it is written."""

import pytest

from tests.material import BASS, MELODY
from tests.simlive.live import clips_on, notes_of

SETTINGS = {"launch_mode": 2, "launch_quantization": 7, "legato": 1, "velocity_amount": 0.5}
BUTTONS = ("Vary", "Vary Scene", "Arrange")


@pytest.fixture
def source(live, device):
    device.set(Seed=5, Hold=1, Takes=2)
    return live.add_clip(live.add_track("Lead"), MELODY)


def takes_of(source):
    takes = list(clips_on(source.track).values())[1:]
    assert takes
    return takes


@pytest.mark.parametrize("button", [*BUTTONS, "Evolve"])
def test_a_take_has_the_sources_groove_and_no_follow_action(live, device, source, button):
    vars(source).update(follow_action="stop", groove=live.song.grooves[1], legato=1)
    device.use(button)
    assert {(c.follow_action, c.groove, c.legato) for c in takes_of(source)} == {
        (None, source.groove, 1)
    }


def test_a_take_plays_on_where_its_source_would_stop(live, device, source):
    source.follow_action = "stop"
    device.vary()
    device.press("Next")
    live.play(20, step=1)
    assert source.track.playing is takes_of(source)[0]


@pytest.mark.parametrize("muted", [0, 1])
@pytest.mark.parametrize("looping", [0, 1])
def test_a_part_of_a_scene_looks_and_launches_as_its_source(live, device, source, muted, looping):
    bass = live.add_clip(live.add_track(), BASS)
    own = SETTINGS | {"color": 255, "name": "low end", "muted": muted, "looping": looping}
    vars(bass).update(own, follow_action="stop", signature_numerator=2)
    device.use("Vary Scene")
    for take in takes_of(bass):
        assert {name: getattr(take, name) for name in own} == own
        assert (take.follow_action, take.signature_numerator, take.length) == (None, 2, 16)
        assert (notes_of(take) == notes_of(bass)) >= muted


@pytest.mark.parametrize("button", BUTTONS)
@pytest.mark.parametrize("reason", ["envelopes", "expression", "no groove"])
def test_a_take_is_a_duplicate_where_a_new_clip_would_lose_something(
    live, device, source, button, reason
):
    source.has_envelopes = int(reason == "envelopes")
    source.expression = {note["note_id"]: "bend" for note in source.notes}
    live.quirks.new_clips_have_a_groove = reason == "no groove"
    device.set(**{"Keep MPE": reason == "expression"})
    assert "Follow Actions" in device.use(button)
    takes = takes_of(source)
    assert {(c.has_envelopes, c.groove) for c in takes} == {(source.has_envelopes, None)}
    assert any(note["note_id"] in take.expression for take in takes for note in take.notes)


def step_until(live, device, button, condition):
    device.controls[button].output()
    live.run_until(condition)
    assert "..." in device.status


@pytest.mark.parametrize("change", [{"name": "mine"}, {"color": 255}, {"_loop_end": 12}])
@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
def test_a_clip_changed_while_it_is_written_stays_so(live, device, source, button, change):
    step_until(live, device, button, lambda: 2 in clips_on(source.track))
    vars(take := clips_on(source.track)[2]).update(change)
    device.wait()
    for _ in range(2):
        device.use("Discard")
        live.skip(1)
    assert takes_of(source) == [take]
    assert change.items() <= vars(take).items()


@pytest.mark.parametrize("change", [{"name": "Chorus"}, {"color": 255}, {"tempo_enabled": 1}])
@pytest.mark.parametrize("button", ["Vary Scene", "Arrange"])
def test_a_scene_changed_while_it_is_written_stays_so(live, device, source, button, change):
    step_until(live, device, button, lambda: live.song.scenes[2].name)
    vars(scene := live.song.scenes[2]).update(change)
    device.wait()
    device.use("Discard")
    assert [each for each in live.song.scenes if each.name] == [scene]
    assert change.items() <= vars(scene).items()


@pytest.mark.parametrize("ticks", range(6))
@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
def test_a_track_frozen_at_any_step_is_called_frozen(live, device, source, button, ticks):
    edits = live.api.edits
    step_until(live, device, button, lambda: live.api.edits > edits)
    for _ in range(ticks):
        device.evaluate("nextStep()")
    source.track.is_frozen = 1
    assert device.wait().endswith("Lead is frozen. Unfreeze it first.")


@pytest.mark.parametrize("button", ["Keep", "Discard"])
def test_a_take_on_a_frozen_track_is_not_touched(live, device, source, button):
    device.vary()
    device.press("Next")
    source.track.is_frozen = 1
    assert device.use(button) == "Lead is frozen. Unfreeze it first."


def test_a_slot_that_the_user_fills_first_is_left_and_named(live, device, source):
    step_until(live, device, "Vary Scene", lambda: live.song.scenes[2].name)
    own = live.add_clip(source.track, BASS, 2)
    assert "You put a clip" in device.wait()
    assert takes_of(source) == [own]
