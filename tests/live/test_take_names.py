"""The names of takes, which hold the names of the user's tracks."""

import json

import pytest

from tests.live.test_parts import add
from tests.live.test_scene_takes import named
from tests.material import BASS, MELODY, some
from tests.simlive.live import clips_on, notes_of

#: Each track's name, and how a scene's name shows it.
TRACKS = {
    "a ~ song 1-2: b #kqzv": "a - song 1-2: b ♯kqzv",
    '12" "$1" $& kept': "12' '$1' $& kept",
    "ベース;\u2028🎸 \\": "ベース; 🎸 \\",
    "The longest of all my 007th " * 9: "The longest of all my 0",
}


@pytest.mark.parametrize("quirk", [None, "names_need_quotes", "names_come_in_pieces"])
@pytest.mark.parametrize("track", TRACKS, ids=range(len(TRACKS)))
def test_scenes_name_their_parts_and_stay_takes(live, amxd, device, track, quirk):
    vars(live.quirks).update({quirk: True} if quirk else {})
    sources = {TRACKS[track]: add(live, track, MELODY), "Sub": add(live, "Sub", BASS)}
    device.set(Seed=5, Hold=1, Takes=3)
    device.use("Vary Scene")
    for scene, name in some(named(live).items()):
        for part, source in sources.items():
            has_changed = notes_of(clips_on(source.track)[scene]) != notes_of(source)
            assert (part in name) == has_changed, name
    assert any(TRACKS[track] in name for name in named(live).values())
    (device,) = live.reopen(amxd)
    device.wait_for_link()
    live.song.view.selected_scene = live.song.scenes[2]
    assert device.use("Keep").startswith("Kept ")
    device.use("Discard")
    live.skip(1)
    assert device.use("Discard") == "Removed 2 scenes of seed 5."


@pytest.mark.parametrize("ending", [" #kqzv", " kept"])
@pytest.mark.parametrize("idea", ["fill", "Kit: fill; 808: follows the kick", "Kit: ", "Kit: A-B"])
def test_a_take_that_the_user_has_added_to_is_the_users(device, idea, ending):
    stem = device.evaluate(f"stemFor('Verse', 'scene', {{seed: 5, run: 1}}, 1, {json.dumps(idea)})")
    names = [stem + ending, stem + ending + " BEST"]
    assert [device.evaluate(f"TAKE_NAME.test({json.dumps(n)})") for n in names] == [True, False]
    assert idea[:3] in stem
