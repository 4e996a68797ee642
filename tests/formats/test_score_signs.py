"""Tablature, cues and signs that stand for other bars; and what MEI and Humdrum add."""

import re
from xml.etree import ElementTree

import pytest

from phasewalk import api
from tests.formats.test_scores import heard, saved

STRINGS = (64, 59, 55, 50, 45, 38)
TUNING = "".join(
    f'<staff-tuning line="{line}"><tuning-step>{name[0]}</tuning-step>'
    f"<tuning-octave>{name[1]}</tuning-octave></staff-tuning>"
    for line, name in enumerate(["D2", "A2", "D3", "G3", "B3", "E4"], 1)
)
#: Steps with their octaves, strings and frets.
RIFF = ["D2 6 0", "A2 5 0", "C3 5 3", "D3 4 0", "F3 4 3", "E3 4 2", "G2 6 5", "E2 6 2"]


def note(name, before="", after="", beats=1):
    sound = (
        f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    )
    return f"<note>{before}{sound}<duration>{beats}</duration>{after}</note>"


def bar(steps, before=""):
    return "".join(note(f"{step}4", before) for step in steps)


def style(inside):
    return f"<attributes><measure-style>{inside}</measure-style></attributes>"


def score(*parts, numbers=range(1, 99)):
    """Each part is what its first attributes add, and its measures."""
    time = "<divisions>1</divisions><time><beats>4</beats><beat-type>4</beat-type></time>"
    names = "".join(
        f'<score-part id="P{n}"><part-name>Guitar</part-name></score-part>'
        for n in range(len(parts))
    )
    text = f"<score-partwise><part-list>{names}</part-list>"
    for n, (opening, first, *later) in enumerate(parts):
        measures = zip(
            numbers, [f"<attributes>{time}{opening}</attributes>{first}", *later], strict=False
        )
        inside = "".join(f'<measure number="{k}">{m}</measure>' for k, m in measures)
        text += f'<part id="P{n}">{inside}</part>'
    return api.read(saved(text + "</score-partwise>"))


def take_of(piece, **values):
    take = api.vary(piece, takes=1, seed=2, **values).takes[0]
    path = api.save(piece, take, "out")
    assert [heard(clip) for clip in api.read(path).written] == [heard(p.clip) for p in take.parts]
    return take, path.read_text(encoding="utf-8")


def riff(staff, fretted):
    stop = "<notations><technical><string>{}</string><fret>{}</fret></technical></notations>"
    place = f"<voice>{staff}</voice><staff>{staff}</staff>" if staff else ""
    notes = [note(n[:2], after=place + stop.format(*n.split()[1:]) * fretted) for n in RIFF]
    return ["".join(notes[:4]), "".join(notes[4:])] * 2


def tablature(number):
    return (
        f'<clef number="{number}"><sign>TAB</sign></clef>'
        f'<staff-details number="{number}"><staff-lines>6</staff-lines>{TUNING}</staff-details>'
    )


BACK = "<backup><duration>4</duration></backup>"
BOTH = [a + BACK + b for a, b in zip(riff(1, False), riff(2, True), strict=True)]
GUITARS = {
    "alone": [(tablature(1), *riff(0, True))],
    "under its staff": [("<staves>2</staves>" + tablature(2), *BOTH)],
    "in the next part": [("", *riff(0, False)), (tablature(1), *riff(0, True))],
}


@pytest.mark.parametrize("kind", GUITARS)
@pytest.mark.parametrize("values", [{"lock": "rhythm"}, {"lock": "pitch"}, {"bars": 6}])
def test_tablature_sounds_once_and_its_frets_follow(kind, values):
    piece = score(*GUITARS[kind])
    assert [len(clip.notes) for clip in piece.clips] == [16]
    take, text = take_of(piece, amount=0.9, **values)
    assert take.change > 0
    struck = [
        STRINGS[int(each.findtext(".//string")) - 1] + int(each.findtext(".//fret"))
        for each in ElementTree.fromstring(text).iter("note")
        if each.find(".//fret") is not None and each.find("tie[@type='stop']") is None
    ]
    assert sorted(struck) == sorted(note.pitch for note in take.parts[0].clip.notes)
    assert text.count("<staff-tuning") == 6


def test_cues_and_slashes_are_silent_and_stay():
    slashes = note("B4", after="<notehead>slash</notehead>") * 4
    piece = score(("", bar("GABG", "<cue/>"), slashes, bar("CDEF"), bar("GFED")))
    assert heard(piece.clips[0])[0] == (8, 60, 9)
    for amount in (0, 1):
        _, text = take_of(piece, amount=amount)
        assert (text.count("<cue"), text.count(">slash<")) == (4, 4)


@pytest.mark.parametrize("under", ["", note("", beats=4), bar("CDEF")])
def test_a_measure_repeat_sounds_and_stays_while_it_is_true(under):
    start = style('<measure-repeat type="start">1</measure-repeat>')
    stop = style('<measure-repeat type="stop"/>')
    piece = score(("", bar("CDEF"), start + under, under, stop + bar("GFED")))
    assert [note.pitch for note in piece.clips[0].notes][:13] == [60, 62, 64, 65] * 3 + [67]

    def edges(text):
        measures = ElementTree.fromstring(text).iter("measure")
        return ["".join(e.get("type") for e in m.iter("measure-repeat")) for m in measures]

    assert edges(take_of(piece, amount=0)[1]) == ["", "start", "", "stop"]
    assert edges(take_of(piece, amount=1, measures=3)[1]) == ["", "start", "stop", ""]


def test_two_measures_and_single_beats_repeat():
    pair = style('<measure-repeat type="start">2</measure-repeat>')
    beats = style('<measure-repeat type="stop"/>') + bar("A") + style('<beat-repeat type="start"/>')
    beats += note("") * 2 + style('<beat-repeat type="stop"/>') + bar("B")
    piece = score(("", bar("CCCC"), bar("DDDD"), pair, "", beats))
    assert [n.pitch for n in piece.clips[0].notes] == ([60] * 4 + [62] * 4) * 2 + [69, 69, 69, 71]
    last = take_of(piece, amount=0)[1].split("<measure ")[-1]
    signs = re.findall(r'<note|beat-repeat type="\w+', last)
    assert [sign[-4:] for sign in signs] == ["note", "tart", "note", "note", "stop", "note"]


def test_a_rest_of_several_bars_that_is_written_as_one():
    rest = style("<multiple-rest>3</multiple-rest>") + note("", beats=4)
    piece = score(("", bar("CDEF"), rest, bar("GFED")), numbers=(1, 2, 5))
    assert piece.clips[0].length == 20
    assert "<multiple-rest>3<" in take_of(piece, amount=0)[1]


def mei(*movements):
    opening = '<scoreDef meter.count="2" meter.unit="4" keysig="1s"><staffGrp><staffDef n="1"/>'
    inside = "".join(
        f"<mdiv><score>{opening}</staffGrp></scoreDef><section>{each}</section></score></mdiv>"
        for each in movements
    )
    text = f'<mei xmlns="http://www.music-encoding.org/ns/mei"><music><body>{inside}</body></music></mei>'
    return api.read_all(saved(text, "a.mei"))


def measure(inside, more=""):
    inside = re.sub(r"\[(.)\]", r'<note pname="\1" oct="4" dur="4"/>', inside)
    return f'<measure {more}><staff n="1"><layer n="1">{inside}</layer></staff></measure>'


def test_mei_signs_endings_and_movements():
    signs = ["[c]<beatRpt/>", "[f]<app><lem>[g]</lem><rdg>[a]</rdg></app>", "<mRpt2/>"]
    signs += ['<multiRest num="2"/>', "<bTrem>[d]</bTrem><halfmRpt/>", "<mRpt/>"]
    ending = '<ending n="{}">{}</ending>'.format
    endings = measure("[c][c]") + ending(1, measure("[d][d]", 'right="rptend"'))
    first, second = mei("".join(map(measure, signs)), endings + ending(2, measure("[e][e]")))
    assert [note.pitch for note in first.clips[0].notes] == [60, 60, 66, 67] * 2 + [62] * 4
    assert first.clips[0].length == 16
    assert [note.pitch for note in second.clips[0].notes][::2] == [60, 62, 60, 64]
    text = take_of(first, amount=0)[1]
    assert all(f"<{sign}" in text for sign in ("measure-repeat", "beat-repeat", "multiple-rest"))


def test_humdrum_endings():
    text = "**kern *>[A,A1,A,A2] *M2/4 *>A =1 2c =2 *>A1 2d =3:|! *>A2 2e == *-"
    piece = api.read(saved(text.replace(" ", "\n"), "a.krn"))
    assert [note.pitch for note in piece.clips[0].notes] == [60, 62, 60, 64]
