"""Arrange with Song set to Arrangement: the clips, the locators, and Keep and Discard on them."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Metre, Piece
from phasewalk.music.form import LOOP_SECTIONS
from phasewalk.store.presets import save_tuned
from tests.live.test_scene_takes import KEY, PARTS
from tests.material import BASS, MELODY, ordered, some
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import CuePoint, lay

(SONG,) = api.arrange(Piece("", PARTS), seed=5).takes
BARS = sum(section.bars for section in SONG.sections)
SETTINGS = {"Seed": 5, "Hold": 1, "Song To": 1}


def band(live):
    return [live.add_clip(live.add_track(clip.name), clip) for clip in PARTS]


@pytest.fixture
def sources(live, device):
    device.set(**SETTINGS)
    return band(live)


@pytest.fixture
def opened(open_live, amxd, daemon):
    """Gives another Live, with the device and the band."""

    def open_one(**options):
        live = open_live(**options)
        device = live.load(amxd, Port=daemon.port, **SETTINGS)
        device.wait_for_link()
        device.press("Window")
        return live, device, band(live)

    return open_one


def laid(live):
    return [clip for track in live.song.tracks for clip in track.arrangement_clips]


def locators(live):
    return sorted((cue.time, cue.name) for cue in live.song.cue_points)


def markers(start=0):
    return [(start + section.start, section.name) for section in SONG.sections]


def own_clip(live, track, start):
    selected = live.song.view.detail_clip
    clip = live.add_clip(track, BASS, None)
    track.arrangement_clips.remove(clip)
    live.song.view.detail_clip = selected
    return lay(track, clip, start)


def check_song(sources, start=0):
    """Each track plays the engine's notes, in clips that fill their sections."""
    sections = {start + section.start: section for section in SONG.sections}
    for source, part in zip(sources, SONG.parts, strict=True):
        clips = [clip for clip in source.track.arrangement_clips if clip.start_time >= start]
        for clip in some(clips):
            section = sections[clip.start_time]
            assert clip.name.startswith(f"{section.name} ~ song 5-")
            assert clip.end_time - clip.start_time == clip.length == section.length
        played = [
            (round(clip.start_time - start + n.start - clip.start_marker, 3), n.pitch, n.velocity)
            for clip in clips
            for n in notes_of(clip)
        ]
        wanted = ordered(part.clip.notes)
        assert played == [(round(n.start, 3), n.pitch, n.velocity) for n in wanted]


def discard_and_confirm(live, device):
    assert "Press Discard again" in device.use("Discard")
    live.skip(1)
    return device.use("Discard")


@pytest.mark.parametrize("version", [(11, 1), (12, 1), (12, 2)])
@pytest.mark.parametrize("way", ["usual", "other", "envelopes", "groove"])
def test_the_song_is_laid_with_locators_and_discard_takes_it_away(opened, version, way):
    other = ("new_arrangement_clips_loop", "names_need_quotes", "names_come_in_pieces")
    quirks = dict.fromkeys(other, way == "other") | {"locators_come_late": way != "other"}
    live, device, sources = opened(
        version=version, new_clips_have_a_groove=way == "groove", **quirks
    )
    for source in sources:
        source.has_envelopes = int(way == "envelopes")
    assert device.use("Arrange").startswith(
        f"A song from Scene 1 (3 parts in {KEY}) in the Arrangement, bars 1-{BARS}, seed 5."
    )
    check_song(sources)
    assert {(clip.has_envelopes, clip.groove) for clip in laid(live)} == {
        (way == "envelopes", None)
    }
    numbered = [(time, str(n)) for n, (time, _) in enumerate(markers(), 1)]
    assert locators(live) == (markers() if version >= (12, 0) else numbered)
    assert [clips_on(source.track) for source in sources] == [{0: source} for source in sources]
    count = len(laid(live))
    assert device.use("Discard") == f"Removed {count} clips of seed 5."
    live.skip(0.1)
    assert (laid(live), locators(live), live.song.current_song_time) == ([], [], 0)
    assert (len(live.song.scenes), live.console, live.api.invalid_ids) == (8, [], [])


@pytest.mark.parametrize("last", ["clip", "audio", "lane", "locator"])
def test_it_starts_after_all_that_is_there_and_leaves_that_alone(live, device, sources, last):
    live.add_track("Group").is_foldable, other = 1, live.add_track()
    own = [
        own_clip(live, sources[0].track, 0),
        own_clip(live, other, 17 if last in ("clip", "audio") else 0),
    ]
    own[1].is_midi_clip = other.has_midi_input = int(last != "audio")
    if last == "lane":
        other.create_take_lane().create_midi_clip(30, 4)
    CuePoint(live.song, 32 if last == "locator" else 4, "intro")
    live.song.current_song_time, before = 3, locators(live)
    assert f"bars 13-{12 + BARS}," in device.use("Arrange")
    check_song(sources, 48)
    live.skip(0.1)
    assert (locators(live), live.song.current_song_time) == (before + markers(48), 3)
    device.use("Discard")
    assert (laid(live), locators(live)) == (own, before)


@pytest.mark.parametrize("version", [(11, 1), (12, 2)])
def test_a_clip_that_is_put_in_the_way_meanwhile_is_not_covered(opened, version):
    live, device, sources = opened(version=version)
    device.press("Arrange")
    live.run_until(lambda: laid(live))
    own = own_clip(live, sources[2].track, SONG.sections[-2].start + 1)
    assert device.wait().startswith("The song is unfinished. A clip on chords is in the song's way")
    assert [len(clips_on(source.track)) for source in sources] == [1] * 3
    device.use("Discard")
    assert (laid(live), locators(live), live.console) == ([own], [], [])


def test_an_unfinished_clip_can_be_discarded(live, device, sources):
    device.press("Arrange")
    live.run_until(lambda: laid(live))
    sources[0].track.is_frozen = 1
    assert "is frozen" in device.wait()
    sources[0].track.is_frozen = 0
    assert discard_and_confirm(live, device) == "Removed 1 clip of seed 5."


def test_it_writes_nothing_while_live_records(live, device, sources):
    live.song.record_mode = live.song.is_playing = 1
    assert "Stop the recording" in device.use("Arrange")
    assert live.api.edits == 0


def test_locators_wait_until_playback_stops(live, device, sources):
    live.launch(sources[0])
    status = device.use("Arrange")
    assert "The locators follow when you stop playback. To hear it, press Back to" in status
    for wanted, before in ((markers(), []), ([], markers())):
        live.skip(1)
        assert locators(live) == before
        live.song.is_playing = 0
        live.skip(0.5)
        assert device.wait() == "The song's locators are up to date."
        assert locators(live) == wanted
        live.launch(sources[0])
        device.use("Discard")


def test_a_song_that_is_discarded_before_playback_stops_gets_no_locators(live, device, sources):
    live.launch(sources[0])
    device.use("Arrange")
    assert "locators" not in device.use("Discard")
    live.song.is_playing = 0
    live.skip(2)
    assert locators(live) == []


def test_a_song_takes_the_place_of_one_that_was_discarded_during_playback(live, device, sources):
    device.use("Arrange")
    live.launch(sources[0])
    device.use("Discard")
    assert "bars 1-" in device.use("Arrange")
    live.song.is_playing = 0
    live.skip(0.5)
    device.wait()
    assert locators(live) == markers()


def test_a_locator_that_the_user_sets_meanwhile_stays(live, device, sources):
    live.launch(sources[0])
    device.use("Arrange")
    CuePoint(live.song, SONG.sections[1].start, "Mine")
    live.song.is_playing = 0
    live.skip(0.5)
    device.wait()
    assert len(locators(live)) == len(SONG.sections)
    live.song.cue_points[-1].name = "End"
    device.use("Discard")
    assert [name for _, name in locators(live)] == ["Mine", "End"]


def test_no_locator_is_toggled_if_the_playhead_does_not_move(live, device, sources):
    own_clip(live, live.add_track(), 0)
    CuePoint(live.song, 0, "Mine")
    live.song.assign = lambda *_: None
    assert "would not add or delete the locators" in device.use("Arrange")
    assert locators(live) == [(0, "Mine")]


@pytest.mark.parametrize("edit", ["notes", "name", "colour", "place"])
def test_discard_leaves_a_clip_that_the_user_has_worked_on(live, device, sources, edit):
    device.use("Arrange")
    clip = max(laid(live), key=lambda clip: clip.start_time)
    changes = {
        "notes": {"notes": clip.notes[1:]},
        "name": {"name": "Mine"},
        "colour": {"color": 255},
        "place": {"start_time": clip.start_time + 64},
    }
    vars(clip).update(changes[edit])
    assert "Left 1 that you edited" in device.use("Discard")
    assert (laid(live), locators(live)) == ([clip], [] if edit == "place" else markers()[-1:])


def test_after_reopening_discard_takes_one_song_and_spares_a_copy(live, amxd, device, sources):
    device.use("Arrange")
    track = sources[0].track
    kept, before = laid(live), locators(live)
    device.use("Arrange")
    second = track.arrangement_clips[-1]
    kept.append(track.duplicate_clip_to_arrangement(second, 2000))
    (device,) = live.reopen(amxd)
    device.wait_for_link()
    device.press("Window")
    live.select(second)
    assert "Left 1 that you edited" in discard_and_confirm(live, device)
    assert (set(laid(live)), locators(live)) == (set(kept), before)


def test_keep_leaves_clips_with_only_their_sections_names(live, device, sources):
    device.use("Arrange")
    assert "in the Arrangement" in device.use("Next")
    assert device.use("Keep") == "Kept the song."
    clips = laid(live)
    assert {(clip.start_time, clip.name) for clip in clips} == set(markers())
    assert device.use("Discard").startswith("No take is selected")
    assert (laid(live), locators(live)) == (clips, markers())


@pytest.mark.parametrize("looping", [0, 1])
def test_audio_plays_in_the_sections_of_the_whole_loop(live, device, sources, looping):
    audio = live.add_clip(live.add_track(), replace(BASS, length=12, name="vocal"))
    audio.is_midi_clip = audio.track.has_midi_input = 0
    audio.looping = looping
    device.use("Arrange")
    assert [(clip.start_time, clip.name) for clip in audio.track.arrangement_clips] == [
        (section.start + 12 * lap, "vocal")
        for section in SONG.sections
        if section.name in LOOP_SECTIONS
        for lap in range(int(section.length // 12) if looping else 1)
    ]
    assert len(audio.track.arrangement_clips) > 1
    device.use("Discard")
    assert laid(live) == []


@pytest.mark.parametrize("version", [(11, 1), (12, 2)])
def test_clips_have_their_sources_metre_colour_and_groove_wherever_its_loop_is(opened, version):
    live, device, sources = opened(version=version)
    for source in sources:
        source.canonical_parent.delete_clip()
    notes = tuple(replace(note, start=note.start + 6) for note in MELODY.notes)
    waltz = replace(MELODY, notes=notes, start=6, length=12, metres=(Metre(3, 4),))
    source = live.add_clip(sources[0].track, waltz)
    source.color, source.groove = 255, live.song.grooves[1]
    device.use("Arrange")
    assert {(c.signature_numerator, c.color, c.groove) for c in laid(live)} == {
        (3, 255, source.groove)
    }
    whole = next(clip for clip in laid(live) if clip.name.split()[0] in LOOP_SECTIONS)
    first = notes_of(whole)[0]
    assert (first.start - whole.start_marker, first.pitch) == (0, ordered(notes)[0].pitch)


def test_live_11_borrows_a_scene_if_the_track_has_no_empty_slot(opened):
    live, device, sources = opened(version=(11, 1), scenes=1)
    device.use("Arrange")
    check_song(sources)
    assert (len(live.song.scenes), live.console) == (1, [])
    live.song.scene_limit = 1
    assert "needs an empty slot on melody" in device.use("Arrange")


@pytest.mark.parametrize("version", [(11, 1), (12, 2)])
@pytest.mark.parametrize("place", ["Session", "Arrangement"])
def test_a_song_takes_under_three_writes_for_a_clip_and_two_for_a_section(opened, version, place):
    live, device, sources = opened(version=version)
    device.set(**{"Song To": place})
    device.use("Arrange")
    clips = laid(live) or [c for s in sources for c in clips_on(s.track).values() if c is not s]
    long = sum((len(clip.notes) - 1) // device.evaluate("BATCH") for clip in clips)
    borrowing = 4 * len(sources) * (version < (12, 0) and place == "Arrangement")
    assert live.api.edits - long - borrowing < 3 * len(clips) + 2 * len(SONG.sections)


@pytest.mark.parametrize("place", ["Session", "Arrangement"])
@pytest.mark.parametrize("menus", [{"Form": "Beat"}, {"Feel": "House"}])
def test_form_and_feel_choose_the_song(live, device, sources, place, menus):
    device.set(**menus, **{"Song To": place})
    device.use("Arrange")
    options = {name.lower(): item.lower() for name, item in menus.items()}
    (song,) = api.arrange(Piece("", PARTS), seed=5, **options).takes
    scenes = [scene.name.split()[0] for scene in live.song.scenes if scene.name]
    names = scenes or [name for _, name in locators(live)]
    assert names == [section.name for section in song.sections] != [n for _, n in markers()]


def test_a_tuned_form_holds_while_form_is_auto(live, device, sources, home):
    save_tuned(home, {"form": "intro:4 A:8"})
    device.use("Arrange")
    assert locators(live) == [(0, "intro"), (16, "A")]


def test_undoing_two_songs_does_not_press_arrange(live, device, sources):
    for _ in range(2):
        device.trigger("Arrange")
        device.wait()
    edits = live.api.edits
    while live.song.history.done:
        live.song.undo()
        live.skip(0.7)
    assert live.api.edits == edits
