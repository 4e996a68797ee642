"""The piano roll: what its own script paints, and what a click on it does."""

import pytest

from tests.live.test_choosing import kept, reopened
from tests.live.test_parts import add
from tests.live.test_places import in_lanes
from tests.material import BASS, CHORDS, DRUMS, MELODY, line
from tests.simlive.live import clips_on, notes_of

#: The opacity of each kind of note. Bar lines are fainter still.
CHANGED, SAME, REMOVED = 1, 0.8, 0.22


def painted(cell, opacity):
    return [shape.box for shape in cell.fills if shape.colour[3] == opacity]


def assert_shows(cell, take, source):
    """As many notes of each kind as there are, with the changed ones at their times."""
    own, old = (
        {(n.pitch, round(n.start, 3)): (round(n.duration, 2), n.velocity) for n in notes_of(clip)}
        for clip in (take, source)
    )
    starts = sorted(place[1] for place, rest in own.items() if old.get(place) != rest)
    left, _, width, _ = cell.frame
    drawn = sorted(take.length * (box[0] - left) / width for box in painted(cell, CHANGED))
    assert drawn == pytest.approx(starts, abs=0.4)
    assert len(painted(cell, SAME)) == len(own) - len(starts)
    assert len(painted(cell, REMOVED)) == len(old.keys() - own.keys())


def test_each_take_is_drawn_with_its_changes_as_it_is_now(live, amxd, device):
    assert [shape.text for shape in device.canvas().shapes() if shape.text] == [
        "Takes appear here. Click one to play it."
    ]
    source = add(live, "Lead", MELODY)
    device.vary()
    takes = dict(enumerate(clips_on(source.track).values()))
    for number, cell in device.canvas().cells().items():
        assert_shows(cell, takes[number], source)
    live.select(takes[2])
    device.canvas()
    takes[2].notes[0]["pitch"] = 90
    live.skip(1.3)
    cell = device.canvas().cells()[2]
    assert_shows(cell, takes[2], source)
    tops = [min(box[1] for box in painted(cell, kind)) for kind in (CHANGED, SAME)]
    assert tops[0] < tops[1]
    takes[3].canonical_parent.delete_clip()
    assert list(device.canvas().cells()) == [1, 2, 4]
    device = reopened(live, amxd)
    live.select(takes[4])
    assert_shows(device.canvas().cells()[1], takes[1], source)


@pytest.mark.parametrize("in_window", [False, True])
def test_a_click_plays_a_take_and_chooses_it(live, device, in_window):
    track = live.add_track() if in_window else device.track
    source = live.add_clip(track, BASS)
    device.vary()
    edits = live.api.edits
    device.click(3)
    assert (track.playing_slot_index, live.api.edits) == (4, edits)
    assert live.song.view.detail_clip is source
    device.press("Keep")
    device.press("Next")
    cells = device.canvas().cells()
    assert [number for number, cell in cells.items() if cell.is_lit] == [4]
    assert (kept(track), cells[3].title[:6]) == ([4], "3 kept")


def test_the_roll_follows_the_selection_and_a_click_chooses_a_scene_or_a_lane(live, device):
    lead, bass = add(live, "Lead", MELODY), add(live, "Bass", BASS)
    device.set(Takes=2)
    device.use("Vary Scene")
    device.click(2)
    assert (lead.track.playing_slot_index, bass.track.playing_slot_index) == (3, 3)
    laid = add(live, "Keys", CHORDS, None)
    device.set(Takes=3)
    device.vary()
    device.click(3)
    assert "speaker button" in device.status
    device.press("Keep")
    assert in_lanes(laid.track)[2].name.endswith(" kept")
    live.select(clips_on(lead.track)[2])
    assert list(device.canvas().cells()) == [1, 2]
    live.select(laid)
    assert list(device.canvas().cells()) == [1, 2, 3]


@pytest.mark.parametrize(
    ("clips", "settings"),
    [
        ([DRUMS], {"Takes": 16}),
        ([line([0, 127, 60, 61], 1)], {"Takes": 1, "Length": "64 Bars"}),
        ([MELODY, BASS, CHORDS, DRUMS, BASS], {"Takes": 2}),
    ],
    ids=["16 takes", "64 bars", "a scene"],
)
def test_everything_is_painted_inside_its_takes_frame(live, device, clips, settings):
    live.quirks.theme = {"live_lcd_bg": [1, 1, 0.5, 1]}
    for clip in clips:
        add(live, f"{clip.name} $1; \U0001f3b9", clip)
    device.set(**settings)
    device.use("Vary Scene" if clips[1:] else "Vary")
    canvas = device.canvas()
    (ground, *shapes), cells = canvas.shapes(), canvas.cells()
    assert ground.colour == [1, 1, 0.5, 1]
    assert list(cells) == list(range(1, settings["Takes"] + 1))
    assert all(shape.lies_in(ground.box) for shape in shapes)
    assert sum(len(cell.fills) + 2 for cell in cells.values()) == len(shapes)
    assert all(painted(cell, CHANGED) + painted(cell, REMOVED) for cell in cells.values())


def test_nothing_is_drawn_until_the_takes_are_written(live, device):
    add(live, "Bass", BASS)
    device.evaluate("var early = 0, toCanvas = toRoll; null")
    device.evaluate("toRoll = function (message) { early += busy; toCanvas(message); }; null")
    for _ in range(2):
        device.vary()
    assert (len(device.canvas().cells()), device.evaluate("early")) == (4, 0)
