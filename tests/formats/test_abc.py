import json
import shutil
import subprocess
from pathlib import Path

import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.cli import listings, takes
from phasewalk.formats.scores.parsing import decode_scores
from tests.formats.test_scores import heard, saved
from tests.material import DATA, needs_data

NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"]


def tune(body, header="M:2/4\nL:1/4\n", key="C"):
    return f"X:1\nT:Tune\n{header}K:{key}\n{body}\n"


def read(text):
    return decode_scores(text.encode(), Path("t.abc"))[0]


def names(clip):
    return " ".join(NAMES[note.pitch % 12] for note in clip.notes)


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("CD::EF:|", "C D C D E F E F"),
        ("CD:|\n|:EF:||:G2|]", "C D C D E F E F G"),
        ("|::C2|E2::|D2::|]", "C E C E C E D D"),
        ("|:C2|1D2:|2E2||F2:|", "C D C E F F"),
        ("|:C2|[1,3D2:|[2E2:|[4F2|]", "C D C E C D C F"),
        ("C2|1D2:|2E2|F2|G2:|", "C D C E F G F G"),
        ("C2||D2:|", "C D D"),
        ("|:C2||D2:|", "C D C D"),
        ("|:C2||\n|:D2:|", "C C D D"),
        ("C2!fine!||D2!D.C.!|]", "C D C"),
        ("C2|SD2O|E2!D.S.!O||F2|]", "C D E D F"),
        ("F[K:G]F|\nK:F\nFB|", "F F# F Bb"),
        ("^Ff|F2|", "F# F# F"),
        ("%%propagate-accidentals octave\n^Ff|", "F# F"),
        ("C^F-|FF|", "C F# F"),
        ("|:C^F-|1FD:|2FE|]", "C F# D C F# E"),
        ("[K:D exp _b]FB|[K:Hp]CG|[K:Ador]FC|", "F Bb C# G F# C"),
        ('"Am"!trill!C"^a | b"~D % E\n|+C2E2+|', "C D C E"),
        ("CD&E2|", "C E D"),
        ("CD|]\n\nA note about A and B.", "C D"),
    ],
)
def test_what_is_played(body, played):
    piece = read(tune(body))
    assert names(piece.clips[0]) == played
    again = api.read(api.save(piece, api.vary(piece, amount=0, takes=1).takes[0], "out"))
    assert heard(again.clips[0]) == heard(piece.clips[0])


@pytest.mark.parametrize(
    ("body", "starts"),
    [
        ("C>D|C<<D|", [0, 1.5, 2, 2.25]),
        ("(3C/D/E/ F|(3:2:2CD/ E|", [0, 0.33, 0.67, 1, 2, 2.67, 3]),
        ("C2|Z3|D2|", [0, 8]),
        ("C2|[M:3/4]Z|[L:1/8]DE3/F/ x2G|", [0, 5, 5.5, 6.25, 7.5]),
        ("[C/E/]2 D|", [0, 0, 1]),
        ("G|CD|", [1, 2, 3]),
    ],
)
def test_when_it_is_played(body, starts):
    assert [start for start, _, _ in heard(read(tune(body)).clips[0])] == starts


def test_the_header():
    piece = read(tune("P:A\nC8|\nP:B\nD8:|", "M:2/4\nQ:3/8=60\nP:(AB)2A\n", "C treble-8"))
    assert names(piece.clips[0]) == "C D D C D D C"
    assert (heard(piece.clips[0])[0], piece.clips[0].tempos) == (
        (0, 48, 2),
        ((0, 90), (6, 90), (12, 90)),
    )


def test_voices():
    header = 'M:2/4\nL:1/4\nV:a name="Fl\\^ute"\nV:b transpose=-2\n'
    for body in ("V:a\nCD|\nV:b\nD2|\nV:a\nEF:|\nV:b\nE2|", "[V:a]CD|EF:|[V:b]D2|E2:|"):
        first, second = read(tune(body, header)).clips
        assert (first.name, names(first), names(second)) == ("Flûte", "C D E F C D E F", "C D C D")
    late = read(tune("P:A\nV:1\nC2|\nP:B\nV:1\nD2|\nV:2\nE2|")).clips[1]
    assert heard(late) == [(2, 64, 4)]


def test_words_and_rests_stay_in_a_take():
    piece = read(tune("(CD)|EF|Z4|GA|]\nw:o-ver * it | all"))
    path = api.save(piece, api.vary(piece, amount=0).takes[0], "out")
    sung = [note.lyric for note in api.read(path).score.recurse().notes]
    assert sung == ["o", "ver", None, "it", "all", None]
    assert "<multiple-rest>4<" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("%abc-2.1\n%%pagewidth 21cm\n", "holds no tune"),
        (tune(""), "no notes"),
        (tune("C^/D|"), r"Line 6: \^/D is a microtone"),
        (tune("[CE|"), "inside a chord"),
        (tune("C 2|"), "2 means nothing"),
        (tune("C>D/|"), "unequal length"),
        (tune("CD|", key="Q"), "not a key"),
        (tune("CD|\n\nEF|GA|"), "empty line"),
        (tune("P:A\nCD|", "P:AB\n"), "part B"),
        (tune("V:1\nCD:|EF|\nV:2\nCD|EF:|"), "voices differ"),
        (tune("CD|", "m:Tn = n/o/\n"), "Macros"),
        (tune("CD|Z99999|"), "over"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(api.PhasewalkError, match=cause):
        read(text)


KEYS = ["B flat", "B b", "F sharp minor", "G moll", "G-minor", "G harmonic minor", "G octave -1"]
HEADS = ["l:1/4", "m:2/4", "L :1/4", "M=2/4", "M 2/4", "Meter: 2/4", "Tempo: 90"]
WORDS = ["A good reel", "Part A", "Coda", "EF|] repeat", "Am EF|", "[Am]EF|", "EF I GA I", "rE|"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((tune("CD|", key=key), f"Line 5: K:{key} is not a key.*K:Bb") for key in KEYS),
        *((tune("CD|", f"{line}\n"), f"Line 3: {line} is not a field.*capital") for line in HEADS),
        *((tune(f"CD|\n{line}"), "Line 7: .* is not music.*quotes") for line in WORDS),
        *((tune("CD|", f"M:{m}\n"), "Line 3: .* not a metre") for m in ("6-8", "3", "2/4 L:1/4")),
        *((tune("CD|", f"Q:{q}\n"), "Line 3: .* not a tempo") for q in ("1/8 120", "90=1/4")),
        *((tune(f"CD{end}\n\nEF|]"), "Line 8: An empty line") for end in ("||", ":|", "|]")),
        *((tune(f"CD|\n{f} EF|]"), "Line 7: Music follows") for f in ("P:B", "V:2", "B:")),
        (tune("CD|]\n\nSecond part\n.E.F|]"), "Line 9: An empty line"),
        (tune("CD|\n\nEF GA"), "Line 8: An empty line"),
        (tune("CD|]\n\nT:Another\nK:D\nEF|]"), "Line 10: .* X:"),
        (tune("CD|\nk:D\nEF|"), "Line 7: k:D is not a field"),
        (tune("CD|\nM:3/4 EFG|"), "Line 7: .* not a metre"),
        (tune("CD|", "L:8\n"), "Line 3: L:8 is not a length"),
        (tune("F#G|"), r"Line 6: F# .* \^F"),
        (tune("CD|] D.C."), "Line 6: D.C. is not music"),
        (tune("CD:| x2"), "Line 6: x2 is not music"),
        (tune("|:CD|(1)EF:|(2)GA|]"), "Line 6: 1 means nothing"),
    ],
)
def test_what_is_typed_loosely_is_refused_by_its_line(text, said):
    with pytest.raises(api.PhasewalkError, match=said):
        read(text)


@pytest.mark.parametrize(
    ("text", "played"),
    [
        (tune("FB|", key="G MINOR"), "F Bb"),
        (tune("FB|", key="A dor. Bass clef middle = d"), "F# B"),
        (tune("FB|", "M:FREI4/4\nN:F#B|ce|\nSent by a friend\n", "G -8va"), "F# B"),
        (tune('kC "F#m"iD|I nE.D.C|', "U:n=!trill!\n"), "C D E D C"),
    ],
)
def test_what_is_loose_but_clear_is_read(text, played):
    assert names(read(text).clips[0]) == played


def test_a_bad_tune_costs_only_itself(capsys):
    good = tune("CD|EF|GA|BG|")
    path = saved("\n".join([good, tune("C^/D|"), good]), "book.abc")
    assert listings.clips([path]) == 0
    assert "2 clips" in (listed := capsys.readouterr().out)
    assert "Skipped book-2-Tune: Line 13: ^/D is a microtone" in listed
    assert takes.vary([path], options=takes.Options(takes="1", as_json=True)) == 0
    (record,) = json.loads(capsys.readouterr().out)
    assert [take["piece"] for take in record["takes"]] == ["book-1-Tune", "book-3-Tune"]
    assert any("microtone" in remark for remark in record["remarks"])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Flûte à bec", "latin-1"),
        ("メロディ", "shift-jis"),
        ("Flûte", "utf-8-sig"),
        ("é", "utf-16"),
    ],
)
def test_names_in_other_encodings(name, encoding):
    texts = {
        "a.abc": tune(f'V:1 name="{name}"\nCD|').replace("\n", "\r\n"),
        "a.krn": f'**kern\n*I"{name}\n*M2/4\n=1\n4c\n4d\n==\n*-\n',
    }
    for file, text in texts.items():
        assert decode_scores(text.encode(encoding), Path(file))[0].clips[0].name == name


PITCH = st.builds(
    "{}{}".format, st.sampled_from(["", "", "^", "_", "="]), st.sampled_from("CEFGBcfb")
)
BEAT = st.sampled_from(["{}2", "{}{}", "{}>{}", "(3{}{}{}", "z{}", "{}/{}/{}"]).flatmap(
    lambda shape: st.tuples(PITCH, PITCH, PITCH).map(lambda pitches: shape.format(*pitches))
)
OPENING = st.sampled_from(["", "", "[K:Bb]", "[K:F#m]", "[K:Ddor]", "Z2|"])
BAR = st.builds("{}{} {}".format, OPENING, BEAT, BEAT)


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abc2midi is not installed")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(BAR, min_size=1, max_size=6))
def test_abc2midi_plays_the_same(bars):
    text = tune("|".join(bars) + "|]", "M:2/4\nL:1/8\n%%MIDI ratio 3 1\n")
    subprocess.run(
        ["abc2midi", saved(text, "t.abc"), "-o", "t.mid"], check=True, capture_output=True
    )
    file, now, theirs = mido.MidiFile("t.mid"), 0, []
    for message in mido.merge_tracks(file.tracks):
        now += message.time
        if message.type == "note_on" and message.velocity:
            theirs.append((round(12 * now / file.ticks_per_beat), message.note))
    assert [(round(12 * n.start), n.pitch) for n in read(text).clips[0].notes] == theirs


@needs_data
def test_the_reported_tunes():
    def clips(name):
        return api.read(DATA / "reported" / f"{name}.abc").clips

    assert [(len(clip.notes), clip.length) for clip in clips("double-repeat")] == [(44, 24)]
    assert names(clips("inline-key")[0]).endswith("F G A Bb C Bb A F Bb A G Bb F")
    assert [clip.length for clip in clips("voice-lines")] == [16, 16]
    assert clips("multi-bar-rest")[0].length == 24
