"""What an analyst would write, and what chance must not be given."""

import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from benchmarks.analysis import alarms, shuffled
from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.chord import CHORDS
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.music.key import Key
from phasewalk.report.numerals import Sonority, label_of
from phasewalk.report.stacking import NUMERAL_HEIGHT, with_raised_figures
from tests.material import line, long_line, midi_file

HYMN = (
    "[C,Gce]4|[F,Acf]2[G,GBd]2|[A,Ace]4|[^F,Acd]4|[G,GBd]4|[_A,c_e^f]4|[G,ceg]2[G,Bdg]2|[C,Gec']4|]"
)
FIRST = "GABc d2Bd|e2ce d2B2|c2Ac B2GB|A2F2 D4|GABc d2Bd|e2ge d2B2|cBAG FGAF|G4 G4"
SECOND = "g2fg e2de|f3g a2f2|b2ag f2ef|g3f e4|g2bg a2fd|e2f2 g2ef|gfed edcB|A3B G4"


def printed_numeral(words):
    return words.content.split()[-1].rstrip("?").replace("Cad", "I")


def abc(body, key="C", metre="4/4", unit="1/4"):
    text = f"X:1\nT:t\nM:{metre}\nL:{unit}\nK:{key}\n{body}\n"
    Path("piece.abc").write_text(text, encoding="utf-8")
    return "piece.abc"


def test_applied_chords_augmented_sixths_symbols_and_the_cadence():
    tonal = api.analyze(abc(HYMN))["tonal"]
    named = " ".join(f"{chord['numeral']}={chord['symbol']}" for chord in tonal["chords"])
    assert named == "I=C IV=F V=G vi=Am V65/V=D7/F# V=G Ger65=Ab7 I64=C/G V=G I=C"
    assert [(c["start"], c["root"]) for c in tonal["chords"][:3]] == [(0, 0), (4, 5), (6, 7)]
    assert tonal["cadences"][-1]["cadence"] == "perfect authentic"


def test_broken_chords_passing_notes_and_suspensions_do_not_hide_the_chord():
    broken = api.analyze(abc("DAFA DAFA|G,DB,D G,DB,D|A,ECE A,ECE|DAFA D4|]", "D", unit="1/8"))
    assert [chord["numeral"] for chord in broken["tonal"]["chords"]] == ["I", "IV", "V", "I"]
    held = tuple(Note(pitch, 0, 4) for pitch in (48, 55, 64))
    held += tuple(Note(pitch, 4, 4) for pitch in (43, 55, 60, 62))
    run = line([72, 74, 76, 77, 79, 77, 76, 74]).notes
    chords = api.analyze(Clip(held + run, 8))["tonal"]["chords"]
    assert [chord["symbol"] for chord in chords] == ["C", "Gsus4"]


def test_the_finder_is_surer_of_a_full_chord_than_of_a_cluster():
    full, cluster = [(36, 60, 64, 67)] * 3, [(60, 62, 64, 65, 69, 71)]
    notes = (Note(p, 4 * n, 4) for n, chord in enumerate(full + cluster) for p in chord)
    chords = api.analyze(Clip(tuple(notes), 16))["tonal"]["chords"]
    assert chords[0]["confidence"] > 0.8 > min(chord["confidence"] for chord in chords)


@pytest.mark.parametrize("mode", ["major", "minor"])
def test_music21_reads_every_numeral_as_the_chord_that_was_meant(mode):
    from music21 import key, roman

    for chord in CHORDS:
        label = label_of(Sonority(chord, chord.root, frozenset()), Key(0, mode), 0)
        read = roman.RomanNumeral(label.numeral, key.Key("C", mode))
        assert read.bass().pitchClass == chord.root, label


@pytest.mark.parametrize(
    ("body", "key", "name"),
    [
        ("DEFG ABcd|cAGE CDEC|DEFG ABcd|BAGE D4|]", "Ddor", "D dorian"),
        ("GBdg fdBd|GBdg f2d2|cBAG FGAF|GBdB G4|]", "Gmix", "G mixolydian"),
        ("[CEG]8|[FAc]8|[GBd]8|[CEG]8|]", "C#", "C# major"),
        ("[DFA]8|[GBd]8|[Ace]8|[DFA]8|]", "Db", "Db major"),
    ],
)
def test_modes_and_a_scores_own_spelling(body, key, name):
    path = abc(body, key, unit="1/8")
    assert api.analyze(path)["tonal"]["key"] == api.vary(path, amount=0).key == name


@pytest.mark.parametrize("pickup", ["", "D2"])
def test_a_tune_of_two_strains_is_cut_where_the_second_starts(pickup):
    piece = api.read(abc(f"{pickup}|:{FIRST}:||:{SECOND}:|", "G", unit="1/8"))
    spans = [(s["label"], s["first_bar"], s["last_bar"]) for s in api.analyze(piece)["sections"]]
    assert spans == [("A", "0" if pickup else "1", "8"), ("B", "9", "16")]
    played = api.analyze(api.Piece("", piece.clips))["sections"]
    assert [(s["label"], s["start"]) for s in played[1:]] == [("B", 68 if pickup else 64)]


def test_a_fugues_subject_is_found_whole_in_every_voice():
    subject = [60, 67, 55, 69, 67, 65, 62, 64, 72, 71, 67, 60]
    answer = [pitch + 7 for pitch in subject]
    answer[1] -= 2
    free = [note.pitch - 12 for note in long_line(24).notes]
    upper = line(answer + [84, 83] * 6).notes
    low = line([p - 24 for p in subject]).notes
    notes = line(subject + free).notes + tuple(replace(n, start=n.start + 6) for n in upper)
    notes += tuple(replace(n, start=n.start + 12) for n in low)
    record = api.analyze(Clip(notes, 20))
    assert record["line"][:8] == subject[:8]
    motif = record["motifs"][0]
    assert motif["pitches"] == subject
    assert [entry[0][0] for entry in motif["entries"]] == [0, 6, 12]


def test_a_line_that_leaps_between_registers_implies_voices():
    bars = [(43, 50, 59), (43, 52, 60), (43, 54, 60), (43, 55, 59)] * 2
    clip = line([p for a, b, c in bars for p in (a, b, c, c - 2, c, b, c, b)], 0.5)
    (voice,) = api.analyze(clip)["motion"]
    assert [each["highest"] for each in voice["implied_voices"]] == [60, 55, 43]
    assert api.analyze(long_line(128))["motion"][0]["implied_voices"] == []


def test_sieves_are_listed_where_they_change():
    sieves = api.analyze(line([60, 64, 68, 64] * 4 + [62, 65, 68, 71] * 2))["sieves"]
    assert sieves == [{"bar": "1", "sieve": "4@0"}, {"bar": "3", "sieve": "3@2"}]


def test_chance_is_seldom_called_order():
    rng = random.Random(1)
    tunes = [shuffled(long_line(96 + n), rng) for n in range(20)]
    assert max(rate for name, rate in alarms(tunes).items() if name != "A key") <= 0.1
    noises = [line([rng.randrange(55, 79) for _ in range(48)]) for _ in range(20)]
    assert alarms(noises)["A key"] <= 0.1


@pytest.mark.parametrize("metre", ["4/4", "2/2"])
def test_the_exports_read_back_with_each_numeral_in_its_place(metre):
    from music21 import converter

    piece = api.read(abc("[G,Bd]|" + HYMN, metre=metre))
    midi_file("played.mid", replace(piece.clips[0], metres=(Metre(*map(int, metre.split("/"))),)))
    for name in ("piece.abc", "played.mid"):
        assert main(["analyze", name, "--romantext", "out", "--musicxml", "out"]) == 0
        chords, stem = api.analyze(name)["tonal"]["chords"], Path(name).stem
        wanted = [(int(c["bar"]), c["start"] % 4, c["numeral"]) for c in chords]

        def places(elements, text):
            def offset(each):
                return round((each.beat - 1) * each.beatDuration.quarterLength, 2)

            return [(each.measureNumber, offset(each), text(each)) for each in elements]

        analysis = converter.parse(f"out/{stem}.rntxt", forceSource=True, storePickle=False)
        numerals = analysis.recurse().getElementsByClass("RomanNumeral")
        assert places(numerals, lambda each: each.figure) == wanted
        score = converter.parse(
            f"out/{stem}-analysis.musicxml", forceSource=True, storePickle=False
        )
        words = score.recurse().getElementsByClass("TextExpression")
        below = [each for each in words if each.style.absoluteY == NUMERAL_HEIGHT]
        printed = [(bar, at, with_raised_figures(n)) for bar, at, n in wanted]
        assert places(below, printed_numeral) == printed
    assert [part.recurse().getElementsByClass("Clef")[0].sign for part in score.parts] == ["G", "F"]


@pytest.mark.parametrize(("first", "last"), [(1, 4), (3, 6), (5, 8)])
def test_an_excerpt_has_the_cadences_and_chords_that_the_piece_has_there(first, last):
    chorale = api.read("corpus:bach/bwv66.6")
    whole, part = (api.analyze(chorale, measures=m)["tonal"] for m in ("all", f"{first}-{last}"))
    cadences, chords = (
        [each for each in whole[kind] if first <= int(each["bar"]) <= last]
        for kind in ("cadences", "chords")
    )
    assert len(cadences) >= 2
    assert part["cadences"] == cadences
    assert part["chords"][1:] == [c for c in chords if c["start"] > part["chords"][0]["start"]]


def test_an_excerpt_that_ends_on_a_half_cadence_is_not_in_the_dominant():
    tonal = api.analyze("corpus:bach/bwv290", measures="1-4")["tonal"]
    assert (tonal["key"], tonal["cadences"][-1]["cadence"]) == ("F major", "half")


def test_a_lone_fermata_ends_a_phrase():
    bar = "[C,Gce][F,Acf][G,GBd]{}[C,Gec']|"
    tonal = api.analyze(abc(bar.format("") + bar.format("H") + bar.format("") * 2))["tonal"]
    assert {("2", 4), ("4", 4)} <= {(each["bar"], each["beat"]) for each in tonal["cadences"]}


@pytest.mark.parametrize(
    ("body", "last"),
    [
        # The last chord is struck again and again.
        ("[G,GBf]4|[C,Gec'][C,Gec'][C,Gec'][C,Gec']|[C,Gec']4|]", ("4", "perfect authentic")),
        # A tonic pedal follows the dominant.
        ("[G,GBf]4|[C,Gce]4|[C,Acf]4|[C,Gce]2[C,GBe]2|[C,Gce]4|]", ("4", "imperfect authentic")),
        # The lower voices move on under the tune's last note.
        ("[C,Gceg-]4|[E,Gceg-]2[G,GBdg]2|]", ("4", "half")),
    ],
)
def test_the_final_cadence_is_found_however_the_close_is_drawn_out(body, last):
    tonal = api.analyze(abc("[C,Gce]4|[F,Acf]4|" + body))["tonal"]
    assert (tonal["cadences"][-1]["bar"], tonal["cadences"][-1]["cadence"]) == last
    assert tonal["remarks"] == []


@pytest.mark.parametrize(
    ("work", "last"),
    [("bwv244.62", ("12", 3, "half", "A minor")), ("bwv66.6", ("9", 3, "plagal", "F# minor"))],
)
def test_a_phrygian_close_and_a_picardy_third_are_in_the_home_key(work, last):
    tonal = api.analyze(f"corpus:bach/{work}")["tonal"]
    assert tuple(tonal["cadences"][-1][each] for each in ("bar", "beat", "cadence", "key")) == last
    assert tonal["keys"][-1]["key"] == tonal["chords"][-1]["key"] == tonal["key"]


def test_an_ending_with_no_cadence_is_remarked_on():
    path = abc("[C,Gce]4|[F,Acf]4|[G,GBd]4|[C,Gce]4|[D,Adf]4|]")
    assert "none of the cadences" in api.analyze(path)["tonal"]["remarks"][0]
    assert api.analyze(path, measures="1-4")["tonal"]["remarks"] == []


def test_a_fermata_ends_a_phrase_though_the_next_starts_far_above_it():
    body = "[C,G,CE][F,A,CF][G,B,D]H[C,E,G,C]|[C,Gec'][F,Aca][G,GBd][C,Gce]|]"
    first = api.analyze(abc(body))["tonal"]["cadences"][0]
    assert (first["bar"], first["beat"], first["cadence"]) == ("1", 4, "perfect authentic")


def test_a_broken_diminished_seventh_is_one_chord_on_the_root_that_is_spelt():
    chords = api.analyze("corpus:bach/bwv846", measures="12,14")["tonal"]["chords"]
    named = [(chord["bar"], chord["numeral"], chord["symbol"]) for chord in chords]
    assert named == [("12", "viio43/ii", "C#dim7/G"), ("14", "viio43", "Bdim7/F")]
