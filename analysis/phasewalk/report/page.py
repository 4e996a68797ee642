"""One HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Piece
from phasewalk.report.analysis import Record
from phasewalk.report.chord_table import HEADING, READING, chord_cells
from phasewalk.report.figures import Picture, pictures
from phasewalk.report.notation import MOST_BARS, can_engrave, engraved
from phasewalk.report.text import (
    CADENCE_SIGNS,
    MOTIF_COLOURS,
    NON_CHORD_SIGNS,
    bars_named,
    error_of,
    estimate_lines,
    headline,
    provenance,
    source_of,
    summary,
    title_of,
)

#: Pieces after this many get a line each, or the page would be too big to open.
MOST_IN_FULL = 24
OF_ESTIMATES = ("portrait", "recurrence", "bands")
WITH_NOTATION = 'uv tool install --reinstall ".[notation]"'
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin: 0; font-size: 1.1rem } p { margin: .2rem 0 }
figure { margin: 1.5rem 0 } img { width: 100% } small, figure p { color: #566270 }
.portrait, .recurrence { display: inline-block; vertical-align: top; width: min(100%, 31rem);
                         margin-right: 2rem }
table { margin: 1rem 0 } td { padding-left: 1rem }
th { text-align: left; vertical-align: top; white-space: pre; font-weight: 600 }
.chords { border-collapse: collapse; width: 100%; font-size: .9rem }
.chords th, .chords td { padding: .1rem 1.2rem .1rem 0; vertical-align: top; white-space: nowrap }
.chords td:last-child { white-space: normal; width: 100% }
.chords .bar { border-top: 1px solid #d5dbe1 } .chords td:nth-child(4) { font-weight: 600 }
"""


def section_of(record: Record, piece: Piece | None, estimates: bool) -> str:
    """Without the `piece`, a line."""
    title = escape(title_of(record))
    if "error" in record:
        return f"<p><b>{title}</b>: {escape(error_of(record))}</p>"
    about = f"<small>{escape(source_of(record))}. {escape(provenance(record))}</small>"
    if piece is None:
        return f"<p><b>{title}</b>: {escape(headline(record))}<br>{about}</p>"
    shown = [each for each in pictures(record) if estimates or each.name not in OF_ESTIMATES]
    charts = list(map(_figure, shown))
    parts = [_table(summary(record)), *charts[:1], _notation(piece, record), _chords(record)]
    parts += [*charts[1:], _table(estimate_lines(record)) if estimates else ""]
    heading = f"<h1>{title}</h1><p>{escape(headline(record))}</p>"
    return f"<section>{heading}{''.join(parts)}{about}</section>"


def page_of(sections: Iterable[str]) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    return (
        f'<!doctype html><html lang="en"><head>{head}<title>Phasewalk analysis</title>'
        f"<style>{STYLE}</style></head><body>{''.join(sections)}</body></html>"
    ).encode("utf-8", "replace")


def _table(lines: Iterable[tuple[str, str]]) -> str:
    rows = (f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table>{''.join(rows)}</table>"


def _chords(record: Record) -> str:
    rows = []
    for cells in chord_cells(record):
        opening = '<tr class="bar">' if cells[0] else "<tr>"
        rows.append(opening + "".join(f"<td>{escape(cell)}</td>" for cell in cells) + "</tr>")
    if not rows:
        return ""
    heading = "".join(f"<th>{name}</th>" for name in HEADING)
    return (
        f'<figure><h2>Chords by bar</h2><p>{READING}</p><table class="chords">'
        f"<thead><tr>{heading}</tr></thead><tbody>{''.join(rows)}</tbody></table></figure>"
    )


def _notation(piece: Piece, record: Record) -> str:
    if not can_engrave():
        return f"<p>For notation, run <code>{WITH_NOTATION}</code> in Phasewalk's folder.</p>"
    try:
        pages = engraved(piece, record)
    except PhasewalkError as error:
        return _table([("Notation", str(error))])
    if not pages:
        return ""
    bars = bars_named(record)
    bars = f"The first {MOST_BARS} of {bars}" if record["written_bars"] > MOST_BARS else bars
    colours = zip(MOTIF_COLOURS, record["motifs"], strict=False)
    legend = [
        f'<b style="color: {colour}">Motif {number}</b>'
        for number, (colour, _) in enumerate(colours, 1)
    ]
    reading = [f"{bars.capitalize()}.", f"{', '.join(legend)}." if legend else ""]
    if "chords" in record["tonal"]:
        reading.append(_key_to_signs(record))
    images = "".join(_image("Notation", svg) for svg in pages)
    return f'<figure class="notation"><h2>Notation</h2><p>{" ".join(reading)}</p>{images}</figure>'


def _key_to_signs(record: Record) -> str:
    used = {each["cadence"] for each in record["tonal"]["cadences"]}
    signs = [f"{sign} {name} cadence" for name, sign in CADENCE_SIGNS.items() if name in used]
    used = {each["kind"] for each in record["non_chord_notes"]}
    signs += [f"{sign} {name}" for name, sign in NON_CHORD_SIGNS.items() if name in used]
    return f"A grey numeral with ? is doubtful. {'; '.join(signs)}{'.' if signs else ''}"


def _figure(picture: Picture) -> str:
    return (
        f'<figure class="{picture.name}"><h2>{picture.title}</h2><p>{picture.reading}</p>'
        f"{_image(picture.title, picture.svg)}</figure>"
    )


def _image(title: str, svg: str) -> str:
    # As an image, an SVG can neither run a script nor clash with another's ids.
    source = "data:image/svg+xml;base64," + b64encode(svg.encode("utf-8")).decode("ascii")
    return f'<img alt="{title}" src="{source}">'
