"""Vary Scene and Arrange, and the buttons on the scenes that they make."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Piece
from phasewalk.music.form import LOOP_SECTIONS
from tests.material import BASS, CHORDS, MELODY, ordered
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import add_effect

PARTS = tuple(replace(clip, tempos=((0, 120),)) for clip in (MELODY, BASS, CHORDS))
KEY = api.vary(Piece("", PARTS), amount=0).key


@pytest.fixture
def sources(live, device):
    """Scene 1, Verse, with three MIDI clips and then an audio clip."""
    clips = [live.add_clip(live.add_track(), clip) for clip in (*PARTS, BASS)]
    clips[3].is_midi_clip = clips[3].track.has_midi_input = 0
    clips[3].name, live.song.scenes[0].name = "vocal", "Verse"
    device.set(Seed=5, Hold=1, Takes=2)
    return clips


def named(live):
    return {n: scene.name for n, scene in enumerate(live.song.scenes) if scene.name}


def test_each_new_scene_is_a_take_of_the_band_and_plays_complete(live, device, sources):
    assert device.use("Vary Scene") == (
        f"2 takes of Verse (3 parts in {KEY}) in scenes 3-4, seed 5. 1 other clip came along. "
        "Follow Actions were copied too. To copy any MPE, turn on Keep MPE."
    )
    for scene, take in enumerate(api.vary(Piece("", PARTS), seed=5, takes=2).takes, 2):
        written = [clips_on(source.track)[scene] for source in sources]
        assert list(map(notes_of, written[:3])) == [ordered(p.clip.notes) for p in take.parts]
        assert written[3].name == "vocal"
        assert named(live)[scene].startswith(f"Verse ~ scene 5-{scene - 1}: ")
    assert list(map(notes_of, sources[:3])) == [ordered(clip.notes) for clip in PARTS]


def test_a_transposed_part_is_written_back_untransposed(live, device, sources):
    for note in sources[1].notes:
        note["pitch"] -= 5
    add_effect(sources[1].track, "MidiPitcher", Pitch=5)
    device.use("Vary Scene")
    take = api.vary(Piece("", PARTS), seed=5, takes=2).takes[0]
    assert [note.pitch + 5 for note in notes_of(clips_on(sources[1].track)[2])] == [
        note.pitch for note in ordered(take.parts[1].clip.notes)
    ]


def test_next_keep_and_discard_work_on_scenes(live, device, sources):
    device.use("Vary Scene")
    for expected in (2, 3, 0, 2):
        device.press("Next")
        assert [source.track.playing_slot_index for source in sources] == [expected] * 4
    device.press("Keep")
    assert device.use("Discard") == "Removed 1 scene of seed 5."
    assert [name.endswith(" kept") for name in named(live).values()] == [False, True]


@pytest.mark.parametrize("edit", ["notes", "new clip", "name", "tempo", "colour", "place"])
def test_discard_leaves_a_scene_that_the_user_has_worked_on(live, device, sources, edit):
    device.use("Vary Scene")
    if edit == "notes":
        clips_on(sources[1].track)[3].notes.pop()
    elif edit == "new clip":
        device.track.clip_slots[3].create_clip(4)
    elif edit == "place":
        for row in (live.song.scenes, *(track.clip_slots for track in live.song.tracks)):
            row.insert(0, row.pop(3))
        live.song.view.selected_scene = live.song.scenes[3]
    else:
        changes = {"name": {"name": "Chorus"}, "colour": {"color": 255}}
        vars(live.song.scenes[3]).update(changes.get(edit, {"tempo_enabled": 1, "tempo": 140}))
    assert device.use("Discard").startswith("Removed 1 scene")
    assert [len(clips_on(source.track)) for source in sources] == [2] * 4


def test_discard_leaves_the_users_clip_in_a_scene_that_was_never_finished(live, device, sources):
    device.press("Vary Scene")
    live.run_until(lambda: len(named(live)) > 1)
    sources[1].notes.pop()
    assert device.wait().startswith("Finished only 0 of 2 scenes.")
    own = live.add_clip(device.track, MELODY, 2)
    for _ in range(2):
        live.skip(1)
        device.use("Discard")
    assert clips_on(device.track) == {2: own}


def test_a_keep_just_before_or_during_discard_holds(live, device, sources):
    device.use("Vary Scene")
    device.press("Next")
    device.controls["Keep"].output()
    device.controls["Discard"].output()
    live.skip(0.1)
    assert device.wait() == "Removed 1 scene of seed 5."
    device.use("Vary Scene")
    device.press("Next")
    device.evaluate("discard(); nextStep(); keepScene();")
    assert device.wait() == "Removed 1 scene of seed 5."


def test_arrange_writes_a_scene_for_each_section_and_discard_takes_them_away(live, device, sources):
    before = len(live.song.scenes)
    device.set(Method="Chimaera")
    (song,) = api.arrange(Piece("", PARTS), seed=5).takes
    count, status = len(song.sections), device.use("Arrange")
    assert status.startswith(f"A song from Verse (3 parts in {KEY}) in scenes 3-{count + 2},")
    assert [name.partition(" ~ ")[0] for name in named(live).values()][1:] == [
        section.name for section in song.sections
    ]
    for source, part in zip(sources, song.parts, strict=False):
        played = [
            (round(section.start + note.start, 3), note.pitch)
            for scene, section in enumerate(song.sections, 2)
            if (clip := clips_on(source.track).get(scene)) and clip.length == section.length
            if clip.name == section.name
            for note in notes_of(clip)
        ]
        assert played == [(round(n.start, 3), n.pitch) for n in ordered(part.clip.notes)]
    whole = {n: s.name for n, s in enumerate(song.sections, 2) if s.name in LOOP_SECTIONS}
    assert f"1 other clip came along in {whole[max(whole)]}." in status
    copies = {scene: clip.name for scene, clip in clips_on(sources[3].track).items()}
    assert copies == dict.fromkeys([0, *whole], "vocal")
    device.press("Next")
    assert device.status.startswith("Playing intro")
    assert device.use("Discard") == f"Removed {count} scenes of seed 5."
    assert (named(live), len(live.song.scenes)) == ({0: "Verse"}, before)


def test_a_section_is_not_copied_from_a_clip_that_the_user_has_edited(live, device, sources):
    def written():
        return {
            (n, k): notes_of(c) for k in range(3) for n, c in clips_on(sources[k].track).items()
        }

    device.use("Arrange")
    before = written()
    scene, part = next(
        (n, k)
        for n, k in before
        if n and before[n, k] in (before.get((m, k)) for m in range(n + 2, 99))
    )
    device.use("Discard")
    device.press("Arrange")
    live.run_until(lambda: scene in named(live))
    clips_on(sources[part].track)[scene].notes.pop()
    device.wait()
    assert [place for place, notes in written().items() if notes != before[place]] == [
        (scene, part)
    ]


def test_a_song_is_not_kept_until_it_is_whole(live, device, sources):
    device.press("Arrange")
    live.run_until(lambda: len(named(live)) > 2)
    device.evaluate("evenIfBusy(keepScene)")
    assert "still being written" in device.status


@pytest.mark.parametrize("own_name", ["", "Mine"])
def test_a_songs_unfinished_scene_is_named_and_discarded(live, device, sources, own_name):
    device.press("Arrange")
    live.run_until(lambda: len(named(live)) > 1 and not live.song.scenes[3].is_empty)
    live.song.scenes[3].name = own_name
    for source in sources[:3]:
        source.notes.pop()
    assert device.wait().startswith("Finished only")
    for _ in range(2):
        live.skip(1)
        device.use("Discard")
    assert list(named(live).values()) == ["Verse", *filter(None, [own_name])]
    assert sum(not scene.is_empty for scene in live.song.scenes) == 1 + bool(own_name)


def test_scenes_can_be_discarded_after_the_set_is_reopened(live, amxd, device, sources):
    device.use("Vary Scene")
    (device,) = live.reopen(amxd)
    device.wait_for_link()
    live.song.view.selected_scene = live.song.scenes[2]
    assert "Press Discard again" in device.use("Discard")
    live.skip(1)
    assert device.use("Discard") == "Removed 2 scenes of seed 5."


def test_a_frozen_track_stops_it_before_anything_is_written(live, device, sources):
    sources[2].track.is_frozen = 1
    assert "is frozen" in device.use("Vary Scene")
    assert live.api.edits == 0


def test_a_part_that_is_frozen_but_has_no_clip_is_passed_over(live, device, sources):
    frozen = live.add_track()
    frozen.is_frozen, frozen.clip_slots[0].has_stop_button = 1, 0
    assert device.use("Vary Scene").startswith("2 takes")


@pytest.mark.parametrize("selects", [False, True])
def test_writing_and_playing_scenes_leaves_the_selection(live, device, sources, selects):
    live.quirks.new_scenes_are_selected, view = selects, live.song.view
    live.select(sources[0])
    for button in ("Vary Scene", "Next", "Next", "Vary", "Vary Scene", "Next"):
        device.use(button)
        assert (view.selected_scene, view.detail_clip) == (live.song.scenes[0], sources[0])
    assert device.use("Discard") == "Removed 2 scenes of seed 5."


def test_nothing_that_the_device_has_removed_is_asked_for_again(live, device, sources):
    live.select(sources[0])
    for button in ("Vary Scene", "Next", "Discard", "Vary", "Next", "Discard", "Keep", "Next"):
        device.use(button)
        live.skip(1)
    assert (live.api.invalid_ids, len(clips_on(sources[0].track))) == ([], 1)
