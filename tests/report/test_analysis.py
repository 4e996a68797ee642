import csv
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, reject, settings
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.corpus import runs
from phasewalk.features import keys
from phasewalk.formats.sources import corpus_name, expand
from phasewalk.music.clip import Clip, Note
from phasewalk.report.estimates import estimates
from phasewalk.report.parameters import analysis_settings
from phasewalk.report.text import pitch_name, summary
from phasewalk.store.home import data_folder
from tests.material import BASS, DRUMS, MELODY, ROOT, clips, line, long_line, midi_file

PAGE = (ROOT / "docs" / "analysis.md").read_text(encoding="utf-8")
CADENCE = [(48, 64, 67), (53, 62, 69), (43, 62, 65, 71), (48, 64, 67)]
MINOR_CADENCE = [(48, 63, 67), (53, 60, 68), (43, 62, 65, 71), (48, 63, 67)]
HOSTILE = '=1+1 <script>alert("夜")</script> $x^$'


def chords(progression, beats=4):
    notes = (Note(p, n * beats, beats) for n, chord in enumerate(progression) for p in chord)
    return Clip(tuple(notes), len(progression) * beats)


def analysed(capsys, *arguments, status=0):
    assert main(["analyze", *map(str, arguments), "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_a_cadence_gets_its_key_numerals_and_set_classes():
    tonal = api.analyze(chords([[p + 3 for p in chord] for chord in CADENCE]))["tonal"]
    assert tonal["key"] == "Eb major"
    named = [(chord["bar"], chord["beat"], chord["numeral"]) for chord in tonal["chords"]]
    assert named == [("1", 1, "I"), ("2", 1, "ii6"), ("3", 1, "V7"), ("4", 1, "I")]
    assert tonal["set_classes"] == {"3-11B": 2, "3-11A": 1, "4-27B": 1}


def test_a_change_of_key_is_found_at_its_bar():
    clip = chords(CADENCE * 3 + [[p + 4 for p in chord] for chord in CADENCE * 2])
    spans = [(k["bar"], k["start"], k["key"]) for k in api.analyze(clip)["tonal"]["keys"]]
    assert spans == [("1", 0, "C major"), ("13", 48, "E major")]
    assert api.analyze(clip, measures="13-20")["tonal"]["key"] == "E major"


@pytest.mark.parametrize(
    ("progression", "spans"),
    [
        (
            CADENCE * 4 + MINOR_CADENCE * 3 + CADENCE * 4,
            [(1, "major"), (17, "minor"), (29, "major")],
        ),
        (MINOR_CADENCE * 3 + CADENCE * 6, [(1, "minor"), (13, "major")]),
        (CADENCE * 3 + MINOR_CADENCE * 6, [(1, "major"), (13, "minor")]),
        (MINOR_CADENCE * 6 + CADENCE[2:], [(1, "minor")]),
    ],
)
def test_a_piece_is_named_for_its_opening_mode_and_a_change_of_mode_is_listed(progression, spans):
    tonal = api.analyze(chords(progression))["tonal"]
    assert tonal["key"] == f"C {spans[0][1]}"
    assert [(k["bar"], k["key"]) for k in tonal["keys"]] == [(str(n), f"C {m}") for n, m in spans]


def test_it_says_when_keys_and_chords_do_not_apply():
    for clip, words in [
        (DRUMS, "only drums"),
        (line(range(60, 72)), "No major"),
        (MELODY, "no chords"),
    ]:
        tonal = api.analyze(clip)["tonal"]
        assert words in tonal["remarks"][0]
        assert "chords" not in tonal


def test_drums_get_a_groove_and_stay_out_of_the_key():
    record = api.analyze(api.Piece("band", (MELODY, DRUMS)))
    assert record["tonal"] == api.analyze(MELODY)["tonal"]
    (drums,) = record["drums"]
    assert (drums["grid"], drums["hits_per_bar"]) == ("1/16", len(DRUMS.notes) / 4)


def test_order_is_told_from_noise_and_short_series_are_not_judged():
    given, rng = analysis_settings({}), np.random.default_rng(0)
    assert estimates(np.sin(np.arange(200) / 3).round(1), given)["verdict"] == "orderly"
    noises = [estimates(rng.integers(12, size=100) * 1.0, given)["verdict"] for _ in range(30)]
    assert noises.count("orderly") <= 2
    assert estimates(np.arange(20.0), given) == {"sample": 20, "verdict": "too short to tell"}


def test_sieves_are_in_a_notation_that_music21_reads():
    from music21.sieve import Sieve

    beats = [bar * 4 + beat for bar in range(4) for beat in (0, 0.75, 1.5, 2, 2.75, 3.5)]
    notes = (Note(60 + (0, 4, 8, 1)[n % 4], beat, 0.25) for n, beat in enumerate(beats))
    (voice,) = api.analyze(Clip(tuple(notes), 16))["motion"]
    assert Sieve(voice["pitch_sieve"]).segment(z=list(range(12))) == [0, 1, 4, 8]
    assert (voice["time_sieve"], voice["time_unit"]) == ("8@0|8@3|8@6", 0.25)


def test_sections_and_motifs_have_their_places():
    figure, other = [60, 64, 62, 67, 65, 72, 71, 69], [43, 50, 46, 50] * 16
    clip = line(figure * 8 + other + figure * 8)
    record = api.analyze(clip, sections=3)
    spans = [(s["label"], s["first_bar"], s["last_bar"]) for s in record["sections"]]
    assert spans == [("A", "1", "8"), ("B", "9", "16"), ("A", "17", "24")]
    (motif,) = api.analyze(line([50, 70, *figure, 59, 81, 58, *(p + 2 for p in figure)]))["motifs"]
    assert motif["pitches"] == figure
    assert [(place["bar"], place["beat"]) for place in motif["places"]] == [("1", 2), ("2", 3.5)]


@settings(max_examples=30)
@given(clips())
def test_any_clip_gives_plain_json_or_a_reason(clip):
    try:
        record = api.analyze(clip)
    except api.PhasewalkError as error:
        reason = str(error)
    else:
        assert json.loads(json.dumps(record, allow_nan=False)) == record
        assert list(summary(record))
        return
    assert "No note plays" in reason
    reject()


def test_a_folder_is_ranked_survives_a_bad_file_and_resumes(capsys, monkeypatch):
    (
        midi_file("f/a.mid", BASS),
        midi_file("f/c.mid", long_line(90)),
        midi_file("model.mid", long_line(70)),
    )
    Path("f/b.mid").write_bytes(b"MThd")
    first = analysed(capsys, "f", "--like", "model.mid", status=1)
    assert [Path(record["source"]).name for record in first] == ["c.mid", "a.mid", "b.mid"]
    assert "b.mid" in first[2]["error"]
    assert len(list((data_folder() / "analyses").iterdir())) == 2

    def refuse(*_):
        raise RuntimeError("not kept")

    monkeypatch.setattr(runs, "records_of", refuse)
    midi_file("g/a.mid", BASS)
    assert analysed(capsys, "g")[0]["notes"] == len(BASS.notes)
    assert "not kept" in analysed(capsys, "g", "--seed", 1, status=1)[0]["error"]
    midi_file("g/a.mid", MELODY)
    assert "not kept" in analysed(capsys, "g", status=1)[0]["error"]


def test_a_dask_cluster_gives_the_same_records(capsys):
    from distributed import LocalCluster

    path = midi_file("a.mid", MELODY)
    here = analysed(capsys, path)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        assert analysed(capsys, path, "--scheduler", cluster.scheduler_address) == here
    assert len(list((data_folder() / "analyses").iterdir())) == 1


def test_every_output_keeps_names_as_text_and_records_its_origin(capsys):
    path = midi_file("a.mid", replace(long_line(64), name=HOSTILE))
    Path("p.csv").write_bytes(b"mine")
    outputs = ["--csv", "p.csv", "--notes-csv", "n.csv", "--html", "a.html", "--svg", "figures"]
    (record,) = analysed(capsys, path, *outputs, "--estimates")
    assert Path("p.csv").read_bytes() == b"mine"
    notes = list(csv.DictReader(Path("n.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (len(notes), notes[5]["part"], notes[5]["beat"]) == (64, f"'{HOSTILE}", "2.25")
    page = Path("a.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert page.count('src="data:image/svg') == page.count("src=") == 6
    figures = list(Path("figures").iterdir())
    assert [ElementTree.parse(figure).getroot().tag[-3:] for figure in figures] == ["svg"] * 5
    for output in (Path("p (2).csv"), Path("n.csv"), Path("a.html"), *figures):
        text = output.read_text(encoding="utf-8")
        assert all(fact in text for fact in (record["input"], record["version"], "shuffles"))


@pytest.mark.parametrize("command", re.findall(r"^phasewalk (analyze [^#\n]*)", PAGE, re.MULTILINE))
def test_the_guides_commands_run(command, capsys):
    midi_file("loop.mid", MELODY), midi_file("loops/bass.mid", BASS)
    assert main(shlex.split(command)) == 0
    assert "Phasewalk" in capsys.readouterr().out


def test_the_key_profiles_are_those_that_music21_has():
    from music21.analysis.discrete import KrumhanslSchmuckler, SimpleWeights

    for ours, theirs in zip(keys.PROFILES, (KrumhanslSchmuckler(), SimpleWeights()), strict=True):
        assert list(map(list, ours)) == [theirs.getWeights("major"), theirs.getWeights("minor")]


def test_parts_that_share_a_name_stay_apart():
    record = api.analyze(api.Piece("song", (MELODY, replace(BASS, name=MELODY.name))))
    assert {row[0] for row in record["rows"]} == {"melody", "melody (2)"}


def test_pitches_are_spelt_for_their_key():
    def spelt(key):
        return " ".join(pitch_name(pitch, key) for pitch in range(59, 71))

    assert spelt("") == "B3 C4 C#4 D4 Eb4 E4 F4 F#4 G4 G#4 A4 Bb4"
    assert spelt("F# minor") == "B3 B#3 C#4 D4 D#4 E4 E#4 F#4 G4 G#4 A4 A#4"
    assert spelt("Eb minor") == "Cb4 C4 Db4 D4 Eb4 Fb4 F4 Gb4 G4 Ab4 A4 Bb4"


def test_an_excerpt_that_never_modulates_has_one_key_and_may_open_with_its_pickup():
    tonal = api.analyze("corpus:bach/bwv269", measures="0-7")["tonal"]
    assert [(span["bar"], span["key"]) for span in tonal["keys"]] == [("0", tonal["key"])]


def test_a_dash_of_any_kind_means_the_same_printed_measures():
    (chorale,) = api.read_all("corpus:bach/bwv66.6")
    recipes = {
        api.vary(chorale, measures=text, amount=0, seed=1).takes[0].recipe
        for text in ("0-2", "0\u20132", "0..2")
    }
    assert [json.loads(recipe)["settings"]["measures"] for recipe in recipes] == ["1-3"]


EXPORTS = [
    *("--csv", "out/p.csv", "--notes-csv", "out/n.csv", "--html", "out/a.html"),
    *("--chords-csv", "out/c.csv", "--svg", "out", "--musicxml", "out", "--romantext", "out"),
]


def test_a_folder_of_takes_is_refused_as_vary_refuses_it(capsys):
    source = str(midi_file("a.mid", MELODY))
    assert main(["vary", source, "--seed", "1", "--takes", "1", "--out", "takes"]) == 0
    capsys.readouterr()
    assert main(["vary", "takes"]) == 1
    said = capsys.readouterr().err
    assert "besides takes" in said
    assert main(["analyze", "takes", *EXPORTS]) == 1
    assert capsys.readouterr().err == said
    assert not Path("out").exists()


def test_nothing_is_written_when_nothing_was_analysed(capsys):
    midi_file("a.mid", MELODY)
    for arguments in (["missing.mid"], ["a.mid", "--measures", "90"]):
        assert "error" in analysed(capsys, *arguments, *EXPORTS, status=1)[0]
        assert not Path("out").exists()


def test_a_corpus_work_is_named_for_people_and_keeps_its_path_for_programs(capsys):
    outputs = ["--html", "a.html", "--romantext", "out"]
    (record,) = analysed(capsys, "corpus:bwv66.6", "--measures", "1", *outputs)
    assert (record["name"], Path(record["source"]).is_file()) == ("bwv66.6", True)
    page = Path("a.html").read_text(encoding="utf-8")
    assert "corpus:bach/bwv66.6." in page
    assert record["source"] not in page
    composer, title, *_ = Path("out/bach-bwv66.6.rntxt").read_text(encoding="utf-8").splitlines()
    assert re.fullmatch("Composer: .*Bach", composer)
    assert title == "Title: bach/bwv66.6"


def test_a_corpus_name_leads_back_to_its_file():
    for name in ("bach/bwv66.6", "bach/bwv281", "bach/bwv281.krn", "mozart/k155/movement3"):
        assert [corpus_name(path) for path in expand(f"corpus:{name}")] == [name]
