"""The XML of a MusicXML or MEI file, packed or not, read within limits."""

import io
import re
import zipfile
from xml.etree import ElementTree

from phasewalk.errors import PhasewalkError
from phasewalk.formats.safe_xml import xml_parser
from phasewalk.music.clip import MAX_NOTES

#: Packed or not.
MAX_BYTES = 100_000_000
MAX_ELEMENTS = 4_000_000


def unzipped(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            if archive.getinfo(name).file_size > MAX_BYTES:
                raise PhasewalkError(
                    f"unpacks to over {MAX_BYTES // 10**6} MB. Export one movement at a time."
                )
            with archive.open(name) as file:
                return file.read(MAX_BYTES)

        names, index = archive.namelist(), "META-INF/container.xml"
        listed = parse_xml(member(index)).iterfind(".//{*}rootfile") if index in names else ()
        wanted = [entry.get("full-path", "") for entry in listed]
        wanted += [name for name in names if name.endswith("xml") and name != index]
        for name in wanted:
            if name in names:
                return member(name)
    raise PhasewalkError("holds no score. Export it again as MusicXML.")


def parse_xml(data: bytes) -> ElementTree.Element:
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

    # A file that was converted to UTF-8 often still says UTF-16, which would not read as ASCII.
    data = re.sub(rb"(?i)^(.{0,3}<\?xml[^>]*encoding=.)UTF-16", rb"\1UTF-8", data, count=1)
    parser = xml_parser()
    parser.StartElementHandler = count
    parser.Parse(data, True)
    return ElementTree.fromstring(data)
