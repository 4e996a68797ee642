"""Score files as pieces. music21 is handed text, never a path, so that it keeps no caches."""

import copy
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from xml.etree import ElementTree

from music21 import abcFormat, converter, mei, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter

from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.files import read_bytes
from phasewalk.formats.safe_xml import xml_parser
from phasewalk.formats.scores.layout import Stream
from phasewalk.formats.scores.sounding import piece_of
from phasewalk.music.clip import MAX_NOTES, Piece

#: For XML, packed or not. Text formats spend far fewer bytes on a note.
MAX_BYTES, MAX_TEXT_BYTES = 100_000_000, 4_000_000
MAX_ELEMENTS = 4_000_000
#: Without this, music21 lets an accidental hold for one note and not to the bar line.
ABC_VERSION = (2, 1, 0)


def read_scores(path: Path) -> list[Piece]:
    is_text = path.suffix.lower() in (".abc", ".krn")
    return decode_scores(read_bytes(path, MAX_TEXT_BYTES if is_text else MAX_BYTES), path)


def decode_scores(data: bytes, path: Path) -> list[Piece]:
    """`path` only gives the format and the name."""
    try:
        with quietly():
            works = _works(data, path.suffix.lower())
            if len(works) == 1:
                return [piece_of(works[0], path.stem)]
            return [
                piece_of(work, f"{path.stem[:24]}-{number}-{title_of(work)}".rstrip("-"))
                for number, work in enumerate(works, 1)
            ] or [Piece(path.stem, ())]
    except PhasewalkError as error:
        raise PhasewalkError(f"{path} {error}") from None
    except Exception as error:  # music21's parsers raise errors of every kind on bad input.
        raise PhasewalkError(
            f"{path} cannot be read as a score ({reason(error)}). Export it again as MusicXML."
        ) from None


def read_stream(music: Stream) -> list[Piece]:
    if not isinstance(music, stream.Stream):
        raise PhasewalkError(
            f"A {type(music).__name__} is not music. Give a path, Piece, Clip or music21 Stream."
        )
    with quietly():
        works = works_in(copy.deepcopy(music))
        pieces: list[Piece] = [piece_of(work, title_of(work) or "score") for work in works]
    return pieces or [Piece("score", ())]


@contextmanager
def quietly() -> Iterator[None]:
    """music21 remarks on every oddity of engraving, none of which a user can act on."""
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield


def reason(error: Exception) -> str:
    return one_line(str(error))[:120] or type(error).__name__


def title_of(work: Stream) -> str:
    return (work.metadata and work.metadata.bestTitle) or ""


def works_in(parsed: Stream) -> list[Stream]:
    return list(parsed.scores) if isinstance(parsed, stream.Opus) else [parsed]


def _works(data: bytes, suffix: str) -> list[Stream]:
    if not data.strip():
        raise PhasewalkError("is empty. Export it again.")
    if suffix == ".abc":
        return _tunes(_text(data))
    if suffix == ".krn":
        return works_in(converter.parseData(_text(data), format="humdrum"))
    root = _tree(_unzipped(data) if data.startswith(b"PK") else data)
    if root.tag.rpartition("}")[2] == "mei":
        return [mei.MeiToM21Converter(ElementTree.tostring(root, encoding="unicode")).run()]
    if root.tag == "score-timewise":
        _make_partwise(root)
    if root.tag != "score-partwise":
        raise PhasewalkError("is XML, but not MusicXML or MEI. Export the music as MusicXML.")
    importer = MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    return [importer.stream]


def _text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def _tunes(text: str) -> list[Stream]:
    header, *tunes = re.split(r"^(?=X:)", text, flags=re.MULTILINE)
    shared = "".join(re.findall(r"^(?:[LM]:|%abc|%%).*\n", header, flags=re.MULTILINE))
    works: list[Stream] = []
    for tune in [shared + tune for tune in tunes] or [header]:
        handler = abcFormat.ABCHandler(abcVersion=ABC_VERSION)
        handler.process(tune)
        works.append(abcFormat.translate.abcToStreamScore(handler))
        for part in works[-1].getElementsByClass(stream.Part):
            _number_measures(part)
    return works


def _number_measures(part: stream.Part) -> None:
    """ABC has no numbers. As in print, a pickup is 0, and a bar split by a repeat counts once."""
    number, room = 0, 0.0
    for place, measure in enumerate(part.getElementsByClass(stream.Measure)):
        length, full = float(measure.quarterLength), float(measure.barDuration.quarterLength)
        if length < room + 1e-6:
            room -= length
        elif place or length >= full:
            number, room = number + 1, full - length
        measure.number = number


def _unzipped(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            if archive.getinfo(name).file_size > MAX_BYTES:
                raise PhasewalkError(
                    f"unpacks to over {MAX_BYTES // 10**6} MB. Export one movement at a time."
                )
            with archive.open(name) as file:
                return file.read(MAX_BYTES)

        names, index = archive.namelist(), "META-INF/container.xml"
        listed = _tree(member(index)).iterfind(".//{*}rootfile") if index in names else ()
        wanted = [entry.get("full-path", "") for entry in listed]
        wanted += [name for name in names if name.endswith("xml") and name != index]
        for name in wanted:
            if name in names:
                return member(name)
    raise PhasewalkError("holds no score. Export it again as MusicXML.")


def _tree(data: bytes) -> ElementTree.Element:
    """Checked in a first pass that builds nothing."""
    elements = notes = 0

    def count(tag: str, _: object) -> None:
        nonlocal elements, notes
        elements, notes = elements + 1, notes + (tag == "note")
        if notes > MAX_NOTES or elements > MAX_ELEMENTS:
            raise PhasewalkError(
                f"has over {MAX_NOTES:,} notes or {MAX_ELEMENTS:,} XML elements. "
                "Export one movement at a time."
            )

    parser = xml_parser()
    parser.StartElementHandler = count
    parser.Parse(data, True)
    return ElementTree.fromstring(data)


def _make_partwise(root: ElementTree.Element) -> None:
    parts: dict[str, ElementTree.Element] = {}
    for measure in root.findall("measure"):
        root.remove(measure)
        for part in measure.findall("part"):
            name = part.get("id", "")
            if name not in parts:
                parts[name] = ElementTree.SubElement(root, "part", id=name)
            ElementTree.SubElement(parts[name], "measure", measure.attrib).extend(part)
    root.tag = "score-partwise"
