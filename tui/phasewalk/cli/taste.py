"""`taste` and its subcommands."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted, one_line
from phasewalk.jobs import read_recipe
from phasewalk.store.home import data_folder
from phasewalk.store.taste import Taste, load_taste, record_verdict, role_of, save_taste, tilts_of
from phasewalk.variation.moves import read_moves
from phasewalk.variation.recipe import recipe_hash

app = App(name="taste", help="Show, teach, reset or switch off what is learned from Keep.")
Takes = Annotated[Path, Parameter(name="TAKE")]


@app.default
def show() -> None:
    taste = load_taste(data_folder())
    tilts = sorted(tilts_of(taste).items(), key=lambda each: -each[1])
    if not taste.is_on:
        print("Your taste is off. To use it again, run: phasewalk taste on")
    elif not tilts:
        print(
            "Nothing is learned yet. Press Keep and Discard in Live, or run: phasewalk taste keep"
        )
    for role in sorted({role_of(move) for move, _ in tilts}):
        print(role.capitalize())
        for move, tilt in (each for each in tilts if role_of(each[0]) == role):
            count, way = taste.moves[move], "more" if tilt > 0 else "less"
            verdicts = f"kept {count.kept:.0f}, discarded {count.discarded:.0f}"
            print(f"  {way} {abs(tilt):.2f}  {one_line(count.words):<31}{verdicts}")


@app.command
def keep(*takes: Takes) -> None:
    """Count these takes as kept. No file is changed."""
    _record(takes, is_kept=True)


@app.command
def discard(*takes: Takes) -> None:
    """Count these takes as discarded. No file is changed."""
    _record(takes, is_kept=False)


def _record(takes: tuple[Path, ...], *, is_kept: bool) -> None:
    if not takes:
        raise PhasewalkError("No take was named. Give the files of some.")
    if not load_taste(data_folder()).is_on:
        raise PhasewalkError("Your taste is off, so it learns nothing. Run: phasewalk taste on")
    # The part files of one take have one recipe.
    given = {recipe_hash(recipe): recipe.moves for recipe in map(read_recipe, takes)}
    moves, repeats = [], 0
    for take, text in given.items():
        if record_verdict(data_folder(), text, is_kept=is_kept, take=take):
            moves.append(text)
        elif read_moves(text):
            repeats += 1
    named = [
        f"{role_of(move)}: {words}" for text in moves for move, words in read_moves(text).items()
    ]
    print(f"Learned from {counted(len(moves), 'take')}. {'; '.join(named)}".rstrip())
    if repeats:
        print(f"Skipped {counted(repeats, 'take')} that you had already judged so.")


@app.command
def reset() -> None:
    """Forget all that was learned, and switch it on."""
    save_taste(data_folder(), Taste())
    show()


@app.command
def off() -> None:
    """Neither learn nor use it. What was learned stays stored."""
    save_taste(data_folder(), replace(load_taste(data_folder()), is_on=False))
    show()


@app.command
def on() -> None:
    """Learn and use it again."""
    save_taste(data_folder(), replace(load_taste(data_folder()), is_on=True))
    show()
