"""From the Vary button, through the real daemon, into slots."""

import json
import re

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.history.database import History
from phasewalk.music.clip import Note
from phasewalk.music.scales import MODES
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from tests.material import (
    BASS,
    CHORDS,
    DATA,
    DRUMS,
    EXAMPLES,
    FOLDERS,
    MELODY,
    line,
    long_line,
    loops,
    needs_data,
    ordered,
    some,
)
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import RackDevice


def takes_on(track, *sources):
    return [notes_of(clip) for clip in clips_on(track).values() if clip not in sources]


def engine_takes(clip, tempo=120, **options):
    """At the Set's tempo, from which the feel is guessed."""
    return api.vary(replace(clip, tempos=((0, tempo),)), kit="own", **options).takes


def expected(clip, tempo=120, **options):
    return [ordered(take.parts[0].clip.notes) for take in engine_takes(clip, tempo, **options)]


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
def test_vary_fills_four_slots_with_the_engines_notes(live, device, clip):
    track = live.add_track()
    source = live.add_clip(track, clip)
    device.set(Seed=7, Hold=1)
    status = device.vary()
    found = clip.name + f" in {api.vary(clip).key}" * (clip.name != "drums")
    assert status == (
        f"4 takes of {clip.name} ({found}) in Session scenes 3-6, seed 7. "
        "To copy any MPE, turn on Keep MPE."
    )
    assert takes_on(track, source) == expected(clip, seed=7)
    assert notes_of(source) == ordered(clip.notes)


@needs_data
@pytest.mark.parametrize("folder", FOLDERS)
def test_real_loops_get_the_notes_that_the_command_line_writes(live, device, folder, capsys):
    device.set(Seed=11, Hold=1)
    for path in loops(folder)[::8]:
        piece = api.read(path)
        (clip,) = piece.clips
        track = live.add_track()
        if clip.percussion:
            RackDevice(track, drums=True)
        source, live.song.tempo = live.add_clip(track, clip), clip.tempo
        assert device.vary().startswith("4 takes"), path
        # Or the next loop would be heard with it.
        track.mute = 1
        if clip.pedal:
            # Live does not show a device the pedal, so it varies the clip without one.
            plain = replace(clip, pedal=())
            assert takes_on(track, source) == expected(plain, tempo=clip.tempo, seed=11)
            continue
        assert main(["vary", str(path), "--seed", "11", "--set", "kit=own", "--json"]) == 0
        written = json.loads(capsys.readouterr().out)[0]["takes"]

        def in_file_ticks(notes, scale=piece.resolution):
            return sorted(
                (int(n.start * scale + 0.5), n.pitch, int(n.end * scale + 0.5), n.velocity)
                for n in notes
            )

        files = [in_file_ticks(api.read(take["path"]).clips[0].notes) for take in written]
        assert [in_file_ticks(notes) for notes in takes_on(track, source)] == files, path


def test_every_control_reaches_the_engine(live, device):
    track = live.add_track()
    source = live.add_clip(track, MELODY)
    source.has_envelopes = 1
    device.set(Method="Rotate", Amount=73.26, Takes=2, Seed=2**24 - 1, Hold=1)
    device.set(Role="Bass", Lock="Rhythm", Length="8 Bars")
    device.vary()
    options = {"method": "rotate", "amount": 0.733, "takes": 2, "seed": 2**24 - 1}
    options |= {"role": "bass", "lock": "rhythm", "bars": 8}
    assert [(clip.length, clip.envelope_beats) for clip in clips_on(track).values()][1:] == [
        (32, 32)
    ] * 2
    assert takes_on(track, source) == expected(MELODY, **options)


def test_a_5000_note_clip_crosses_whole(live, device):
    track, clip = live.add_track(), long_line(5000)
    source = live.add_clip(track, clip)
    device.set(Seed=3, Hold=1, Takes=1)
    device.vary()
    assert takes_on(track, source) == expected(clip, seed=3, takes=1)
    assert live.api.largest_write == 96


def test_chimaera_crosses_with_a_clip_from_another_track(live, device):
    track = live.add_track()
    second = live.add_clip(live.add_track(), BASS, scene=1)
    device.set(Method="Chimaera", Seed=5, Hold=1)
    assert "needs a second clip" in device.vary()
    device.press("Second Clip")
    assert device.shows("Partner") == "bass"
    source = live.add_clip(track, MELODY)
    device.vary()
    assert takes_on(track, source, second) == expected(
        MELODY, method="chimaera", partners=[BASS], seed=5
    )


def test_hold_keeps_the_seed_just_heard(live, device):
    track = live.add_track()
    source = live.add_clip(track, MELODY)
    device.vary()
    device.set(Hold=1, Tidy=0)
    assert f"seed {device.controls['Seed'].value}." in device.vary()
    takes = takes_on(track, source)
    assert takes[:4] == takes[4:]


def test_unchanged_notes_keep_every_field_and_their_expression(live, device):
    odd = [
        replace(
            n,
            start=n.start + 1e-5,
            velocity=n.velocity + 0.25,
            probability=1 / 3,
            velocity_deviation=-7.5,
        )
        for n in MELODY.notes
    ]
    strays = [Note(127, -1, 0.5), Note(0, 17, 1 / 3), Note(70, 2, 1, mute=True)]
    clip, track = replace(MELODY, notes=(*odd, *strays)), live.add_track()
    source = live.add_clip(track, clip)
    source.has_envelopes = 1
    source.expression = {
        note["note_id"]: (note["pitch"], note["start_time"]) for note in source.notes
    }
    device.set(Seed=2, Hold=1)
    device.vary()
    assert takes_on(track, source) == expected(clip, seed=2)
    for take, result in zip(
        list(clips_on(track).values())[1:], engine_takes(clip, seed=2), strict=True
    ):
        assert take.has_envelopes
        assert set(strays) <= set(notes_of(take))
        expressive = sum(note["note_id"] in take.expression for note in take.notes)
        assert expressive == sum(not origin.changed for origin in result.parts[0].origins)


@pytest.mark.parametrize("looping", [0, 1])
def test_an_arrangement_clip_goes_to_session_where_live_has_no_lanes(live, device, looping):
    live.api.version = (12, 1)
    notes = tuple(replace(note, start=note.start + 32) for note in BASS.notes)
    clip, track = replace(BASS, notes=notes, start=32), live.add_track()
    live.add_clip(track, clip, scene=None).looping = looping
    device.set(Seed=4, Hold=1)
    assert "in Session scenes 1-4, seed 4. Envelopes, note expression" in device.vary()
    assert takes_on(track) == expected(clip, seed=4)
    regions = {
        (c.looping, c.loop_start, c.loop_end, c.start_marker) for c in clips_on(track).values()
    }
    assert regions == {(looping, 32, 48, 32)}


def test_a_drum_rack_inside_a_rack_makes_the_clip_drums(live, device):
    track = live.add_track()
    RackDevice(RackDevice(track).chains[0], drums=True)
    live.add_clip(track, MELODY)
    assert "(drums)" in device.vary()


@pytest.mark.parametrize(("root", "steps"), [(0, "major"), (9, "minor")])
def test_the_scale_that_live_starts_with_decides_nothing(live, device, root, steps):
    clip, track = line([36, 36, 41, 43, 36, 36, 43, 41] * 2), live.add_track()
    live.song.root_note, live.song.scale_intervals = root, list(MODES[steps])
    source = live.add_clip(track, clip)
    device.set(Seed=1, Hold=1, Amount=100)
    device.vary()
    free, white = (
        expected(replace(clip, host_scale=scale), seed=1, amount=1)
        for scale in ((), MODES["major"])
    )
    assert free != white
    assert takes_on(track, source) == (white if root else free)


@pytest.mark.parametrize(
    ("mode", "root", "scale"), [(1, 2, (2, 4, 6, 7, 9, 11, 1)), (0, 2, ()), (1, 1, ())]
)
def test_lives_scale_counts_when_it_is_on_and_fits(live, device, mode, root, scale):
    clip, track = line([62, 69, 62, 62, 69, 74, 69, 62] * 2), live.add_track()
    live.song.scale_mode, live.song.root_note = mode, root
    source = live.add_clip(track, clip)
    device.set(Seed=1, Hold=1, Amount=100)
    device.vary()
    assert takes_on(track, source) == expected(replace(clip, host_scale=scale), seed=1, amount=1)
    assert expected(replace(clip, host_scale=(2, 4, 6, 7, 9, 11, 1)), seed=1, amount=1) != expected(
        clip, seed=1, amount=1
    )


@pytest.mark.parametrize(
    "options",
    [
        {"version": (11, 1), "missing_id": 0, "names_need_quotes": True},
        {"version": (12, 0), "missing_id": "id 0", "names_come_in_pieces": True},
        {"floats_on_the_wire": True, "tasks_reschedule_themselves": False},
        {"bare_when_empty": False, "cuts_long_answers": False, "values_come_late": True},
    ],
)
def test_works_whichever_way_max_behaves(open_live, amxd, daemon, options):
    live = open_live(**options)
    device = live.load(amxd, track := live.add_track(), Port=daemon.port, Seed=9, Hold=1)
    device.wait_for_link()
    assert device.vary().startswith("No clip")
    name = "夜 🎹 keys, 2; $1"
    source = live.add_clip(track, replace(CHORDS, name=name))
    device.vary()
    assert takes_on(track, source) == expected(CHORDS, seed=9)
    take = engine_takes(CHORDS, seed=9)[0]
    idea = re.sub(r"(?<=\d)-(?=\d)", " to ", take.idea)
    assert clips_on(track)[2].name.startswith(f"{name} ~ {take.method} 9-1: {idea} #")
    assert device.use("Discard").startswith(f"Removed 4 takes of {name}, seed 9.")
    assert live.console == []


def test_two_devices_work_at_once(live, amxd, device):
    twin = live.load(amxd, **device.saved())
    twin.wait_for_link()
    twin.press("Window")
    tracks, sources = [live.add_track(), live.add_track()], []
    for each, track, clip in zip((device, twin), tracks, (MELODY, DRUMS), strict=True):
        # In scenes of their own, so that neither hears the other.
        sources.append(live.add_clip(track, clip, len(sources)))
        each.set(Seed=6, Hold=1)
        each.press("Vary")
    device.wait()
    twin.wait()
    assert takes_on(tracks[0], *sources) == expected(MELODY, seed=6)
    assert takes_on(tracks[1], *sources) == expected(DRUMS, seed=6)


def test_track_style_learns_from_the_users_other_clips_and_not_from_takes(live, device):
    track, sibling = live.add_track(), long_line(48)
    source = live.add_clip(track, MELODY)
    device.set(**{"Method": "Improvise", "Track Style": 1})
    device.set(Seed=7, Hold=1, Takes=1, Tidy=0)
    assert "needs other clips" in device.vary()
    other = live.add_clip(track, sibling, scene=1)
    live.add_clip(track, replace(BASS, notes=()), scene=2)
    live.add_clip(track, MELODY, scene=3)
    for _ in range(2):
        live.select(source)
        assert "1 take of" in device.vary()
    wanted = expected(MELODY, method="improvise", partners=[sibling], seed=7, takes=1)
    assert takes_on(track, source, other)[2:] == wanted * 2
    assert wanted != expected(MELODY, method="improvise", seed=7, takes=1)


def test_only_the_selected_end_of_a_drum_loop_changes(live, device):
    track = live.add_track()
    source = live.add_clip(track, DRUMS)
    source.selected = {note["note_id"] for note in source.notes if note["start_time"] >= 12}
    device.set(**{"Selection Only": 1, "Amount": 80})
    live.skip(0.5)
    assert device.shows("Clip") == "Selected notes of drums"
    assert device.vary().startswith("4 takes")
    for notes in some(takes_on(track, source)):
        assert notes != ordered(DRUMS.notes)
        assert [n for n in notes if n.start < 12] == [
            n for n in ordered(DRUMS.notes) if n.start < 12
        ]


def test_triplets_extreme_pitches_and_touching_notes_survive(live, device):
    notes = [
        Note(pitch, n / 3, 1 / 3) for n, pitch in enumerate([127, 127, 125, 124, 122, 127] * 2)
    ]
    track = live.add_track()
    source = live.add_clip(track, replace(line([60] * 8), notes=(*notes, Note(0, -1, 1 / 3))))
    live.song.removes_one_note_only = True
    assert device.vary().startswith("4 takes")
    for take in some(takes_on(track, source)):
        assert take[0] == Note(0, -1, 1 / 3)
        assert [3 * note.start for note in take] == pytest.approx(
            [round(3 * n.start) for n in take]
        )


def test_a_take_of_a_clip_from_elsewhere_lands_on_the_devices_track(live, device, daemon):
    clip = replace(
        line([60, 62, 64, 67, 69, 67], name="file"),
        metres=(replace(MELODY.metres[0], numerator=3),),
    )
    with Client(daemon.port) as client, History(daemon.home) as history:
        result = client.vary(Job((clip,), (0,), (), {"seed": 1}))
        token = device.evaluate("link.token")
        for _ in range(3):
            client.send("deliver", job=9, id=history.entries(1)[0].id, take=2, clip=0, device=token)
            live.run_until(lambda: device.status.startswith("1 take"))
            live.tick(0.05)
    (take,) = clips_on(device.track).values()
    assert notes_of(take) == ordered(result.takes[1].parts[0].clip.notes)
    assert (take.length, take.signature_numerator, take.name.split()[3]) == (3, 3, "1-2:")


def test_a_selection_too_long_for_one_message_is_read(live, device):
    track, clip = live.add_track(), long_line(400)
    source = live.add_clip(track, clip)
    source.selected = {note["note_id"] for note in source.notes if note["start_time"] >= 20}
    device.set(**{"Selection Only": 1, "Takes": 1})
    device.vary()
    (take,) = takes_on(track, source)
    assert take[:80] == list(clip.notes[:80])
    assert take[80:] != list(clip.notes[80:])


@needs_data
def test_the_first_releases_device_still_gets_takes(open_live, daemon):
    live = open_live(bare_when_empty=False)
    amxd = (DATA / "release-0.1.0" / "Phasewalk.amxd").read_bytes()
    device = live.load(amxd, track := live.add_track(), Port=daemon.port, Seed=3, Hold=1)
    device.wait_for_link()
    source = live.add_clip(track, MELODY)
    device.vary()
    assert takes_on(track, source) == expected(MELODY, seed=3)


def test_two_notes_of_one_tick_on_one_key_keep_their_lengths(device):
    row = {"pitch": 60, "start": 3840, "duration": 1, "velocity": 90, "parent": 0, "origin": -1}
    notes = device.evaluate(f"realise({json.dumps({'rows': [row, row]})}, [])")
    assert [note["duration"] for note in notes] == pytest.approx([1 / 3840] * 2)
