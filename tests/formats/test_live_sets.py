import csv
import gzip
import json
from pathlib import Path

import pytest

from phasewalk import api
from phasewalk.cli import listings, takes
from phasewalk.cli.main import main
from phasewalk.formats import live_sets
from phasewalk.formats.sources import expand
from tests.material import DATA, needs_data, ordered


def nested(path, inside):
    for tag in reversed(path.split("/")):
        inside = f"<{tag}>{inside}</{tag}>"
    return inside


def clip(name, pitches):
    keys = "".join(
        f'<KeyTrack><Notes><MidiNoteEvent Time="{4 + n / 2}" Duration="0.5" Velocity="90"/></Notes>'
        f'<MidiKey Value="{pitch}"/></KeyTrack>'
        for n, pitch in enumerate(pitches)
    )
    return (
        '<MidiClip><Loop><LoopStart Value="4"/><LoopEnd Value="8"/><LoopOn Value="true"/></Loop>'
        f'<Name Value="{name}"/>{nested("Notes/KeyTracks", keys)}<IsInKey Value="true"/>'
        '<ScaleInformation><Root Value="9"/><Name Value="1"/></ScaleInformation></MidiClip>'
    )


VIEWS = ("session", "arrangement")
TUNE = [60, 62, 64, 67, 69, 67, 64, 62]
SLOT = "ClipSlotList/ClipSlot/ClipSlot/Value"
CLIPS = (
    nested(SLOT, clip("Tüne", TUNE))
    + nested(SLOT, clip("Empty", []))
    + nested("ClipTimeable/ArrangerAutomation/Events", clip("Low", [p - 24 for p in TUNE]))
)
TRACK = nested("DeviceChain/MainSequencer", CLIPS) + nested("TakeLanes", clip("Lane", TUNE))
SET = nested(
    "Ableton/LiveSet",
    nested("Tracks/MidiTrack", TRACK)
    + nested("MainTrack/DeviceChain/Mixer/Tempo", '<Manual Value="96"/>')
    + nested("GroovePool", clip("Groove", TUNE)),
)


def saved(text=SET, name="song.als"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(gzip.compress(text.encode("utf-8")))
    return Path(name)


def test_only_clips_that_play_are_listed(capsys):
    assert listings.clips([saved()], as_json=True) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(row["clip"], row["name"], row["notes"], row["view"]) for row in rows] == [
        (1, "Tüne", 8, "session"),
        (2, "Empty", 0, "session"),
        (3, "Low", 8, "arrangement"),
    ]
    (first,) = api.read("song.als", clip=1).clips
    assert (first.start, first.length, first.loops, first.tempos) == (4, 4, True, ((0, 96),))
    assert first.host_scale == (0, 2, 4, 5, 7, 9, 11)


@pytest.mark.parametrize(
    ("root", "name", "notes"), [("0", "0", 0), ("0", "Major", 0), ("0", "1", 7), ("7", "0", 7)]
)
def test_the_scale_that_live_starts_with_is_no_scale(root, name, notes):
    scale = f'<Root Value="{root}"/><Name Value="{name}"/>'
    path = saved(SET.replace('<Root Value="9"/><Name Value="1"/>', scale))
    assert len(api.read(path, clip=1).clips[0].host_scale) == notes


def test_each_clip_is_varied_alone_and_rebuilds(capsys):
    assert takes.vary([saved()], options=takes.Options(takes="1", seed="1", as_json=True)) == 0
    (record,) = json.loads(capsys.readouterr().out)
    assert len(record["takes"]) == 2
    assert any("Empty" in remark for remark in record["remarks"])
    path = record["takes"][1]["path"]
    again = api.save("song.als", api.rebuild("song.als", path).takes[0], "again")
    assert ordered(api.read(again).clips[0].notes) == ordered(api.read(path).clips[0].notes)


def test_a_folder_leaves_out_backups_and_other_xml():
    saved(name="Backup/old.als")
    Path("settings.xml").write_text("<settings/>", encoding="utf-8")
    assert [saved()] == expand(".")


@pytest.mark.parametrize(
    ("text", "limit", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><Ableton>&b;</Ableton>', None, "entities"),
        ("<html/>", None, "not a Live Set"),
        (SET[:-30], None, "damaged"),
        (SET.replace('Time="4.0"', 'Time="nan"'), None, "damaged"),
        (SET, "MAX_UNPACKED", "unpacks to over"),
        (SET, "MAX_SET_NOTES", "notes"),
    ],
    ids=["entities", "other", "cut", "nan", "size", "notes"],
)
def test_refusals(text, limit, cause, monkeypatch):
    if limit:
        monkeypatch.setattr(live_sets, limit, 10)
    with pytest.raises(api.PhasewalkError, match=cause):
        api.read_all(saved(text))


@needs_data
def test_real_sets_have_the_expected_clips():
    with (DATA / "als" / "clips.tsv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file, delimiter="\t") if r["where"] in VIEWS]
    paths = sorted((DATA / "als").glob("*.als"))
    assert (len(paths), len(rows)) == (11, 109)
    for path in paths:
        assert [
            (piece.view, len(c.notes), sum(n.mute for n in c.notes), c.start)
            for piece in api.read_all(path)
            for c in piece.clips
        ] == [
            (row["where"], int(row["notes"]), int(row["disabled"]), float(row["loop_start"]))
            for row in rows
            if row["file"] == path.name
        ], path


def track(name, pitches, mixer="", devices=""):
    chain = nested("MainSequencer", nested(SLOT, clip(name, pitches))) + nested("Mixer", mixer)
    chain += nested("DeviceChain/Devices", devices)
    named = nested("Name", f'<EffectiveName Value="{name}"/>')
    return f'<MidiTrack Id="{name}">{named}{nested("DeviceChain", chain)}</MidiTrack>'


def test_a_clip_is_heard_with_what_sounds_in_its_scene():
    pitch = nested(
        "MidiPitcher", '<On><Manual Value="true"/></On><Pitch><Manual Value="2"/></Pitch>'
    )
    tracks = [
        track("Lead", TUNE),
        track("Bass", [34] * 8, devices=pitch),
        track("Soloed", [], mixer='<SoloSink Value="true"/>'),
        track("Muted", [61] * 8, mixer=nested("Speaker", '<Manual Value="false"/>')),
        track("Hidden", [61] * 8, devices=nested("MidiScale", '<On><Manual Value="true"/></On>')),
    ]
    path = saved(nested("Ableton/LiveSet/Tracks", "".join(tracks)))
    lead = api.read(path, clip=1)
    assert [(c.name, {n.pitch for n in c.notes}) for c in lead.band()] == [("Bass", {36})]
    result = api.vary(path, clip=1, seed=1, amount=1)
    for take in result.takes:
        (part,) = take.parts
        assert not any((note.pitch - 36) % 12 in (1, 6, 11) for note in part.clip.notes)
        assert api.rebuild(path, take).takes[0].parts == take.parts
    song = api.save(lead, result.takes[0], "takes")
    assert len(api.read(song).clips) == 1
    assert takes.arrange([path], options=takes.SongOptions(seed="1"), form="A:4") == 0


def test_python_arranges_a_sets_scene_as_the_command_does():
    (song,) = api.arrange(saved(), seed=1, form="A:2 B:2").takes
    assert main(["arrange", "song.als", "--seed", "1", "--form", "A:2 B:2"]) == 0
    (written,) = Path("phasewalk-takes").glob("*.mid")
    assert api.save("song.als", song, "again").read_bytes() == written.read_bytes()
    assert api.rebuild("song.als", written).takes == (song,)
