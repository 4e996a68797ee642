"""DAWproject files, read back with the standard library and checked against the format's schema."""

import json
import os
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import mido
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Metre, Note, Piece
from tests.material import BASS, CHORDS, EXAMPLES, MELODY, midi_file, ordered

FORM = "intro:4(drums) verse:8 drop:8 outro:4"
ODD = '../<b a="1">&amp;]]>\n夜🎹\x00\x1b\ud800\uffff'


def read(path, name="project.xml"):
    with zipfile.ZipFile(path) as archive:
        assert sorted(archive.namelist()) == ["metadata.xml", "project.xml"]
        return ElementTree.fromstring(archive.read(name))


def saved(source, take):
    return api.save(source, take, "out", "dawproject")


def lanes(project):
    """By the name of their track."""
    names = {track.get("id"): track.get("name") for track in project.iter("Track")}
    return {names[lane.get("track")]: lane for lane in project.findall("Arrangement/Lanes/Lanes")}


def numbers(element, *names):
    return tuple(float(element.get(name)) for name in names)


def check_notes(lane, clip):
    played = [
        (float(holder.get("time")) + time, duration, key, 127 * velocity)
        for holder in lane.iter("Clip")
        for note in holder.iter("Note")
        for time, duration, key, velocity in [numbers(note, "time", "duration", "key", "vel")]
    ]
    wanted = [(n.start - clip.start, n.duration, n.pitch, n.velocity) for n in ordered(clip.notes)]
    assert played == [pytest.approx(note, abs=1e-3) for note in wanted]


def points(parent):
    return [numbers(point, "time", "value") for point in parent.iter("RealPoint")]


def automation(lane):
    return {
        (target.get("expression"), target.get("controller")): points(each)
        for each in lane.iter("Points")
        for target in each.iter("Target")
    }


def changing():
    """Its tempo and metre change in its third bar."""
    metres = (Metre(), Metre(2, 4, 8))
    return replace(MELODY, metres=metres, tempos=((0, 90), (8, 140)), pedal=((1, 3),))


def expressive():
    """The chords have a wheel and a bend, and a track with no notes sets their volume."""
    file = mido.MidiFile(midi_file(Path("band.mid"), BASS, CHORDS))
    beat, cc = file.ticks_per_beat, mido.Message("control_change", channel=1)
    moves = [
        cc.copy(control=0, value=1),
        cc.copy(control=1, value=127, time=4 * beat),
        mido.Message("pitchwheel", channel=1, pitch=4096, time=11 * beat),
        mido.Message("pitchwheel", channel=1, pitch=0, time=beat // 2),
    ]
    file.tracks[2] = mido.merge_tracks([file.tracks[2], moves])
    file.tracks[0].insert(0, cc.copy(control=7, value=0))
    file.save("band.mid")
    return "band.mid"


def test_a_song_has_a_track_for_each_part_and_a_clip_where_it_plays(capsys):
    path = midi_file(Path("loop.mid"), *EXAMPLES)
    options = ["--seed", "1", "--form", FORM, "--format", "dawproject", "--json"]
    assert main(["arrange", str(path), *options]) == 0
    written = json.loads(capsys.readouterr().out)[0]["takes"][0]["path"]
    (song,), project = api.arrange(path, seed=1, form=FORM).takes, read(written)
    assert list(lanes(project)) == [clip.name for clip in EXAMPLES]
    for lane, part in zip(lanes(project).values(), song.parts, strict=True):
        check_notes(lane, part.clip)
        assert [(c.get("name"), *numbers(c, "time", "duration")) for c in lane.iter("Clip")] == [
            (s.name, s.start, s.length)
            for s in song.sections
            if any(s.start <= note.start < s.start + s.length for note in part.clip.notes)
        ]
    assert lanes(project)["bass"].find("Clips/Clip").get("name") != "intro"
    assert {note.get("channel") for note in lanes(project)["drums"].iter("Note")} == {"9"}
    markers = [(m.get("name"), float(m.get("time"))) for m in project.iter("Marker")]
    assert markers == [("intro", 0), ("verse", 16), ("drop", 48), ("outro", 80)]
    assert project.find("Transport/Tempo").get("value") == "100"
    assert [child.tag for child in project.find("Arrangement")] == ["Lanes", "Markers"]
    assert saved(path, song).read_bytes() == Path(written).read_bytes()


@pytest.mark.parametrize("command", [["vary"], ["add", "drums"]])
def test_a_take_has_one_clip_for_each_part(command):
    path = str(midi_file(Path("loop.mid"), MELODY, BASS))
    assert main([*command, path, "--takes", "1", "--format", "dawproject"]) == 0
    (written,) = Path("phasewalk-takes").iterdir()
    found = lanes(read(written))
    assert list(map(str.lower, found)) == ["melody", "bass", *command[1:]]
    for name, lane in found.items():
        (clip,) = lane.iter("Clip")
        assert (clip.get("name"), *numbers(clip, "time", "duration")) == (name, 0, 16)


def test_a_loop_that_starts_late_is_moved_to_the_start_without_its_muted_notes():
    notes = tuple(replace(note, start=note.start + 8) for note in BASS.notes)
    source = replace(BASS, notes=(*notes, Note(40, 9, 1, mute=True), Note(41, 0, 1)), start=8)
    (take,) = api.vary(source, amount=0, takes=1).takes
    check_notes(lanes(read(saved(source, take)))["bass"], BASS)


@pytest.mark.parametrize("is_file", [False, True])
def test_tempos_metres_and_the_pedal_repeat_with_the_loop(is_file):
    source = midi_file(Path("a.mid"), changing()) if is_file else changing()
    project = read(saved(source, api.arrange(source, seed=1, form="A:12").takes[0]))
    assert points(project.find(".//TempoAutomation")) == [(0, 90), (8, 140), (16, 90), (24, 140)]
    metres = [numbers(p, "time", "numerator") for p in project.iter("TimeSignaturePoint")]
    assert metres == [(0, 4), (8, 2), (16, 4), (24, 2)]
    pedal = [(0, 0), (1, 1), (3, 0), (17, 1), (19, 0)]
    assert automation(lanes(project)["melody"]) == {("channelController", "64"): pedal}
    ids = {element.get("id"): element.tag for element in project.iter()}
    targets = project.findall("Arrangement/*/Target")
    assert [ids[target.get("parameter")] for target in targets] == ["Tempo", "TimeSignature"]


def test_a_files_controllers_go_to_their_own_track():
    path = expressive()
    found = lanes(read(saved(path, api.arrange(path, seed=1, form="A:8").takes[0])))
    assert automation(found["bass"]) == {}
    assert automation(found["chords"]) == {
        ("channelController", "7"): [(0, 0)],
        ("channelController", "1"): [(0, 0), (4, 1), (16, 0), (20, 1)],
        ("pitchBend", None): [(0, 0.5), (15, 0.75), (15.5, 0.5), (31, 0.75), (31.5, 0.5)],
    }


def test_a_clip_lasts_while_its_note_rings_into_a_rest():
    (song,) = api.arrange(BASS, seed=1, form="A:4 A:4 A:4").takes
    clip = replace(song.parts[0].clip, notes=(Note(40, 15, 3), Note(41, 31, 3)))
    path = saved(BASS, replace(song, parts=(replace(song.parts[0], clip=clip),)))
    assert [numbers(c, "time", "duration") for c in read(path).iter("Clip")] == [(0, 16), (16, 18)]


def test_names_stay_text():
    source = Piece(ODD, (replace(MELODY, name=ODD),))
    (take,) = api.vary(Piece("", (MELODY,)), takes=1).takes
    part = replace(take.parts[0], clip=replace(take.parts[0].clip, name=ODD))
    path = saved(source, replace(take, parts=(part,)))
    text = ODD[:-4] + "\ufffd" * 4
    assert (list(Path("out").iterdir()), path.suffix) == ([path], ".dawproject")
    assert (list(lanes(read(path))), read(path, "metadata.xml").findtext("Title")) == ([text], text)


def test_the_files_follow_the_formats_schema():
    if not (folder := os.environ.get("PHASEWALK_DAWPROJECT_SCHEMA")):
        pytest.skip("the schema of DAWproject is absent (PHASEWALK_DAWPROJECT_SCHEMA)")
    xmlschema = pytest.importorskip("xmlschema")
    for source in (Piece("", EXAMPLES), changing(), expressive(), "corpus:bach/bwv66.6"):
        for result in (api.arrange(source, seed=1), api.vary(source, takes=1)):
            path = saved(source, result.takes[0])
            for name in ("Project", "MetaData"):
                schema = xmlschema.XMLSchema(Path(folder, f"{name}.xsd"))
                schema.validate(read(path, f"{name.lower()}.xml"))
