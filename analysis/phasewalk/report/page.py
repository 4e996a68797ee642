"""One HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Piece
from phasewalk.report.analysis import Record
from phasewalk.report.figures import Picture, pictures
from phasewalk.report.notation import MOST_BARS, can_engrave, engraved
from phasewalk.report.text import (
    bars_named,
    error_of,
    headline,
    provenance,
    source_of,
    summary,
    title_of,
)

#: Pieces after this many get a line each, or the page would be too big to open.
MOST_IN_FULL = 24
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
"""


def section_of(record: Record, piece: Piece | None) -> str:
    """Without the `piece`, a line."""
    title = escape(title_of(record))
    if "error" in record:
        return f"<p><b>{title}</b>: {escape(error_of(record))}</p>"
    about = f"<small>{escape(source_of(record))}. {escape(provenance(record))}</small>"
    if piece is None:
        return f"<p><b>{title}</b>: {escape(headline(record))}<br>{about}</p>"
    lines, shown = list(summary(record)), pictures(record)
    first_voice = next((n for n, (label, _) in enumerate(lines) if label == "Voice"), len(lines))
    try:
        svg = engraved(piece, record)
    except PhasewalkError as error:
        svg = None
        lines.insert(0, ("Notation", str(error)))
        first_voice += 1
    if svg:
        bars = bars_named(record)
        bars = f"The first {MOST_BARS} of {bars}" if record["written_bars"] > MOST_BARS else bars
        reading = f"{bars.capitalize()}. Notes of one colour are a motif."
        shown.insert(1, Picture("notation", "Notation", reading, svg))
    figures = "".join(map(_figure, shown))
    if not can_engrave():
        figures += f"<p>For notation, run <code>{WITH_NOTATION}</code> in Phasewalk's folder.</p>"
    return (
        f"<section><h1>{title}</h1><p>{escape(headline(record))}</p>{_table(lines[:first_voice])}"
        f"{figures}{_table(lines[first_voice:])}{about}</section>"
    )


def page_of(sections: Iterable[str]) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    return (
        f'<!doctype html><html lang="en"><head>{head}<title>Phasewalk analysis</title>'
        f"<style>{STYLE}</style></head><body>{''.join(sections)}</body></html>"
    ).encode("utf-8", "replace")


def _table(lines: list[tuple[str, str]]) -> str:
    rows = (f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table>{''.join(rows)}</table>"


def _figure(picture: Picture) -> str:
    # As an image, an SVG can neither run a script nor clash with another's ids.
    source = "data:image/svg+xml;base64," + b64encode(picture.svg.encode("utf-8")).decode("ascii")
    return (
        f'<figure class="{picture.name}"><h2>{picture.title}</h2><p>{picture.reading}</p>'
        f'<img alt="{picture.title}" src="{source}"></figure>'
    )
