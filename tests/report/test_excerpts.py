"""Some bars of a piece, and the places that people read."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from music21 import converter, meter

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.report.annotation import roman_text
from phasewalk.report.chord_table import chord_cells
from phasewalk.report.notation import annotated_musicxml
from phasewalk.report.text import headline, summary
from tests.material import line, midi_file

CADENCE = [(48, 64, 67), (53, 65, 69), (43, 62, 71), (48, 64, 72)]


@pytest.fixture(scope="module")
def chorale():
    """Bars 0 to 7 are repeated."""
    return api.read("corpus:bach/bwv269")


def bars_in(record):
    places = [*record["most_surprising"], *record["sieves"]]
    places += [each for kind in ("keys", "chords", "cadences") for each in record["tonal"][kind]]
    named = [place["bar"] for place in places] + [row[1] for row in record["rows"]]
    named += [s[end] for s in record["sections"] for end in ("first_bar", "last_bar")]
    return set(map(int, named))


@pytest.mark.parametrize(
    ("measures", "bars", "played"),
    [("5-8", {5, 6, 7, 8}, 7), ("1-2,5-6", {1, 2, 5, 6}, 8), ("3", {3}, 2), ("2,20", {2, 20}, 3)],
)
def test_an_excerpt_in_a_repeat_names_only_its_own_bars(chorale, measures, bars, played):
    record = api.analyze(chorale, measures=measures)
    assert bars_in(record) == bars
    assert (record["bars"], record["written_bars"]) == (played, len(bars))
    assert f" {measures} ({played} bars and " in headline(record)


def test_the_summary_says_what_counts_repeats_and_lists_a_cadence_once(chorale):
    assert re.search(r"bars 0-21 \(29 bars .* with repeats", headline(api.analyze(chorale)))
    lines = dict(summary(api.analyze(chorale, measures="5-8")))
    assert (lines["Cadences"].count("7:1"), lines["Sections"]) == (1, "A 5-8")


def test_an_early_downbeat_opens_the_excerpt():
    notes = [
        Note(pitch, max(4 * bar - 0.02, 0), 3.9)
        for bar, chord in enumerate(CADENCE * 2)
        for pitch in chord
    ]
    assert bars_in(api.analyze(Clip(tuple(notes), 32), measures="5-8")) == {5, 6, 7, 8}


def test_a_bar_with_a_letter_is_refused_with_what_to_write(chorale):
    with pytest.raises(api.PhasewalkError, match="7 includes 7a"):
        api.analyze(chorale, measures="7a")


def test_the_notation_of_an_excerpt_has_its_bars_and_the_signs_in_force():
    body = "CDEF|[K:D][M:3/4][K:clef=bass](D,E,F,-|F,G,A,)|B,2C-|C3|[K:F]F,G,B,|A,3|]"
    Path("a.abc").write_text(f"X:1\nM:4/4\nL:1/4\nK:C\n{body}\n", encoding="utf-8")
    assert (
        main(["analyze", "a.abc", "--measures", "3-4,7", "--musicxml", ".", "--html", "a.html"])
        == 0
    )
    score = converter.parseData(Path("a-analysis.musicxml").read_text(encoding="utf-8"))
    first, _, last = measures = list(score["Measure"])
    assert [each.number for each in measures] == [3, 4, 7]
    assert (first.clef.sign, first.timeSignature.ratioString) == ("F", "3/4")
    assert (first.keySignature.sharps, last.keySignature.sharps) == (2, -1)
    assert [(n.name, n.tie) for n in score["Note"]] == [
        (name, None) for name in ("F#", "G", "A", "B", "C#", "A")
    ]
    assert "Bars 3-4,7." in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("most", "numbers"), [(None, [3, 4, 7, 8]), (2, [3, 4])])
def test_a_page_and_a_transcription_start_at_the_excerpt(chorale, most, numbers):
    for piece in (chorale, api.read(midi_file("a.mid", line([60, 64, 67, 72] * 20)))):
        record = api.analyze(piece, measures="3-4,7-8")
        score = converter.parseData(annotated_musicxml(piece, record, most).decode("utf-8"))
        assert sorted({each.number for each in score["Measure"]}) == numbers


@pytest.mark.parametrize("name", ["4/2", "2/2", "3/2", "6/4", "3/4", "3/8", "6/8", "4/8", "12/16"])
def test_people_read_the_metres_own_beat_and_programs_the_felt_one(name):
    signature, metre = meter.TimeSignature(name), Metre(*map(int, name.split("/")))
    pulse = 12 / metre.denominator if name in ("3/8", "6/8", "12/16") else 1
    step = max(signature.beatDuration.quarterLength, pulse)
    notes = (Note(p, n * step, step) for n, chord in enumerate(CADENCE * 3) for p in chord)
    piece = api.Piece("a", (replace(Clip(tuple(notes), 12 * step), metres=(metre,)),))
    record = api.analyze(piece)
    second = record["tonal"]["chords"][1]
    offset = second["start"] % signature.barDuration.quarterLength
    beat = float(signature.getBeatProportion(offset))
    assert (second["metre_beat"], second["beat"]) == (beat, 1 + offset / pulse)
    assert next(cells[1] for cells in chord_cells(record) if cells[4] == "F") == f"{beat:g}"
    assert f" b{beat:g} IV" in roman_text(piece, record | {"input": ""})
