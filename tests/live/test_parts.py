"""What the daemon is told of each part: its name, instrument and tuning, and whether it loops."""

import pytest
from msgspec.structs import replace

from phasewalk.history.database import History
from phasewalk.music.clip import Clip, Note
from tests.live.test_round_trip import takes_on
from tests.material import BASS, CHORDS, DRUMS, MELODY, line
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import (
    CLASSIC,
    ONE_SHOT,
    SLICING,
    RackDevice,
    SimplerDevice,
    TuningSystem,
    add_effect,
)

IMPACT = Clip((Note(60, 0, 1),), 4, name="impact")
#: Long notes on two keys, which only a name can show to be drums.
THUMPS = line([48, 48, 48, 50] * 4, 1)
NINETEEN = [1200 * step / 19 for step in range(19)]


def add(live, track, clip, scene=0):
    return live.add_clip(live.add_track(track), clip, scene)


def last_job(daemon):
    """Its entry in the history, and the job as the daemon got it."""
    with History(daemon.home) as history:
        (entry,) = history.entries(1)
        return entry, history.music(entry.id)[0]


@pytest.mark.parametrize(("scene", "looping", "once"), [(0, 0, 1), (0, 1, 0), (None, 0, 0)])
def test_only_a_session_clip_with_loop_off_plays_once(live, device, daemon, scene, looping, once):
    add(live, "Lead", MELODY, scene).looping = looping
    assert device.vary().startswith("4 takes")
    assert last_job(daemon)[1].clips[0].once == once


@pytest.mark.parametrize("has_envelopes", [0, 1])
def test_a_one_shot_sounds_once_in_a_section(live, device, has_envelopes):
    add(live, "Lead", MELODY), add(live, "Bass", BASS)
    source = add(live, "FX", IMPACT)
    source.looping, source.has_envelopes = 0, has_envelopes
    device.set(Seed=1, Hold=1)
    device.use("Arrange")
    _, *sections = clips_on(source.track).values()
    assert {(tuple(notes_of(clip)), clip.looping) for clip in sections} == {(IMPACT.notes, 0)}
    assert not has_envelopes or {clip.envelope_beats for clip in sections} == {IMPACT.length}


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("mode", [CLASSIC, ONE_SHOT, SLICING, "Impulse"])
def test_slices_and_impulse_are_drums_with_unknown_pads(live, device, daemon, mode, depth):
    holder = add(live, "Sampler", MELODY).track
    for _ in range(depth):
        holder = RackDevice(holder).chains[0]
    add_effect(holder, "InstrumentImpulse") if mode == "Impulse" else SimplerDevice(holder, mode)
    status, (clip,) = device.vary(), last_job(daemon)[1].clips
    is_drums = mode in (SLICING, "Impulse")
    assert (clip.percussion, "(drums)" in status, clip.pads) == (is_drums, is_drums, ())


def test_a_drum_rack_beside_slices_still_names_its_pads(live, device, daemon):
    chain = RackDevice(add(live, "Kit", DRUMS).track).chains[0]
    SimplerDevice(chain, SLICING), RackDevice(chain, drums=True, pads={36: "Kick"})
    device.vary()
    assert last_job(daemon)[1].clips[0].pads == ((36, "kick"),)


def test_the_band_names_the_pads_that_it_plays(live, device, daemon):
    pads = {36: "Snare", 38: "Kick", 41: "Tom"}
    RackDevice(add(live, "Kit", DRUMS).track, drums=True, pads=pads)
    SimplerDevice(add(live, "Break", MELODY).track, SLICING)
    add(live, "Bass", BASS)
    device.vary()
    band = last_job(daemon)[1].band
    assert [(c.percussion, c.pads) for c in band] == [(1, ((36, "snare"), (38, "kick"))), (1, ())]


@pytest.mark.parametrize("form", ["dictionary", "in pieces", "list"])
def test_pitched_parts_follow_the_sets_tuning(live, device, daemon, form):
    tuning = TuningSystem(live.song, NINETEEN)
    tuning.note_tunings = NINETEEN if form == "list" else tuning.note_tunings
    live.quirks.names_come_in_pieces = form == "in pieces"
    RackDevice(add(live, "Kit", DRUMS).track, drums=True)
    bass, source = add(live, "Bass", BASS), add(live, "Lead", MELODY)
    assert "Lead: in a tuning of 19 steps" in device.vary()
    job, cents = last_job(daemon)[1], tuple(round(6000 + n * 1200 / 19) for n in range(-60, 68))
    assert [clip.tuning for clip in (*job.clips, *job.band)] == [cents, (), cents]
    steps = {note.pitch % 19 for note in notes_of(bass) + notes_of(source)}
    assert {note.pitch % 19 for notes in takes_on(source.track, source) for note in notes} <= steps


@pytest.mark.parametrize("button", ["Vary", "Vary Scene"])
@pytest.mark.parametrize(
    "answer",
    [{"note_tunings": text} for text in ("", "dictionary u1", '{"a": [0, null]}', '{"a": []}')]
    + [{"pseudo_octave_in_cents": 0}],
)
def test_a_tuning_that_cannot_be_read_is_named_and_not_sent(live, device, daemon, answer, button):
    vars(TuningSystem(live.song, NINETEEN)).update(answer)
    add(live, "Lead", MELODY)
    assert "Live's tuning could not be read" in device.use(button)
    assert last_job(daemon)[1].clips[0].tuning == ()


def test_an_older_live_is_not_asked_for_its_tuning(live, device, daemon):
    live.api.version = (12, 0)
    TuningSystem(live.song, NINETEEN)
    add(live, "Lead", MELODY)
    assert "tuning" not in device.vary()
    assert last_job(daemon)[1].clips[0].tuning == ()


@pytest.mark.parametrize(
    ("track", "clip", "name", "listed"),
    [
        ("Kick", "Verse 2", "Kick", "Verse 2: Kick"),
        ("Kick", "", "Kick", "Kick"),
        ("Kick", "Bass drop", "Kick", "Bass drop: Kick"),
        ("3-MIDI", "Kick", "Kick", "Kick"),
        ("3-Simpler", "Kick", "3-Simpler (Kick)", "3-Simpler (Kick)"),
        ("3-Kick 909", "Verse 2", "3-Kick 909 (Verse 2)", "3-Kick 909 (Verse 2)"),
        ("MIDI", "Kick ~ walk 1-2: new melody kept", "Kick", "Kick ~ walk 1-2: new melody kept"),
    ],
)
def test_a_part_is_known_by_its_track(live, device, daemon, track, clip, name, listed):
    add(live, track, replace(THUMPS, name=clip))
    assert f" of {clip or track} (drums) in " in device.vary()
    entry, job = last_job(daemon)
    assert (job.clips[0].name, entry.source) == (name, listed)


def test_a_scenes_job_is_listed_with_its_tracks(live, device, daemon):
    add(live, "Keys", replace(CHORDS, name="Verse")), add(live, "808", replace(BASS, name="Verse"))
    live.song.scenes[0].name = "Verse"
    device.use("Vary Scene")
    assert last_job(daemon)[0].source == "Verse: Keys, 808"


@pytest.mark.parametrize("button", ["Vary Scene", "Arrange"])
def test_a_scene_of_drums_has_no_key(live, device, button):
    add(live, "Kit", DRUMS)
    assert "Scene 1 (1 part) in " in device.use(button)


@pytest.mark.parametrize("button", ["Vary", "Evolve"])
def test_the_status_line_tells_of_a_layer_that_stays(live, device, button):
    add(live, "Lead layer", MELODY), add(live, "Lead", MELODY)
    status = device.use(button)
    assert "Lead: doubled by Lead layer" in status.partition("MPE")[0]


def test_arrange_ignores_the_controls_that_are_for_takes(live, device, daemon):
    add(live, "Bass", BASS)
    device.set(Seed=3, Hold=1)
    device.use("Arrange")
    first, plain = last_job(daemon)
    device.set(Method="Chimaera", Takes=2, Length="8 Bars", Pads="Hats", Where=1, Role="Melody")
    live.select_slot(live.song.tracks[-1], 0)
    device.use("Arrange")
    second, job = last_job(daemon)
    assert second.id != first.id
    assert (job.values, job.partners) == (plain.values, ())
