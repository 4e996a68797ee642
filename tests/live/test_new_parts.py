"""Vary on an empty clip or slot. No test names a note of the new part."""

import pytest
from msgspec.structs import replace

from phasewalk.history.export import replayed
from phasewalk.music.clip import Clip
from phasewalk.osc.client import Client
from phasewalk.store.presets import save_tuned
from tests.live.test_parts import add, last_job
from tests.material import CHORDS, DRUMS, MELODY, ordered, some
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import RackDevice, add_effect

EMPTY = Clip((), 4)


@pytest.fixture(params=["clip", "slot"])
def blank(request, live):
    """Selects an empty clip of one bar, or an empty slot, on a new track."""

    def select(name, scene=0):
        track = live.add_track(name)
        if request.param == "clip":
            live.add_clip(track, EMPTY, scene)
        live.select_slot(track, scene)
        return track

    return select


def takes_of(track):
    return [clip for clip in clips_on(track).values() if " ~ add " in clip.name]


def test_a_part_is_written_for_the_scene(live, device, daemon, blank):
    keys, _ = add(live, "Keys", CHORDS), add(live, "Other scene", MELODY, 1)
    track = blank("Sub")
    before = track.clip_slots[0].clip
    status = device.vary()
    assert status.startswith("4 takes of Sub")
    assert "(bass in " in status
    assert "The Feel menu" in status
    assert status.endswith("Heard with Keys.")
    assert "--" not in status
    assert track.clip_slots[0].clip is before
    assert not (before and before.notes)
    assert notes_of(keys) == ordered(CHORDS.notes)
    assert min(set(clips_on(track)) - {0}) > 1
    assert {(take.length, take.looping) for take in takes_of(track)} == {(CHORDS.length, 1)}
    entry, job = last_job(daemon)
    made = [ordered(take.parts[0].clip.notes) for take in replayed(job, None).takes]
    for take, notes in some(zip(takes_of(track), made, strict=True)):
        assert [(n.pitch, n.start) for n in notes_of(take)] == [(n.pitch, n.start) for n in notes]
    assert entry.method == "add"


def test_takes_can_be_played_kept_varied_and_discarded(live, device, daemon, blank):
    add(live, "Keys", CHORDS)
    track = blank("Bass")
    other = live.add_clip(track, replace(MELODY, name=""), 1)
    live.select_slot(track, 0)
    own = clips_on(track)
    device.vary()
    first = takes_of(track)[0]
    assert " ~ add " in device.use("Next")
    assert track.playing is first
    assert device.use("Keep").startswith("Kept")
    assert device.use("Discard").startswith("Removed 3 takes")
    assert set(clips_on(track).values()) == {*own.values(), first} >= {other}
    live.select(first)
    assert "Heard with Keys." in device.vary()
    assert last_job(daemon)[0].method == "auto"


def test_drums_go_on_the_racks_pads(live, device, blank):
    add(live, "Keys", CHORDS)
    pads = {60: "Kick 909", 61: "Snare", 90: "Closed Hat", 36: "Vocal"}
    RackDevice(track := blank("Rack"), drums=True, pads=pads)
    assert "(drums)" in device.vary()
    played = {note.pitch for take in takes_of(track) for note in notes_of(take)}
    assert {60} < played <= {60, 61, 90}


def test_drums_with_no_named_pad_say_where_they_went(live, device, blank):
    add_effect(blank("Beat"), "InstrumentImpulse")
    assert "General MIDI" in device.vary()


def test_the_panel_steers_the_part(live, device, daemon, blank):
    add(live, "Keys", CHORDS)
    track = blank("3-MIDI")
    device.set(Role="Melody", Feel="Hip-Hop", Where="Last Bar", Takes=2)
    # These have no meaning for a new part, and must not stop it.
    device.set(Method="Chimaera", Lock="Rhythm", **{"Selection Only": 1})
    status = device.vary()
    assert "(melody in " in status
    assert "Feel" not in status
    assert last_job(daemon)[1].values["feel"] == "hip-hop"
    assert min(n.start for take in takes_of(track) for n in notes_of(take)) > CHORDS.length - 4.5
    device.set(Length="8 Bars", Where="All Bars")
    device.vary()
    assert takes_of(track)[-1].length == 32


def test_applied_values_hold_unless_the_panel_sets_them(live, device, daemon, home, blank):
    save_tuned(home, {"feel": "rock", "chords": "Dm G C C", "add": "drums"})
    blank("Bass")
    assert "(bass in " in device.vary()
    assert last_job(daemon)[1].values["feel"] == "rock"
    add(live, "Lead", MELODY)
    assert device.vary().startswith("4 takes of melody")


def test_the_scenes_tempo_and_the_sets_scale_are_sent(live, device, daemon, blank):
    add(live, "Kit", DRUMS)
    blank("Bass")
    vars(live.song.scenes[0]).update(tempo=174.0, tempo_enabled=1)
    live.song.root_note = 4
    assert " in E major)" in device.vary() or " in C# minor)" in device.status
    job = last_job(daemon)[1]
    assert {round(clip.tempos[0][1]) for clip in (*job.clips, *job.band)} == {174}


def test_a_part_with_no_band_says_so(live, device, blank):
    add(live, "Keys", CHORDS).track.mute = 1
    track = blank("Pad")
    assert "No other MIDI clip was heard." in device.vary()
    assert {take.length for take in takes_of(track)} == {4 if track.clip_slots[0].clip else 16}


def test_a_name_keeps_its_chords(device):
    name = device.evaluate("ideaInName('house, stabs, on F#m | D/A')")
    assert name == "on F\u266fm | D/A: house, stabs"
    assert device.evaluate(f"TAKE_NAME.test('Pad ~ add 1-1: {name} #abcd')")


def test_an_empty_clip_in_the_arrangement_gets_lanes(live, device):
    add(live, "Keys", CHORDS, None)
    source = add(live, "Bass", Clip((), CHORDS.length), None)
    assert "in take lanes" in device.vary()
    assert "Heard with Keys." in device.status
    takes = [clip for lane in source.track.take_lanes for clip in lane.arrangement_clips]
    assert [(c.start_time, c.end_time, bool(c.notes)) for c in takes] == [(0, 16, True)] * 4
    assert source.track.arrangement_clips == [source]
    assert not source.notes


@pytest.mark.parametrize("looping", [0, 1])
@pytest.mark.parametrize(("own", "length"), [(4, 16), (32, 32)])
def test_a_clip_keeps_its_start_and_its_envelopes(live, device, own, length, looping):
    add(live, "Keys", CHORDS)
    source = add(live, "Bass", Clip((), own, 8))
    source.has_envelopes, source.looping = 1, looping
    assert device.vary().startswith("4 takes")
    for take in some(takes_of(source.track)):
        assert (take.loop_start, take.length, take.has_envelopes) == (8, length, 1)
        assert take.notes
        assert all(8 <= note.start < 8 + length for note in notes_of(take))


def test_a_slot_has_its_scenes_name_and_metre(live, device):
    scene = live.song.scenes[0]
    vars(scene).update(time_signature_numerator=3, time_signature_denominator=4)
    scene.name, scene.time_signature_enabled = "Verse", 1
    live.select_slot(track := live.add_track("Bass"), 0)
    live.skip(0.5)
    assert device.shows("Clip") == "New part: Bass for Verse"
    device.vary()
    assert {(take.signature_numerator, take.length) for take in takes_of(track)} == {(3, 12)}


@pytest.mark.parametrize(
    ("target", "change", "words"),
    [
        ("view", {"focused_document_view": "Arranger"}, "No clip is selected"),
        ("track", {"has_midi_input": 0}, "No clip is selected"),
        ("track", {"is_foldable": 1}, "No clip is selected"),
        ("track", {"is_frozen": 1}, "frozen"),
    ],
)
def test_other_slots_are_refused(live, device, target, change, words):
    live.select_slot(track := live.add_track(), 0)
    vars({"view": live.api.app.view, "track": track}[target]).update(change)
    assert words in device.vary()
    assert live.api.edits == 0


def test_what_the_user_does_meanwhile_is_left_alone(live, device):
    live.select_slot(track := live.add_track("Bass"), 0)
    device.press("Vary")
    own = live.add_clip(track, MELODY)
    assert device.wait().startswith("4 takes")
    assert (track.clip_slots[0].clip, notes_of(own)) == (own, ordered(MELODY.notes))
    live.select_slot(track, 1)
    device.press("Vary")
    live.song.delete_track(live.song.tracks.index(track))
    assert "track was deleted" in device.wait()


def test_a_take_from_the_monitor_goes_to_its_track(live, device, daemon, blank):
    add(live, "Keys", CHORDS)
    track = blank("Bass")
    device.vary()
    device.use("Discard")
    entry, _ = last_job(daemon)
    with Client(daemon.port) as client:
        client.send("deliver", job=1, id=entry.id, take=2, clip=0, device=entry.token)
        live.run_until(lambda: device.status.startswith("1 take"))
    assert [bool(take.notes) for take in takes_of(track)] == [True]


def test_evolve_needs_notes(live, device):
    add(live, "Bass", EMPTY)
    assert "press Vary to write some" in device.use("Evolve")


def test_vary_scene_leaves_an_empty_clip_empty_beside_parts(live, device):
    add(live, "Keys", CHORDS)
    source = add(live, "Bass", EMPTY)
    assert "To write a part for Bass, select its empty clip" in device.use("Vary Scene")
    assert [clip.notes for clip in clips_on(source.track).values()] == [[]] * 5


def test_vary_scene_writes_a_scene_of_empty_clips(live, device):
    sources = [add(live, name, Clip((), 16)) for name in ("Drums", "Bass", "Keys", "Pad", "MIDI")]
    dummy = add(live, "Filter", EMPTY)
    dummy.has_envelopes = 1
    assert "no MIDI clip that sounds" in device.use("Arrange")
    assert device.use("Vary Scene").startswith("4 takes of Scene 1 (5 parts in ")
    for source in sources:
        assert [bool(c.notes) for c in clips_on(source.track).values()] == [False] + [True] * 4
    assert not any(clip.notes for clip in clips_on(dummy.track).values())
    assert device.use("Discard").startswith("Removed 4 scenes")
