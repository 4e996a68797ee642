"""What the user has kept and discarded, and the tilt that this gives to the choice of takes."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import msgspec

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.parameters import TASTE
from phasewalk.store.home import write_whole
from phasewalk.variation.moves import MOVE, read_moves

TASTE_FORMAT = 1
#: Each verdict on a role leaves this much of its earlier ones, so that a taste can change.
MEMORY = 0.99
#: A move counts as having had so many verdicts at its role's usual rate.
PRIOR = 2
#: In the critic's units: the tilt for being kept wholly above that rate, and the greatest tilt.
#: The greatest is less than what a gesture loses by leading a take, so takes still differ.
GAIN, MOST = 1.5, 0.7
#: Smaller tilts are left out, and the oldest moves beyond this many are forgotten.
LEAST, MOST_MOVES = 0.05, 100
#: So many takes' verdicts are remembered. Older ones have faded.
MOST_TAKES = 500
Move = Annotated[str, msgspec.Meta(pattern=rf"^{MOVE}\Z")]
Verdicts = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Count(msgspec.Struct):
    #: What a producer would call the move.
    words: str
    kept: Verdicts = 0.0
    discarded: Verdicts = 0.0


class Taste(msgspec.Struct):
    format: int = TASTE_FORMAT
    is_on: bool = True
    #: By role and gesture, as in "drums/ride", from the one that was judged longest ago.
    moves: dict[Move, Count] = {}
    #: By a take's hash: whether it was last kept, from the one that was judged longest ago.
    takes: dict[str, bool] = {}


def load_taste(home: Path) -> Taste:
    if not (path := home / "taste.json").exists():
        return Taste()
    try:
        text = read_bytes(path, 1_000_000).decode("utf-8-sig", "replace")
        taste = msgspec.json.decode(text, type=Taste)
    except msgspec.DecodeError as error:
        raise PhasewalkError(f"{path} is damaged ({error}). Run: phasewalk taste reset") from None
    if taste.format > TASTE_FORMAT:
        raise PhasewalkError(f"{path} is from a newer Phasewalk. Upgrade to use it.")
    return taste


def save_taste(home: Path, taste: Taste) -> None:
    write_whole(home / "taste.json", msgspec.json.format(msgspec.json.encode(taste)) + b"\n")


def record_verdict(home: Path, moves: str, *, is_kept: bool, take: str = "") -> bool:
    """Whether anything was learned. Nothing is while the taste is off.

    `moves` is the text in a take's recipe. With its hash as `take`, a repeated verdict is ignored.
    """
    taste, named = load_taste(home), read_moves(moves)
    if not (taste.is_on and named) or taste.takes.pop(take, None) == is_kept:
        return False
    if take:
        taste.takes = dict([*taste.takes.items(), (take, is_kept)][-MOST_TAKES:])
    roles = set(map(role_of, named))
    for count in (count for move, count in taste.moves.items() if role_of(move) in roles):
        count.kept, count.discarded = (round(MEMORY * n, 3) for n in (count.kept, count.discarded))
    for move, words in named.items():
        old = taste.moves.pop(move, Count(words))
        taste.moves[move] = Count(words, old.kept + is_kept, old.discarded + (not is_kept))
    taste.moves = dict(list(taste.moves.items())[-MOST_MOVES:])
    save_taste(home, taste)
    return True


def role_of(move: str) -> str:
    return move.partition("/")[0]


def tilts_of(taste: Taste) -> dict[str, float]:
    """Each move is set against its role's rate, which is a half for one who never discards."""
    kept, judged, tilts = defaultdict[str, float](float), defaultdict[str, float](float), {}
    for move, count in taste.moves.items():
        kept[role_of(move)] += count.kept
        judged[role_of(move)] += count.kept + count.discarded
    for move, count in taste.moves.items():
        rate = min((kept[role_of(move)] + 1) / (judged[role_of(move)] + 2), 0.5)
        verdicts = count.kept + count.discarded
        tilt = GAIN * (count.kept - rate * verdicts) / (verdicts + PRIOR)
        tilts[move] = round(min(max(tilt, -MOST), MOST), 2)
    return {move: tilt for move, tilt in tilts.items() if abs(tilt) >= LEAST}


def taste_value(home: Path, asked: object, *, by_default: bool) -> object:
    """The value of `taste` with which a job runs, so that its recipe has the tilts themselves."""
    word = str(asked or TASTE.default).strip().lower()
    if word != "mine" and not (word == TASTE.default and by_default):
        return asked
    taste = load_taste(home)
    tilts = tilts_of(taste) if taste.is_on or word == "mine" else {}
    return ",".join(f"{move}={tilt:g}" for move, tilt in sorted(tilts.items())) or None
