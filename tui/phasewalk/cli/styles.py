"""`learn` and `styles`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from rich.console import Console
from rich.progress import Progress

from phasewalk import style
from phasewalk.cli.options import Paths, Replace
from phasewalk.cli.sources import sources_in
from phasewalk.errors import PhasewalkError, counted, one_line
from phasewalk.formats.scores.piece import Unread
from phasewalk.music.clip import Piece
from phasewalk.store import styles

app = App(name="styles", help="List and delete styles.")


def learn(
    paths: Paths,
    /,
    *,
    name: Annotated[str, Parameter(help="What to call it, for --style.")],
    replace: Replace = False,
) -> None:
    styles.place_for_style(name, replace=replace)
    hidden = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=hidden) as bars:
        bar = bars.add_task("Reading", total=None)
        pieces = _library(paths)
        bars.update(bar, description="Learning", total=1)
        learned = style.learn(pieces, lambda done: bars.update(bar, completed=done))
    styles.save_style(name, learned, replace=replace)
    print(one_line(f"Learned {name} from {_size(learned)}. Use it with `phasewalk vary --style`."))


@app.default
def list_styles() -> None:
    for name in styles.style_names():
        try:
            print(one_line(f"{name}: {_size(styles.load_style(name))}"))
        except PhasewalkError as error:
            print(one_line(f"{name}: {error}"))
    if not styles.style_names():
        print("No styles yet. Make one with `phasewalk learn FOLDER --name NAME`.")


@app.command
def delete(name: str, /) -> None:
    """Delete a style."""
    styles.delete_style(name)


def _library(paths: list[Path]) -> list[Piece]:
    pieces: list[Piece] = []
    notes = 0
    for path, source in sources_in(paths):
        if isinstance(source, PhasewalkError):
            print(one_line(f"Skipped: {source}"), file=sys.stderr)
        elif not any(clip.notes for piece in source.pieces for clip in piece.clips):
            print(one_line(f"Skipped: {path} has no notes."), file=sys.stderr)
        else:
            for piece in source.pieces:
                if isinstance(piece, Unread):
                    print(one_line(f"Skipped {piece.name}: {piece.reason}"), file=sys.stderr)
                if count := sum(len(clip.notes) for clip in piece.clips):
                    pieces.append(Piece(piece.name, piece.clips))
                    notes += count
        # Learning will refuse it, so the rest need not be read.
        if notes > style.MOST_NOTES:
            break
    return pieces


def _size(learned: style.Style) -> str:
    return f"{counted(learned.pieces, 'piece')}, {learned.notes:,} notes"
