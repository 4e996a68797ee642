import csv
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from music21 import converter, repeat

from phasewalk import api
from phasewalk.formats.scores import xml_files
from phasewalk.formats.scores.repeats import Signs, playing_order
from phasewalk.formats.sources import expand
from phasewalk.variation.recipe import decode_recipe
from tests.material import DATA, MELODY, midi_file, needs_data


def sung(step, length=2, more=""):
    return (
        f"<note><pitch><step>{step}</step><octave>5</octave></pitch><duration>{length}</duration>"
        f"{more}<lyric><text>la{step}</text></lyric></note>"
    )


def slur(kind):
    return f'<notations><slur type="{kind}"/></notations>'


OPENING = (
    "<attributes><divisions>2</divisions><time><beats>3</beats><beat-type>4</beat-type></time>"
    "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>"
    "<direction><direction-type><dynamics><p/></dynamics></direction-type></direction>"
)
MEASURES = [
    OPENING + sung("G"),
    '<barline location="left"><repeat direction="forward"/></barline>'
    + (sung("C", 2, slur("start")) + sung("D", 1) + sung("E", 1) + sung("F", 2, slur("stop"))),
    sung("G") + sung("E") + sung("D") + '<barline><repeat direction="backward"/></barline>',
    sung("E") + sung("D") + sung("C", 2, '<tie type="start"/>'),
    sung("C", 6, '<tie type="stop"/>'),
]
SONG = (
    '<score-partwise><part-list><score-part id="P"><part-name>Clarinet</part-name></score-part>'
    '</part-list><part id="P">'
    + "".join(f'<measure number="{n}">{inside}</measure>' for n, inside in enumerate(MEASURES))
    + "</part></score-partwise>"
)
MEI = (
    '<mei xmlns="http://www.music-encoding.org/ns/mei"><music><body><mdiv><score>'
    '<scoreDef meter.count="2" meter.unit="4"><staffGrp><staffDef n="1"/></staffGrp></scoreDef>'
    '<section><measure n="1"><staff n="1"><layer n="1"><note pname="f" accid="s" oct="4" dur="4"/>'
    '<note pname="f" accid.ges="s" oct="4" dur="4"/></layer></staff></measure></section>'
    "</score></mdiv></body></music></mei>"
)


def saved(text=SONG, name="song.musicxml"):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def heard(clip):
    return sorted((round(n.start, 2), n.pitch, round(n.end, 2)) for n in clip.notes)


def markings(piece):
    found = piece.score.recurse()
    words = " ".join(lyric.text for each in found.notesAndRests for lyric in each.lyrics)
    kinds = [len(found.getElementsByClass(kind)) for kind in ("Slur", "Dynamic", "Repeat")]
    return sorted(words.split()), kinds, piece.printed_bars()


def test_a_score_is_read_as_it_sounds():
    piece = api.read(saved())
    assert piece.printed_bars() == tuple(zip(range(0, 21, 3), "0121234", strict=True))
    notes = heard(piece.clips[0])
    assert (len(notes), notes[0], notes[-1]) == (18, (2, 77, 3), (17, 70, 21))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.abc", "X:1\nM:2/4\nL:1/4\nK:C\n^F F|z2|z2|]\n"),
        ("a.krn", "**kern\n*M2/4\n=1\n4f#\n4f#\n==\n*-\n"),
        ("a.mei", MEI),
    ],
    ids=["abc", "humdrum", "mei"],
)
def test_other_formats_come_back_as_musicxml(name, text):
    piece = api.read(saved(text, name))
    take = api.save(piece, api.vary(piece, amount=0).takes[0], "out")
    assert take.suffix == ".musicxml"
    assert heard(piece.clips[0]) == heard(api.read(take).clips[0]) == [(0, 66, 1), (1, 66, 2)]
    assert piece.printed_bars()[0] == (0, "1")


def test_a_file_of_several_tunes():
    tunes = "X:1\nT:One\nL:1/4\nK:C\nCDEF|GABc|c4|]\n\nX:2\nT:Two\nL:1/4\nK:G\nFGAB|B4|G4|]\n"
    assert [piece.name for piece in api.read_all(saved(tunes, "t.abc"))] == ["t-1-One", "t-2-Two"]
    assert api.read("t.abc", clip=2).clips[0].notes[0].pitch == 66


def test_endings_and_jumps():
    endings = [Signs(), Signs(times=2, endings={1}), Signs(endings={2}, marks={repeat.Fine})]
    assert playing_order(endings) == [0, 1, 0, 2]
    assert playing_order([*endings, Signs(marks={repeat.DaCapoAlFine})]) == [0, 1, 0, 2, 3, 0, 2]
    coda = [Signs(marks={mark}) for mark in (repeat.Segno, repeat.Coda, repeat.DalSegnoAlCoda)]
    assert playing_order([Signs(), *coda, Signs(marks={repeat.Coda})]) == [0, 1, 2, 3, 1, 2, 4]
    marks = (repeat.Fine, repeat.DaCapo, repeat.DaCapo)
    assert playing_order([Signs(marks={mark}) for mark in marks]) == [0, 1, 0, 2, 0]


@pytest.mark.parametrize("lock", ["none", "pitch", "rhythm"])
def test_takes_keep_the_markings_and_rebuild(lock):
    piece = api.read(saved())
    for take in api.vary(piece, lock=lock, amount=0.6, seed=1).takes:
        path = api.save(piece, take, "out")
        written = api.read(path)
        assert heard(written.written[0]) == heard(take.parts[0].clip)
        assert markings(written) == markings(piece)
        assert "<chromatic>-2</chromatic>" in path.read_text(encoding="utf-8")
        midi = api.read(api.save(piece, take, "out", "midi"))
        assert heard(midi.clips[0]) == heard(written.clips[0])
    assert api.rebuild("song.musicxml", path).takes == (take,)


def test_measures_are_printed_numbers():
    part = api.vary(saved(), measures=2, amount=1, seed=1).takes[0].parts[0]
    changed = [n.start for n, o in zip(part.clip.notes, part.origins, strict=True) if o.changed]
    assert changed
    assert all(6 <= start < 9 for start in changed)


@pytest.mark.parametrize("bars", [2, 8, 11])
def test_another_length_is_a_score(bars):
    (take,) = api.vary(saved(), bars=bars, takes=1, seed=1).takes
    path = api.save("song.musicxml", take, "out")
    written = api.read(path)
    assert heard(written.clips[0]) == heard(take.parts[0].clip)
    assert written.printed_bars() == tuple((3 * n, str(n)) for n in range(bars))
    text = path.read_text(encoding="utf-8")
    assert (text.count("<time>"), text.count("<repeat")) == (1, 0)
    assert text.count("laD") == {2: 1, 8: 5, 11: 6}[bars]


def test_measures_go_on_counting_in_a_longer_take():
    part = api.vary(saved(), bars=10, measures=6, amount=1, seed=1).takes[0].parts[0]
    changed = [n.start for n, o in zip(part.clip.notes, part.origins, strict=True) if o.changed]
    assert {start // 3 for start in changed} == {6}
    with pytest.raises(api.PhasewalkError, match="from 0 to 4"):
        api.vary(saved(), measures=6)


@pytest.mark.parametrize(("form", "bars"), [("A:6", "CDCDEG"), ("A:4", "CDCD")])
def test_a_song_plays_the_repeats_and_rebuilds(form, bars):
    tunes = "X:1\nM:2/4\nL:1/2\nK:C\n|:C|D:|E|HG|]\n\nX:2\nL:1/4\nK:G\nGABG|]\n"
    (song,) = api.arrange(saved(tunes, "t.abc"), clip=1, form=form, amount=0, seed=1).takes
    path = api.save("t.abc", song, "out")
    pitches = [{"C": 60, "D": 62, "E": 64, "G": 67}[letter] for letter in bars]
    assert [note.pitch for note in api.read(path).clips[0].notes] == pitches
    assert decode_recipe(song.recipe).settings["cadences"] == "10"
    assert api.rebuild("t.abc", path).takes == (song,)


def test_a_clarinet_in_a_stays_in_a():
    player = '</part-name><midi-instrument id="I"><midi-program>72</midi-program></midi-instrument>'
    text = SONG.replace(">-2<", ">-3<").replace(">-1<", ">-2<").replace("</part-name>", player)
    piece = api.read(saved(text))
    again = api.read(api.save(piece, api.vary(piece, amount=0).takes[0], "out"))
    assert heard(again.clips[0])[0] == heard(piece.clips[0])[0] == (2, 76, 3)


def test_a_stream_goes_in_and_comes_out():
    tune = converter.parse("tinyNotation: 3/4 c4 d8 e f4 g2 e4 f4 e8 d c4 d2.")
    before = [str(pitch) for pitch in tune.pitches]
    (score,) = api.vary_stream(tune, takes=1, lock="rhythm", seed=1)
    assert [str(pitch) for pitch in tune.pitches] == before != [str(p) for p in score.pitches]
    assert score.highestTime == tune.highestTime


def test_corpus_names():
    assert expand("corpus:bwv66.6") == expand(Path("corpus:bach/bwv66.6"))
    assert len(expand("corpus:bach")) > 371
    with pytest.raises(api.PhasewalkError, match="nothing called"):
        expand("corpus:../nobody")


def test_refusals(monkeypatch):
    for text, cause in [('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities"), ("<a", "as a score")]:
        with pytest.raises(api.PhasewalkError, match=cause):
            api.read(saved(text))
    with zipfile.ZipFile("big.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("song.xml", SONG + " " * 9000)
    monkeypatch.setattr(xml_files, "MAX_BYTES", 5000)
    with pytest.raises(api.PhasewalkError, match="unpacks to over"):
        api.read("big.mxl")


def test_midi_does_not_load_music21():
    midi_file("a.mid", MELODY)
    code = "import sys, phasewalk.api as api; api.read('a.mid'); sys.exit('music21' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@needs_data
def test_the_musicxml_test_suite_reads_and_comes_back():
    with (DATA / "musicxml-spec" / "counts.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 34
    for row in rows:
        piece = api.read(DATA / "musicxml-spec" / row["file"])
        heads = int(row["pitched"]) + int(row["unpitched"])
        if not heads:
            with pytest.raises(api.PhasewalkError, match="no notes"):
                api.vary(piece)
            continue
        if row["tie_starts"] == row["repeat_signs"] == "0":
            assert sum(len(clip.notes) for clip in piece.clips) == heads, row["file"]
        again = api.read(api.save(piece, api.vary(piece, amount=0).takes[0], "out"))
        assert list(map(heard, again.clips)) == list(map(heard, piece.clips)), row["file"]
