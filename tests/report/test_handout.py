"""What a teacher hands out: the table of chords, phrases, pedals, non-chord notes and forms."""

import csv
import json
import random
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Clip, Note
from phasewalk.report.chord_table import chord_cells, chord_rows
from phasewalk.report.harmonies import cadential_six_fours
from phasewalk.report.non_chord import non_chord_notes
from phasewalk.report.notation import annotated_musicxml
from phasewalk.report.subject import subject_of
from phasewalk.report.text import summary
from tests.material import line, midi_file

TONIC, DOMINANT, SUBDOMINANT = (48, 64, 67, 72), (43, 62, 67, 71), (41, 65, 69, 72)
PHRASE = [TONIC, SUBDOMINANT, DOMINANT, TONIC]
SCALE = (60, 62, 64, 65, 67, 69, 71, 72)


def blocks(chords, beats=4):
    notes = (Note(p, n * beats, beats) for n, chord in enumerate(chords) for p in chord)
    return Clip(tuple(notes), len(chords) * beats)


def strains(letters):
    """Eight bars of quarter notes in C for each capital letter, and sixteen for each small one."""
    pitches = []
    for letter in letters:
        count = 32 if letter.isupper() else 64
        pitches += [*random.Random(letter).choices(SCALE, k=count - 1), 60]
    return line(pitches, 1)


def entry(numeral, start, root=0, chord="major triad"):
    place = {"bar": str(1 + start // 4), "beat": 1 + start % 4, "metre_beat": 1 + start % 4}
    named = {"numeral": numeral, "root": root, "chord": chord, "key": "C major"}
    return place | named | {"start": start, "confidence": 1}


def test_every_chord_is_in_the_terminal_the_page_and_the_csv(capsys):
    path = str(midi_file("a.mid", blocks(PHRASE * 5)))
    assert main(["analyze", path, "--chords-csv", "c.csv", "--html", "a.html"]) == 0
    printed = re.findall(r"^  (\d+) .*?\(?([IV]+)\b", capsys.readouterr().out, re.MULTILINE)
    wanted = [(str(bar), numeral) for bar, numeral in enumerate(["I", "IV", "V", "I"] * 5, 1)]
    rows = list(csv.DictReader(Path("c.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert printed == [(row["bar"], row["numeral"]) for row in rows] == wanted
    assert [row["bar"] for row in rows if row["held"] == "True"] == ["5", "9", "13", "17"]
    assert Path("a.html").read_text(encoding="utf-8").count('<tr class="bar">') == 20


def test_a_repeated_bar_is_in_the_table_once_and_fermatas_end_the_phrases():
    record = api.analyze("corpus:bach/bwv269")
    assert [cells[0] for cells in chord_cells(record) if cells[0]] == [*map(str, range(22))]
    phrases = re.sub(r" \(\w+\)", "", dict(summary(record))["Phrases"])
    assert phrases == "1-4, 5-7, 8-10, 11-14, 15-18, 19-21"


def test_estimates_are_shown_only_when_asked_for_and_json_always_has_them(capsys):
    path = str(midi_file("a.mid", strains("A")))
    outputs = []
    for options in ([], ["--estimates"], ["--json"]):
        assert main(["analyze", path, *options]) == 0
        outputs.append(capsys.readouterr().out)
    assert "@" not in outputs[0]
    assert all(words in outputs[1] for words in ("A sieve lists", "sieves", "pitch  "))
    (record,) = json.loads(outputs[2])
    assert record["sieves"]
    assert record["motion"][0]["components"]["pitch"]["verdict"]


def test_doubt_and_figures_show_in_the_marked_score_and_on_the_page():
    from phasewalk.report.page import section_of

    path = midi_file("a.mid", blocks([TONIC, (47, 62, 65, 67), TONIC]))
    piece, record = api.read(path), api.analyze(path) | {"source": "a.mid", "input": ""}
    for chord, confidence in zip(record["tonal"]["chords"], (0.9, 0.4, 0.5), strict=True):
        chord["confidence"] = confidence
    words = list(ElementTree.fromstring(annotated_musicxml(piece, record)).iter("words"))
    numerals = [each for each in words if each.get("default-y") == words[0].get("default-y")]
    assert [(each.text, "color" in each.attrib) for each in numerals] == [
        ("C: I", False),
        ("V⁶₅?", True),
        ("I", False),
    ]
    (image,) = re.findall('"Notation" src="[^,]*,([^"]*)', section_of(record, piece, False))
    svg = b64decode(image).decode("utf-8")
    assert svg.count('class="harm"') >= 3
    assert re.search(r'>6</tspan><tspan [^>]*dx="-[^>]*>5<', svg)


def test_two_lines_get_chords_and_a_line_in_octaves_does_not():
    upper = [72, 74, 76, 72, 77, 76, 74, 71] * 2
    lower = [48, 47, 48, 52, 50, 48, 55, 55] * 2
    assert api.analyze(blocks(list(zip(lower, upper, strict=True)), 1))["tonal"]["chords"]
    tune = [note.pitch for note in strains("A").notes]
    assert "chords" not in api.analyze(blocks([(p - 12, p) for p in tune], 0.5))["tonal"]


def test_the_prelude_has_two_pedals_which_an_excerpt_keeps_and_no_motif():
    prelude = api.read("corpus:bach/bwv846")
    record = api.analyze(prelude)
    pedals = [(each["pedal"], each["first_bar"], each["last_bar"]) for each in record["pedals"]]
    assert pedals == [("dominant", "24", "30"), ("tonic", "31", "34")]
    assert {row.bar for row in chord_rows(record) if row.pedal} == {*map(str, range(24, 35))}
    assert (record["motifs"], record["form"]) == ([], None)
    assert api.analyze(prelude, measures="26-27")["pedals"] == record["pedals"][:1]


def test_a_held_chord_is_no_pedal():
    assert api.analyze(blocks([*PHRASE, TONIC, TONIC, TONIC, *PHRASE]))["pedals"] == []


@pytest.mark.parametrize(
    ("numerals", "starts", "found"),
    [
        ("ii6 I64 V7", (0, 4, 6), [4]),
        ("V I64 V", (0, 1, 2), []),
        ("IV I64 IV6", (0, 4, 6), []),
        ("I I64 V", (0, 3, 4), []),
    ],
)
def test_a_six_four_is_cadential_only_where_it_brings_in_the_dominant(numerals, starts, found):
    chords = list(map(entry, numerals.split(), starts))
    assert [each["start"] for each in cadential_six_fours(chords)] == found


@pytest.mark.parametrize(
    ("pitches", "found"),
    [
        ([72, 74, 76, 76, 76, 76, 76, 76, 74], [(74, "passing")]),
        ([76, 77, 76, 76, 76, 76, 76, 76, 74], [(77, "neighbour")]),
        ([72, 72, 77, 76, 76, 76, 76, 76, 74], [(77, "appoggiatura")]),
        ([72, 72, 72, 72, 72, 72, 72, 72, 72, 71], [(72, "suspension")]),
        ([76, 76, 76, 76, 76, 76, 76, 77, 74], [(77, "escape")]),
        ([72, 77, 72, 72, 72, 72, 72, 72, 71], []),
    ],
)
def test_a_non_chord_note_is_named_by_its_motion_unless_its_chord_is_in_doubt(pitches, found):
    subject = subject_of(api.Piece("", (line(pitches, 0.5),)), None, ())
    chords = [entry("I", 0), entry("V", 4, 7)]
    assert [(n["pitch"], n["kind"]) for n in non_chord_notes(subject, chords)] == found
    assert non_chord_notes(subject, [chord | {"confidence": 0.3} for chord in chords]) == []


@pytest.mark.parametrize(
    ("letters", "name", "firsts"),
    [
        ("AABB", "binary", [1, 17]),
        ("AABABA", "rounded binary", [1, 17]),
        ("aba", "ternary", [1, 17, 33]),
        ("AbAcA", "rondo", [1, 9, 25, 33, 49]),
        ("ABCD", None, []),
        ("AAAA", None, []),
        ("AAB", None, []),
        ("AABBCC", None, []),
    ],
)
def test_a_form_is_named_only_where_it_is_plain(letters, name, firsts):
    form = api.analyze(strains(letters), sample=32)["form"] or {"name": None, "parts": []}
    assert (form["name"], [int(part["first_bar"]) for part in form["parts"]]) == (name, firsts)


def test_a_song_has_stanzas_that_share_a_letter_and_motifs_from_its_singer():
    record = api.analyze("corpus:schubert/Lindenbaum", sample=32)
    assert record["form"]["name"] == "modified strophic"
    stanzas = [part["first_bar"] for part in record["form"]["parts"]]
    assert stanzas == ["9", "29", "59"]
    assert [each["label"] for each in record["sections"] if each["first_bar"] in stanzas] == [
        "B"
    ] * 3
    assert {place["part"] for motif in record["motifs"] for place in motif["places"]} == {"Voice"}


def test_an_alberti_bass_is_no_motif():
    record = api.analyze("corpus:mozart/k545/movement1_exposition")
    assert [motif["places"][0]["bar"] for motif in record["motifs"]] == ["5"]
