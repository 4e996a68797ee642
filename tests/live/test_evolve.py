"""Evolve, under a transport and launch quantisation."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from tests.material import BASS, CHORDS, DRUMS, MELODY, line, ordered
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import ONE_BAR


@pytest.fixture
def source(live, device):
    """A four-bar bass that has played for a bar and a beat."""
    live.song.clip_trigger_quantization = ONE_BAR
    clip = live.add_clip(live.add_track(), BASS)
    live.launch(clip)
    live.play(5)
    return clip


def size(live):
    return len(live.song.scenes), [len(clips_on(track)) for track in live.song.tracks]


def beats(live):
    return [beat for beat, _ in live.song.launches]


@pytest.mark.parametrize("quantisation", [0, 1, ONE_BAR, 7])
def test_a_take_comes_in_at_the_end_of_each_loop(live, device, source, quantisation):
    live.song.clip_trigger_quantization = quantisation
    assert device.use("Evolve") == "Evolving bass. Playing the source."
    live.play(64)
    assert beats(live) == [0, 16, 32, 48, 64]
    assert len({tuple(notes_of(clip)) for _, clip in live.song.launches}) == 5
    assert device.status.startswith("Evolving bass. Playing take ")
    assert notes_of(source) == ordered(BASS.notes)


@pytest.mark.parametrize(("every", "gap"), [("Every Bar", 16), ("Every 8 Bars", 32)])
def test_it_waits_for_so_many_bars_and_for_whole_loops(live, device, source, every, gap):
    device.set(Every=every)
    device.use("Evolve")
    live.play(64)
    assert beats(live) == list(range(0, 65, gap))


def test_a_loop_of_three_beats_changes_where_it_meets_the_bar(live, device):
    live.add_clip(live.add_track(), line([60, 62, 64, 67, 64, 62]))
    device.set(Every="Every Bar")
    device.use("Evolve")
    live.play(40)
    assert beats(live) == [0, 12, 24, 36]


def test_a_loop_of_three_beats_is_not_cut_on_the_way_back(live, device):
    live.song.clip_trigger_quantization = ONE_BAR
    live.add_clip(live.add_track(), line([60, 62, 64, 67, 64, 62]))
    device.set(Every="Every Bar")
    device.use("Evolve")
    live.play(13)
    device.press("Evolve")
    live.play(12)
    assert beats(live) == [0, 12, 24]


def test_left_alone_it_edits_nothing_and_ends_with_the_set_as_it_was(live, device, source):
    before = size(live)
    device.use("Evolve")
    edits, objects = live.api.edits, live.api.objects
    live.play(16 * 20, step=1)
    assert (live.api.edits, live.api.objects) == (edits, objects)
    assert all(a is not b for (_, a), (_, b) in pairwise(live.song.launches))
    assert len({clip for _, clip in live.song.launches[1:]}) == 8
    device.press("Evolve")
    live.play(16)
    assert (device.status, device.shows("Evolve")) == ("Evolve has ended.", "Evolve")
    assert (source.track.playing, beats(live)[-1] % 16, size(live)) == (source, 0, before)
    assert live.api.invalid_ids == []


def test_the_dials_steer_the_next_take_and_the_set_does_not_grow(live, device, source):
    device.use("Evolve")
    sizes = []
    for density in (100, -100, 100, -100):
        device.set(Density=density)
        live.play(16, step=0.5)
        assert (len(source.track.playing.notes) - len(source.notes)) * density > 0
        sizes.append(size(live))
    assert max(scenes for scenes, _ in sizes) <= 12
    assert max(clips[-1] for _, clips in sizes) <= 11


def test_the_last_of_several_moves_counts_and_next_comes_sooner(live, device, source):
    device.set(Every="Every 16 Bars")
    device.use("Evolve")
    for density in (-100, 50, 100):
        device.set(Density=density)
        live.play(1.5)
    device.trigger("Next")
    live.play(8)
    assert beats(live) == [0, 16]
    assert len(source.track.playing.notes) > len(source.notes)


def test_a_loop_that_was_launched_off_the_bar_gets_its_takes(live, device, source):
    source.track.started = 1
    device.use("Evolve")
    live.play(32, step=0.5)
    assert beats(live) == [0, 16, 32]


def test_a_dial_that_never_rests_still_gets_new_takes(live, device, source):
    device.use("Evolve")
    for n in range(96):
        device.set(Amount=30 + n % 50)
        live.play(0.5, step=0.5)
    assert beats(live) == [0, 16, 32, 48]


def test_an_edit_to_the_source_reaches_the_takes(live, device, source):
    device.use("Evolve")
    live.play(13)
    for note in source.notes:
        note["pitch"] += 12
    live.play(15)
    assert min(note.pitch for note in notes_of(source.track.playing)) > 36


def test_home_returns_at_the_end_of_the_loop_and_evolving_goes_on(live, device, source):
    device.set(Every="Every 8 Bars")
    device.use("Evolve")
    live.play(30)
    device.trigger("Home")
    live.play(48)
    assert [(beat, clip is source) for beat, clip in live.song.launches[1:]] == [
        (32, False),
        (48, True),
        (80, False),
    ]


@pytest.mark.parametrize(("beat", "heard"), [(28, 1), (33, 1), (38, 2)])
def test_keep_saves_what_was_just_heard(live, device, source, beat, heard):
    device.use("Evolve")
    live.play(beat - 5)
    take = live.song.launches[heard][1]
    notes = notes_of(take)
    device.trigger("Keep")
    device.set(Amount=90)
    live.play(32, step=0.5)
    device.press("Evolve")
    live.play(20, step=0.5)
    assert list(clips_on(source.track).values()) == [source, take]
    assert (take.name[-5:], take.launch_quantization, notes_of(take)) == (" kept", 0, notes)


def test_keep_still_means_what_was_heard_after_a_vary_elsewhere(live, device, source):
    device.use("Evolve")
    live.play(16)
    live.add_clip(live.add_track(), MELODY)
    device.vary()
    device.trigger("Keep")
    assert source.track.playing.name.endswith(" kept")


def test_with_no_daemon_the_same_take_plays_again(live, device, source, daemon, free_port):
    device.use("Evolve")
    live.play(13)
    live.reachable.add(free_port)
    device.set(Port=free_port, Amount=70)
    live.play(32, prompt=False)
    assert beats(live) == [0, 16]
    device.set(Port=daemon.port)
    device.wait_for_link()
    live.play(32)
    assert beats(live)[2] in (64, 80)


def test_it_ends_when_the_user_launches_another_clip(live, device, source):
    other = live.add_clip(source.track, MELODY, 1)
    live.select(source)
    device.use("Evolve")
    live.play(13)
    live.launch(other)
    live.play(32)
    assert (device.status, source.track.playing) == ("Evolve has ended.", other)
    assert list(clips_on(source.track).values()) == [source, other]


def test_a_take_that_was_opened_is_never_removed(live, device, source):
    device.use("Evolve")
    live.select(opened := clips_on(source.track)[4])
    assert "Stop Evolving" in device.use("Discard")
    device.set(Amount=70)
    live.play(16)
    live.song.is_playing = 0
    device.press("Evolve")
    live.play(1)
    assert set(clips_on(source.track).values()) == {source, opened, source.track.playing}
    assert ("It left" in device.status, live.song.is_playing) == (True, 0)


def test_a_scene_evolves_as_one_and_leaves_a_track_that_the_user_took_over(live, device):
    live.song.clip_trigger_quantization = ONE_BAR
    short = replace(DRUMS, notes=tuple(n for n in DRUMS.notes if n.start < 4), length=4)
    drums, bass, chords = (live.add_clip(live.add_track(), c) for c in (short, BASS, CHORDS))
    before = size(live)
    device.set(Evolves="Scene")
    device.use("Evolve")
    live.play(18, step=0.5)
    assert beats(live) == [0] * 3 + [16] * 3
    assert len({clip.track.playing_slot_index for clip in (drums, bass, chords)}) == 1
    drums.track.playing, counts = None, []
    for amount in (50, 60, 70):
        device.set(Amount=amount)
        live.play(16, step=0.5)
        counts.append(len(live.song.scenes))
    assert (drums.track.playing, beats(live)[-2:]) == (None, [64, 64])
    assert max(counts) <= before[0] + 10
    device.press("Evolve")
    live.play(20, step=0.5)
    assert (bass.track.playing, chords.track.playing, size(live)) == (bass, chords, before)


def test_it_says_what_it_needs(live, device):
    live.add_clip(live.add_track(), BASS, None)
    assert "Session View with Loop on" in device.use("Evolve")
    live.add_clip(live.add_track(), BASS)
    device.set(Method="Chimaera")
    assert "needs a second clip" in device.use("Evolve")
    assert (live.api.edits, live.song.launches, device.shows("Evolve")) == (0, [], "Evolve")


def test_a_scene_that_the_user_launched_stays_while_its_audio_plays(live, device):
    live.song.clip_trigger_quantization = ONE_BAR
    bass, vocal = (live.add_clip(live.add_track(), BASS) for _ in range(2))
    vocal.is_midi_clip = vocal.track.has_midi_input = 0
    device.set(Evolves="Scene")
    device.use("Evolve")
    live.song.scenes[2].fire()
    live.song.create_scene(-1).name = "Outro"
    live.play(5)
    device.press("Evolve")
    live.play(20, step=0.5)
    assert (bass.track.playing, vocal.track.playing_slot_index) == (bass, 2)
    assert len(clips_on(vocal.track)) == 2
