"""More Like This, and what Keep and Discard tell the daemon."""

import pytest

from phasewalk.history.database import History
from phasewalk.store.taste import Taste, load_taste, save_taste
from phasewalk.variation.recipe import decode_recipe
from tests.live.test_choosing import reopened
from tests.live.test_new_parts import EMPTY
from tests.live.test_parts import add, last_job
from tests.live.test_places import in_lanes
from tests.live.test_scene_takes import named
from tests.live.test_tidy import RIFF
from tests.material import BASS, CHORDS, MELODY, ordered
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import ONE_BAR

LIKE = "More Like This"


def places(notes):
    return {(note.pitch, round(note.start, 2)) for note in notes}


def last_takes(daemon):
    with History(daemon.home) as history:
        return history.music(history.entries(1)[0].id)[1].takes


def assert_liked(daemon, sources, takes):
    """The last request varied these clips, and had those as its one partner."""
    _, job = last_job(daemon)
    (partner,) = job.partners
    assert job.values["like"] in (True, "yes")
    assert "method" not in job.values
    assert [places(job.clips[n].notes) for n in job.varied] == list(map(places, sources))
    assert [places(clip.notes) for clip in partner] == [places(notes_of(t)) for t in takes]


def test_the_chosen_take_is_sent_with_its_edits_and_is_not_replaced(live, device, daemon):
    add(live, "Keys", CHORDS)
    source = add(live, "Lead", MELODY)
    device.set(Takes=2, Length="8 Bars", Method="Walk", Seed=3, Hold=1)
    device.vary()
    assert "Click a take" in device.use(LIKE)
    device.click(2)
    liked = source.track.playing
    device.set(Length="Same", Method="Chimaera", Hold=0)
    for _ in range(2):
        assert device.use(LIKE).startswith("2 takes of melody like 3-2 ")
        assert "Heard with Keys" in device.status
        assert_liked(daemon, [MELODY.notes], [liked])
        new = [clip for clip in clips_on(source.track).values() if clip not in (source, liked)]
        assert list(map(notes_of, new)) == [
            ordered(take.parts[0].clip.notes) for take in last_takes(daemon)
        ]
        assert {clip.length for clip in new} == {32}
        liked.notes[0]["pitch"] -= 12
    live.launch(source)
    device.set(Method="Auto")
    device.vary()
    assert liked in clips_on(source.track).values()


@pytest.mark.parametrize("scene", [0, None])
def test_in_a_reopened_set_the_source_is_found_by_its_name(live, amxd, device, daemon, scene):
    source = add(live, "Bass", BASS, scene)
    device.set(Takes=1)
    device.vary()
    take = in_lanes(source.track)[0] if scene is None else clips_on(source.track)[2]
    device = reopened(live, amxd)
    live.select(take)
    assert device.use(LIKE).startswith("1 take of bass like")
    assert_liked(daemon, [BASS.notes], [take])
    source.name = "other"
    assert "source, bass, is gone or renamed" in device.use(LIKE)


@pytest.mark.parametrize("case", ["clip", "slot", "reopened", "filled"])
def test_an_added_part_is_sent_with_its_empty_clip_and_band(live, amxd, device, daemon, case):
    add(live, "Keys", CHORDS)
    track = live.add_track("Sub")
    if case in ("clip", "filled"):
        live.add_clip(track, EMPTY)
    live.select_slot(track, 0)
    device.set(Takes=1)
    device.vary()
    take = [*clips_on(track).values()][-1]
    if case == "filled":
        take.canonical_parent.duplicate_clip_to(track.clip_slots[0])
    device = reopened(live, amxd) if case == "reopened" else device
    live.select(take)
    for _ in range(2):
        assert "Heard with Keys" in device.use(LIKE)
        assert_liked(daemon, [()], [take])
        take = [*clips_on(track).values()][-1]
        assert take.length == CHORDS.length
        live.select(take)


def test_a_scenes_clips_are_one_partner(live, amxd, device, daemon):
    tracks = [add(live, clip.name, clip).track for clip in (MELODY, BASS)]
    live.song.scenes[0].name = "Verse"
    device.set(Takes=2)
    device.use("Vary Scene")
    device.click(2)
    name, liked = named(live)[3], [track.playing for track in tracks]
    for _ in range(2):
        assert device.use(LIKE).startswith("2 takes of Verse like")
        assert_liked(daemon, [MELODY.notes, BASS.notes], liked)
        assert name in named(live).values()
        device = reopened(live, amxd)
        live.select(liked[0])


@pytest.fixture
def verdicts(daemon, monkeypatch):
    """Each that the daemon is given."""
    given = []
    monkeypatch.setattr(
        "phasewalk.daemon.server.record_verdict",
        lambda _, moves, is_kept: given.append((is_kept, moves)),
    )
    return given


@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
def test_keep_and_discard_are_verdicts_and_replacing_is_none(
    live, device, daemon, verdicts, button
):
    track = add(live, "Bass", BASS).track
    device.set(Takes=3)
    device.use(button)
    device.use(button)
    first, second, _ = (decode_recipe(take.recipe).moves for take in last_takes(daemon))
    [*clips_on(track).values()][-1].notes.pop()
    device.click(2)
    for each in ("Keep", "Keep", "Discard"):
        device.use(each)
    live.skip(2.5)
    assert verdicts == [(True, second), (False, first)]


@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
def test_a_take_that_is_made_and_kept_twice_counts_once(live, device, daemon, verdicts, button):
    source = add(live, "Bass", BASS)
    device.set(Takes=2, Seed=3, Hold=1)
    for take in (1, 1, 2):
        live.select(source)
        device.use(button)
        device.click(take)
        device.use("Keep")
    live.skip(2.5)
    assert verdicts == [(True, decode_recipe(take.recipe).moves) for take in last_takes(daemon)]


def test_evolve_gives_a_verdict_only_on_keep_and_the_daemon_learns_it(live, device, daemon):
    add(live, "Bass", RIFF)
    live.song.clip_trigger_quantization = ONE_BAR
    device.set(Every="Every Bar")
    save_taste(daemon.home, Taste())
    try:
        device.use("Evolve")
        live.play(11)
        for button in ("Keep", "Evolve"):
            device.use(button)
        live.play(9)
        assert "has ended" in device.status
        live.skip(2.5)
        counts = load_taste(daemon.home).moves.values()
    finally:
        save_taste(daemon.home, Taste(is_on=False))
    assert {(count.kept, count.discarded) for count in counts} == {(1, 0)}
