"""The order in which a score's measures are played.

music21's own expander copies every measure, and refuses the unbalanced repeats of real editions.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from music21 import bar, expressions, repeat, spanner, stream

from phasewalk.errors import PhasewalkError

MAX_MEASURES = 100_000
TOO_LONG = f"plays over {MAX_MEASURES:,} measures. Check its repeat signs."


@dataclass
class Signs:
    """What one measure says about where to go."""

    opens: bool = False
    #: How often the passage that ends here is played, or 0 if none ends here.
    times: int = 0
    #: The passes on which it is played, if it lies under an ending's bracket.
    endings: set[int] = field(default_factory=set)
    marks: set[type] = field(default_factory=set)


FROM_THE_TOP = {repeat.DaCapo, repeat.DaCapoAlFine, repeat.DaCapoAlCoda}
FROM_THE_SIGN = {repeat.DalSegno, repeat.DalSegnoAlFine, repeat.DalSegnoAlCoda}

#: In small letters, with no stops or spaces.
JUMPS: dict[str, type[repeat.RepeatExpression]] = {
    r"(dc|dacapo)alfine": repeat.DaCapoAlFine,
    r"(dc|dacapo)alcoda": repeat.DaCapoAlCoda,
    r"dc|dacapo": repeat.DaCapo,
    r"(ds|dalsegno)alfine": repeat.DalSegnoAlFine,
    r"(ds|dalsegno)alcoda": repeat.DalSegnoAlCoda,
    r"ds|dalsegno": repeat.DalSegno,
    r"(to|da|al)?coda": repeat.Coda,
    r"segno": repeat.Segno,
    r"fine": repeat.Fine,
}


def jump_in(words: str) -> repeat.RepeatExpression | None:
    letters = re.sub(r"[^a-z]", "", words.lower())
    return next((kind() for name, kind in JUMPS.items() if re.fullmatch(name, letters)), None)


def signs_of(score: stream.Score, staves: Sequence[Sequence[stream.Measure]]) -> list[Signs]:
    """A sign in any staff holds for all. The staves must have the same measures."""
    signs = [Signs() for _ in staves[0]]
    places = {id(measure): n for staff in staves for n, measure in enumerate(staff)}
    for staff in staves:
        for n, measure in enumerate(staff):
            for side, line in enumerate((measure.leftBarline, measure.rightBarline)):
                if not isinstance(line, bar.Repeat):
                    continue
                if line.direction == "start" and n + side < len(signs):
                    signs[n + side].opens = True
                elif line.direction == "end" and n + side > 0:
                    signs[n + side - 1].times = line.times or 2
            signs[n].marks |= set(map(type, measure.getElementsByClass(repeat.RepeatExpression)))
            for words in measure.getElementsByClass(expressions.TextExpression):
                if jump := jump_in(words.content or ""):
                    signs[n].marks.add(type(jump))
    for bracket in score.recurse().getElementsByClass(spanner.RepeatBracket):
        if under := [places[id(m)] for m in bracket.getSpannedElements() if id(m) in places]:
            for sign in signs[min(under) : max(under) + 1]:
                sign.endings |= set(bracket.numberRange)
    return signs


def playing_order(signs: Sequence[Signs]) -> list[int]:
    """After a da capo or dal segno, repeats are not taken again."""
    order = _with_repeats(signs)
    last = {measure: place for place, measure in enumerate(order)}
    codas = [n for n, sign in enumerate(signs) if repeat.Coda in sign.marks]
    played: list[int] = []
    resume = 0
    for place, n in enumerate(order):
        if n < resume:
            continue
        played.append(n)
        if last[n] == place and signs[n].marks & (FROM_THE_TOP | FROM_THE_SIGN):
            coda = next((later for later in codas if later > n), None)
            again, leaves = _second_time(signs, n, has_coda=coda is not None)
            played += again
            resume = coda if coda and leaves else 0
        if len(played) > MAX_MEASURES:
            raise PhasewalkError(TOO_LONG)
    return played


def _second_time(signs: Sequence[Signs], jump: int, *, has_coda: bool) -> tuple[list[int], bool]:
    """The measures that a jump plays again, and whether they end by leaving for the coda."""
    segnos = [n for n in range(jump) if repeat.Segno in signs[n].marks]
    played = []
    for n in range(segnos[-1] if segnos and signs[jump].marks & FROM_THE_SIGN else 0, jump + 1):
        if _is_early_ending(signs, n):
            continue
        played.append(n)
        if has_coda and repeat.Coda in signs[n].marks:
            return played, True
        if repeat.Fine in signs[n].marks:
            break
    return played, False


def _is_early_ending(signs: Sequence[Signs], at: int) -> bool:
    for n in range(at, len(signs)):
        if not signs[n].endings or signs[n].endings != signs[at].endings:
            break
        if signs[n].times:
            return True
    return False


def _has_ending(signs: Sequence[Signs], start: int, at: int, turn: int) -> bool:
    """Whether the passage from `start`, with an ending at `at`, has one for this pass."""
    while at + 1 < len(signs) and signs[at + 1].endings and 1 not in signs[at + 1].endings:
        at += 1
    return any(turn in sign.endings for sign in signs[start : at + 1])


def _with_repeats(signs: Sequence[Signs]) -> list[int]:
    order: list[int] = []
    at = start = 0
    turn = 1
    while at < len(signs):
        sign = signs[at]
        past_endings = at > start and signs[at - 1].endings and not sign.endings
        if at != start and (sign.opens or past_endings):
            start, turn = at, 1
        if sign.endings and turn not in sign.endings and _is_early_ending(signs, at):
            at += 1
            continue
        order.append(at)
        if len(order) > MAX_MEASURES:
            raise PhasewalkError(TOO_LONG)
        if sign.times and (turn in sign.endings if sign.endings else turn < sign.times):
            # A last ending that closes with a repeat sign has no later ending to go on to.
            final = turn > 1 and turn == max(sign.endings, default=0)
            if not final or _has_ending(signs, start, at, turn + 1):
                at, turn = start, turn + 1
                continue
        at += 1
        if sign.times:
            start, turn = at, 1
    return order
