"""What music21 drops from MusicXML: cue notes, frets, tunings, signs that stand for bars, and the
velocities of a chord's notes.

They are taken from the XML before music21 reads it, kept in the `editorial` of notes and
measures, and put back into the XML that music21 writes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from music21 import duration, instrument, stream
from music21.musicxml.m21ToXml import ScoreExporter, typeToMusicXMLType
from music21.musicxml.xmlToM21 import MusicXMLImporter, musicXMLTypeToType

from phasewalk.formats.scores.layout import instrument_of, members, own_velocity, remembered
from phasewalk.formats.scores.shorthand import Shorthand, shorthands, still_true, write_out
from phasewalk.music.clip import MAX_BEATS

#: Starts the `level` text or the `id` by which a note is known again on music21's other side.
TAG = "phasewalk-"
#: For each staff, by its number from 1 or 0 for all: a measure's index, and what it has.
Found = dict[int, list[tuple[int, Shorthand | str]]]


def read_musicxml(root: Element) -> stream.Score:
    found = {}
    for part in root.iterfind("part"):
        _add_resting_measures(part)
        found[part.get("id", "")] = _take_signs(part)
    is_tagged = sum(map(_tag, root.iter("note")))
    importer = MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    for member in _members(importer.stream) if is_tagged else ():
        _untag(member)
    for name, staff in importer.m21PartObjectsById.items():
        _one_transposition(staff)
        owner, joined, number = str(name).rpartition("-Staff")
        signs = found.get(owner if joined else name, {})
        measures = list(staff.getElementsByClass(stream.Measure))
        for n, sign in [*signs.get(0, ()), *signs.get(int(number) if joined else 1, ())]:
            if isinstance(sign, str):
                measures[n].editorial.staff_details = sign
            else:
                shorthands(measures[n]).append(sign)
        write_out(measures if signs else [])
    return importer.stream


def _one_transposition(staff: stream.Part) -> None:
    """music21 keeps an instrument's usual transposition before the file's, and writes that one."""
    for usual in [p for p in staff.getElementsByClass(instrument.Instrument) if not p.offset][:-1]:
        staff.remove(usual)


def _members(score: stream.Score) -> Iterator[Any]:
    return (member for element in score.recurse().notesAndRests for member in members(element))


def _tag(note: Element) -> bool:
    facts = ["cue"] if note.find("cue") is not None else []
    for technical in note.iterfind("notations/technical"):
        string, fret = technical.find("string"), technical.find("fret")
        if string is not None and fret is not None:
            facts.append(f"{int(string.text or 1)}:{int(fret.text or 0)}")
            technical.remove(string)
            technical.remove(fret)
    if facts:
        for old in [*note.findall("level"), *note.findall("footnote")]:
            note.remove(old)
        SubElement(note, "level").text = TAG + " ".join(facts)
    # A cue's tie is only drawn, and music21 reads only those that sound.
    for tied in note.findall("notations/tied") if "cue" in facts else ():
        SubElement(note, "tie", type=tied.get("type", "start"))
    return bool(facts)


def _untag(member: Any) -> None:
    for comment in list(remembered(member, "comments") or ()):
        if (text := comment.levelInformation or "").startswith(TAG):
            member.editorial.comments.remove(comment)
            for fact in text.removeprefix(TAG).split():
                if fact == "cue":
                    member.editorial.cue = True
                else:
                    member.editorial.stop = tuple(map(int, fact.split(":")))


def _add_resting_measures(part: Element) -> None:
    """Some programs write a multi-bar rest as one measure, and skip the others' numbers."""
    measures, children = part.findall("measure"), list[Element]()
    for measure, after in zip(measures, [*measures[1:], None], strict=True):
        children.append(measure)
        count = int(measure.findtext("attributes/measure-style/multiple-rest") or 1)
        numbers = [m.get("number", "") for m in (measure, after) if m is not None]
        if count < 2 or count + len(children) > MAX_BEATS or not all(map(str.isdigit, numbers)):
            continue
        if after is None or int(numbers[1]) - int(numbers[0]) == count:
            first = int(numbers[0])
            children += [Element("measure", number=str(first + n)) for n in range(1, count)]
            for element in list(measure):
                closes = element.tag == "barline" and element.get("location", "right") == "right"
                if closes or element.tag in ("note", "backup", "forward"):
                    measure.remove(element)
                if closes:
                    children[-1].append(element)
    part[:] = children


def _timed(part: Element) -> Iterator[list[tuple[Fraction, Element]]]:
    """For each measure, its children and then itself, with the beats to each and to its end."""
    divisions = Fraction(1)
    for measure in part.iterfind("measure"):
        now, end, timed = Fraction(), Fraction(), []
        for child in measure:
            timed.append((now, child))
            if child.tag == "attributes":
                divisions = Fraction(child.findtext("divisions") or divisions) or divisions
            elif child.tag in ("note", "backup", "forward") and child.find("chord") is None:
                beats = Fraction((child.findtext("duration") or "").strip() or 0) / divisions
                now += -beats if child.tag == "backup" else beats
                end = max(end, now)
        yield [*timed, (end, measure)]


def _take_signs(part: Element) -> Found:
    found: Found = defaultdict(list)
    if all(part.find(f"*/attributes/{tag}") is None for tag in ("measure-style", "staff-details")):
        return found
    running: dict[tuple[int, str], Shorthand] = {}
    beat, full = Fraction(1), Fraction(4)
    for n, timed in enumerate(_timed(part)):
        for now, attributes in (entry for entry in timed if entry[1].tag == "attributes"):
            above, below = (attributes.findtext(f"time/{t}", "") for t in ("beats", "beat-type"))
            if above.isdigit() and below.isdigit():
                full = Fraction(4 * int(above), int(below))
                beat = Fraction(12 if int(above) % 3 == 0 and int(below) > 4 else 4, int(below))
            for details in attributes.iterfind("staff-details[staff-lines]"):
                found[int(details.get("number", 1))].append((n, tostring(details, "unicode")))
            for style in attributes.findall("measure-style"):
                attributes.remove(style)
                for element in style:
                    staff, kind = int(style.get("number", 0)), element.tag
                    if (old := running.pop((staff, kind), None)) and old.start < now:
                        found[staff].append((n, replace(old, end=now)))
                    if element.get("type") != "stop":
                        xml = tostring(element, "unicode").strip()
                        running[staff, kind] = Shorthand(kind, _size(element, beat), now, None, xml)
        for (staff, kind), sign in list(running.items()):
            end = (timed[-1][0] or full) if kind == "beat-repeat" else None
            if end is None or sign.start < end:
                found[staff].append((n, replace(sign, end=end)))
            running[staff, kind] = replace(sign, start=Fraction())
            if kind == "multiple-rest":
                del running[staff, kind]
    return found


def _size(element: Element, beat: Fraction) -> Fraction | int:
    if element.tag != "beat-repeat":
        return max(int((element.text or "").strip() or 1), 1)
    if name := element.findtext("slash-type"):
        dots = len(element.findall("slash-dot"))
        return Fraction(duration.convertTypeToQuarterLength(musicXMLTypeToType(name), dots))
    return beat


def write_musicxml(score: stream.Score) -> bytes:
    """The score is changed."""
    tagged: dict[str | None, Any] = {}
    for member in _members(score):
        if remembered(member, "cue") or remembered(member, "stop") or own_velocity(member):
            member.id = f"{TAG}{len(tagged)}"
            tagged[member.id] = member
    players = defaultdict(list)
    for staff in score.parts:
        players[instrument_of(staff)].append(list(staff.getElementsByClass(stream.Measure)))
    exporter = ScoreExporter(score, makeNotation=False)
    root = exporter.parse()
    for note in root.iter("note"):
        if note.get("id") in tagged:
            _restore(note, tagged[note.attrib.pop("id")])
    parts = root.findall("part")
    for part, staves in zip(parts, players.values(), strict=False):
        for number, measures in enumerate(staves if len(parts) == len(players) else (), 1):
            _put_signs(part, measures, {"number": str(number)} if len(staves) > 1 else {})
    _remove_default_credits(root)
    return bytes(exporter.asBytes())


def _restore(note: Element, member: Any) -> None:
    if velocity := own_velocity(member):
        # In percent of a forte, which is 90.
        note.set("dynamics", f"{velocity * 100 / 90:.2f}")
    if remembered(member, "cue"):
        note.insert(note.find("grace") is not None, Element("cue"))
        for tie in note.findall("tie"):
            note.remove(tie)
    if stop := remembered(member, "stop"):
        if (notations := note.find("notations")) is None:
            note.insert(len(note) - len(note.findall("lyric")), notations := Element("notations"))
        if (technical := notations.find("technical")) is None:
            technical = SubElement(notations, "technical")
        for tag, number in zip(("string", "fret"), stop, strict=True):
            SubElement(technical, tag).text = str(number)


def _put_signs(part: Element, measures: Sequence[stream.Measure], staff: dict[str, str]) -> None:
    written = part.findall("measure")
    for measure, element in zip(measures, written, strict=False):
        if text := remembered(measure, "staff_details"):
            _put_details(element, fromstring(text), staff)
    if not (edges := list(_edges(still_true(measures)))):
        return
    timed = list(_timed(part))
    for n, offset, sign in edges:
        later = (
            child
            for now, child in timed[n]
            if child.tag in ("note", "forward") and child.find("chord") is None
            if not offset or (now >= offset and child.findtext("staff") == staff.get("number"))
        )
        following, attributes = next(later, None), Element("attributes")
        SubElement(attributes, "measure-style", staff).append(sign)
        children = list(written[n])
        place = len(children) if following is None else children.index(following)
        written[n].insert(place, attributes)


def _edges(signs: Sequence[Sequence[Shorthand]]) -> Iterator[tuple[int, Fraction, Element]]:
    """Where each run of a sign starts and stops: the measure, the beats into it, the element."""
    running: list[Shorthand] = []
    for n, here in enumerate(signs):
        carried = {(sign.kind, sign.size) for sign in running}
        kept = {(sign.kind, sign.size) for sign in here if not sign.start} & carried
        for kind, _ in sorted(carried - kept):
            yield n, Fraction(), Element(kind, type="stop")
        running = []
        for sign in here:
            if sign.start or (sign.kind, sign.size) not in kept:
                yield n, sign.start, _opening(sign)
            if sign.end is not None:
                yield n, sign.end, Element(sign.kind, type="stop")
            elif sign.kind != "multiple-rest":
                running.append(sign)


def _opening(sign: Shorthand) -> Element:
    if sign.xml:
        return fromstring(sign.xml)
    element = Element(sign.kind, {} if sign.kind == "multiple-rest" else {"type": "start"})
    if sign.kind == "beat-repeat":
        length = duration.Duration(sign.size)
        SubElement(element, "slash-type").text = typeToMusicXMLType(length.type)
        element.extend([Element("slash-dot") for _ in range(length.dots)])
    else:
        element.text = str(sign.size)
    return element


def _put_details(measure: Element, details: Element, staff: dict[str, str]) -> None:
    if (attributes := measure.find("attributes")) is None:
        measure.insert(0, attributes := Element("attributes"))
    for old in attributes.findall("staff-details"):
        if old.get("number", "1") == staff.get("number", "1"):
            attributes.remove(old)
    details.attrib.pop("number", None)
    details.attrib.update(staff)
    later = [child for child in attributes if child.tag in ("transpose", "measure-style")]
    attributes.insert(len(attributes) - len(later), details)


def _remove_default_credits(root: Element) -> None:
    """music21 gives its own name to a score that has no title or composer."""
    for parent in (root, *root.findall("identification"), *root.findall("work")):
        for child in list(parent):
            if child.text in ("Music21", "Music21 Fragment"):
                parent.remove(child)


def make_partwise(root: Element) -> None:
    parts: dict[str, Element] = {}
    for measure in root.findall("measure"):
        root.remove(measure)
        for part in measure.findall("part"):
            name = part.get("id", "")
            if name not in parts:
                parts[name] = SubElement(root, "part", id=name)
            SubElement(parts[name], "measure", measure.attrib).extend(part)
    root.tag = "score-partwise"
