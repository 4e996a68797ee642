"""MEI, rewritten into the part of it that music21 reads. music21 drops the rest in silence."""

import copy
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import cast
from xml.etree.ElementTree import Element, SubElement, tostring

from music21 import duration, mei, spanner, stream

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.shorthand import Shorthand, shorthands, write_out
from phasewalk.music.clip import MAX_NOTES

NAMESPACE = "http://www.music-encoding.org/ns/mei"
ID = "{http://www.w3.org/XML/1998/namespace}id"
#: Editorial markup and tremolos, whose contents are the music.
WRAPPERS = {
    *("add", "corr", "damage", "expan", "lem", "orig", "rdg", "reg", "restore", "sic", "subst"),
    *("supplied", "unclear", "app", "choice", "bTrem", "fTrem", "graceGrp"),
}
ARTICULATIONS = {"acc", "stacc", "ten", "stacciss", "marc", "spicc", "dnbow", "upbow"}
#: The signs for whole measures, each with MusicXML's name and its usual size.
OF_MEASURES = {
    **{"mRpt": ("measure-repeat", 1), "mRpt2": ("measure-repeat", 2)},
    **{"multiRpt": ("measure-repeat", 0), "multiRest": ("multiple-rest", 0)},
}
BEAT_REPEAT = "phasewalk-beat-repeat"


def read_mei(root: Element) -> list[stream.Score]:
    """A score for each movement."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    copier = _Copier()
    copier.resolve(root)
    if not (scores := root.findall(".//music//score")):
        raise PhasewalkError("holds parts but no score. Export the score as MusicXML.")
    return [_movement(score, root.findall("meiHead"), copier) for score in scores]


def _movement(score: Element, head: list[Element], copier: "_Copier") -> stream.Score:
    _unwrap(score)
    _plain_attributes(score)
    _imply_durations(score)
    _imply_accidentals(score)
    _rests_for_beat_repeats(score)
    signs = _write_out_measures(score, copier)
    places = {measure: n for n, measure in enumerate(score.iter("measure"))}
    endings = []
    for ending in score.iter("ending"):
        ending.tag = "section"
        passes = re.findall(r"\d+", ending.get("n") or ending.get("label", ""))
        endings.append(([places[m] for m in ending.iter("measure")], list(map(int, passes))))
    root = Element("mei", xmlns=NAMESPACE)
    root.extend(head)
    SubElement(root, "music").append(score)
    read = cast(stream.Score, mei.MeiToM21Converter(tostring(root, encoding="unicode")).run())
    names = dict.fromkeys(staff.get("n") for staff in score.iter("staffDef"))
    for name, part in zip(names, read.parts, strict=False):
        measures = list(part.getElementsByClass(stream.Measure))
        for under, numbers in endings:
            if under and numbers:
                part.insert(0, spanner.RepeatBracket([measures[n] for n in under], number=numbers))
        for measure, staff, sign in signs:
            if staff == name:
                shorthands(measures[places[measure]]).append(sign)
        _write_out_beats(measures)
    return read


class _Copier:
    """Counts its copies, since a copy may hold copies."""

    def __init__(self) -> None:
        self.left = 5 * MAX_NOTES

    def spend(self, elements: int) -> None:
        self.left -= elements
        if self.left < 0:
            raise PhasewalkError("repeats too much music. Export one movement at a time.")

    def children(self, parent: Element) -> list[Element]:
        self.spend(sum(1 for _ in parent.iter()))
        again = copy.deepcopy(parent)
        for element in again.iter():
            if element.get(ID) != BEAT_REPEAT:
                element.attrib.pop(ID, None)
        return list(again)

    def resolve(self, root: Element) -> None:
        named = {element.get(ID): element for element in root.iter()}
        for element in root.findall(".//music//*[@copyof]"):
            if (model := named.get(element.attrib.pop("copyof").lstrip("#"))) is not None:
                element.attrib = {k: v for k, v in model.items() if k != ID} | element.attrib
                element[:] = list(element) or self.children(model)


def _unwrap(parent: Element) -> None:
    children = list(parent)
    if parent.tag in ("app", "choice"):
        children = [c for c in children if c.tag in ("lem", "corr", "reg")][:1] or children[:1]
    parent[:] = []
    for child in (child for child in children if child.tag != "del"):
        _unwrap(child)
        for inner in child.iter() if child.tag in ("graceGrp", "fTrem") else ():
            if child.tag == "graceGrp":
                inner.set("grace", "unacc")
            elif inner.get("dur", "").isdigit():
                # Each of the two is written with the length of both.
                inner.set("dur", str(2 * int(inner.attrib["dur"])))
        parent.extend(list(child) if child.tag in WRAPPERS else [child])


def _plain_attributes(score: Element) -> None:
    for element in score.iter():
        given = element.attrib
        for name, plain in (("oct.ges", "oct"), ("keysig", "key.sig")):
            if name in given:
                given[plain] = given[name]
        for child in element if element.tag in ("scoreDef", "staffDef") else ():
            prefix = {"keySig": "key.", "meterSig": "meter."}.get(child.tag)
            given |= {prefix + k: v for k, v in child.items() if prefix and k != ID}
        if element.tag == "note" and "pname" in given:
            given.setdefault("oct", "4")
        if element.tag == "chord" and (timed := element.find("note[@dur]")) is not None:
            for name in {"dur", "dots", "grace"} & timed.attrib.keys():
                given.setdefault(name, timed.attrib[name])
        for side in ("left", "right") if element.tag == "measure" else ():
            if given.get(side) in ("dbldotted", "dbldashed", "dblheavy", "dblsegno", "heavy"):
                given[side] = "dbl"
        if element.tag == "beamSpan":
            # music21 fails on one that starts or ends on a rest.
            element.tag = "annot"
        if element.tag in ("tuplet", "tupletSpan"):
            notes = int(given.setdefault("num", "3"))
            given.setdefault("numbase", str(3 if notes < 3 else 1 << (notes - 1).bit_length() - 1))
        if not set(given.get("artic", "").split()) <= ARTICULATIONS:
            del given["artic"]
            element.tag = "annot" if element.tag == "artic" else element.tag


def _imply_durations(score: Element) -> None:
    """A note with no length has the default, or else that of the note before it."""
    default = next(filter(None, (element.get("dur.default") for element in score.iter())), None)
    in_chords = set(score.iterfind(".//chord/note"))
    for layer in score.iter("layer"):
        last = "4"
        for element in layer.iter():
            if element.tag in ("note", "chord", "rest") and element not in in_chords:
                last = element.attrib.setdefault("dur", default or last)


def _imply_accidentals(score: Element) -> None:
    """In a file that never says how notes sound, the key signature and the bar decide."""
    if score.find(".//*[@accid.ges]") is not None:
        return
    signatures: dict[str | None, str] = {}
    for element in score.iter():
        if signature := element.get("key.sig"):
            if element.tag == "scoreDef":
                signatures.clear()
            signatures[element.get("n") if element.tag == "staffDef" else None] = signature
        for layer in element if element.tag == "staff" else ():
            signature = signatures.get(element.get("n"), signatures.get(None, "0"))
            count = int(signature[0]) if signature[0].isdigit() else 0
            altered = ("fcgdaeb" if signature[-1] == "s" else "beadgcf")[:count]
            bar: dict[tuple[str, str | None], str] = {}
            for note in layer.iterfind(".//note[@pname]"):
                name = note.attrib["pname"], note.get("oct")
                if written := next(filter(None, (e.get("accid") for e in note.iter())), None):
                    bar[name] = written.replace("x", "ss")
                elif name in bar or name[0] in altered:
                    note.set("accid.ges", bar.get(name, signature[-1]))


def _rests_for_beat_repeats(score: Element) -> None:
    count, unit = 4, 4
    for element in score.iter():
        if element.get("meter.count", "").isdigit() and element.get("meter.unit", "").isdigit():
            count, unit = int(element.attrib["meter.count"]), int(element.attrib["meter.unit"])
        if element.tag in ("beatRpt", "halfmRpt"):
            usual = "3" if count % 3 == 0 and unit > 4 else "1"
            units = Fraction(element.get("beatdef", usual))
            beats = (units if element.tag == "beatRpt" else Fraction(count, 2)) * 4 / unit
            length = duration.Duration(beats)
            value = duration.convertTypeToNumber(length.type)
            element.tag = "rest"
            element.attrib = {"dur": f"{value:g}", "dots": str(length.dots), ID: BEAT_REPEAT}


def _write_out_beats(measures: list[stream.Measure]) -> None:
    for measure in measures:
        for rest in (r for r in measure.recurse().notesAndRests if r.id == BEAT_REPEAT):
            start, beats = Fraction(rest.offset), Fraction(rest.quarterLength)
            shorthands(measure).append(Shorthand("beat-repeat", beats, start, start + beats))
    write_out(measures)
    for measure in measures:
        left = [rest for rest in measure.recurse().notesAndRests if rest.id == BEAT_REPEAT]
        if left and len(measure.voices) > 1:
            raise PhasewalkError(
                f"repeats a beat in one of several layers, in measure {measure.number}. "
                "Write the beat out."
            )


def _layers(measure: Element) -> Iterator[tuple[tuple[str, int], Element]]:
    for staff in measure.iterfind("staff"):
        for place, layer in enumerate(staff.iterfind("layer")):
            yield (staff.get("n", ""), place), layer


def _is_blank(layer: Element) -> bool:
    return all(child.tag == "mSpace" for child in layer)


def _write_out_measures(score: Element, copier: _Copier) -> list[tuple[Element, str, Shorthand]]:
    """One measure may stand for several, or be followed by blank ones for the others."""
    signs, done = [], list[dict[tuple[str, int], Element]]()
    parents = {child: parent for parent in score.iter() for child in parent}
    waiting = list(score.iter("measure"))[::-1]
    #: For each layer, its sign and the measures that the sign has yet to fill.
    running: dict[tuple[str, int], tuple[Shorthand, int]] = {}
    while waiting:
        measure = waiting.pop()
        done.append(layers := dict(_layers(measure)))
        for key, layer in layers.items():
            for child in (child for child in layer if child.tag in OF_MEASURES):
                kind, size = OF_MEASURES[child.tag]
                size = size or int(child.get("num", 1))
                running[key] = Shorthand(kind, size), size
        for key, (sign, left) in list(running.items()):
            repeats = sign.kind == "measure-repeat" and len(done) > sign.size
            model = done[-1 - int(sign.size)].get(key) if repeats else None
            layers[key][:] = [Element("mRest")] if model is None else copier.children(model)
            if not key[1] and (repeats or left == sign.size):
                signs.append((measure, key[0], sign))
            running[key] = sign, left - 1
        running = {key: state for key, state in running.items() if state[1] > 0}
        after = dict(_layers(waiting[-1])) if waiting else {}
        if not all(key in after and _is_blank(after[key]) for key in running):
            copier.spend(100)
            waiting.append(added := _blank_after(measure, parents[measure]))
            parents[added] = parents[measure]
    return signs


def _blank_after(measure: Element, parent: Element) -> Element:
    blank, number = Element("measure"), measure.get("n", "")
    if number.isdigit():
        blank.set("n", str(int(number) + 1))
    if "right" in measure.attrib:
        blank.set("right", measure.attrib.pop("right"))
    for staff in measure.iterfind("staff"):
        again = SubElement(blank, "staff", n=staff.get("n", ""))
        for place, _ in enumerate(staff.iterfind("layer"), 1):
            SubElement(SubElement(again, "layer", n=str(place)), "mRest")
    parent.insert(list(parent).index(measure) + 1, blank)
    return blank
