"""The order in which a score's measures are played.

music21's own expander copies every measure, and refuses the unbalanced repeats of real editions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from music21 import bar, repeat, spanner, stream

from phasewalk.errors import PhasewalkError

MAX_MEASURES = 100_000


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
    for bracket in score.recurse().getElementsByClass(spanner.RepeatBracket):
        if under := [places[id(m)] for m in bracket.getSpannedElements() if id(m) in places]:
            for sign in signs[min(under) : max(under) + 1]:
                sign.endings |= set(bracket.numberRange)
    return signs


def playing_order(signs: Sequence[Signs]) -> list[int]:
    """After a da capo or dal segno, repeats are not taken again."""
    order = _with_repeats(signs)
    jumps = [n for n, sign in enumerate(signs) if sign.marks & (FROM_THE_TOP | FROM_THE_SIGN)]
    if not jumps or jumps[0] not in order:
        return order
    jump = jumps[0]
    last = {measure: place for place, measure in enumerate(order)}
    segnos = [n for n in range(jump + 1) if repeat.Segno in signs[n].marks]
    codas = [n for n, sign in enumerate(signs) if repeat.Coda in sign.marks]
    back = segnos[0] if segnos and signs[jump].marks & FROM_THE_SIGN else 0
    played, rest = order[: last[jump] + 1], order[last[jump] + 1 :]
    for n in range(back, jump + 1):
        if _is_early_ending(signs, n):
            continue
        played.append(n)
        if repeat.Fine in signs[n].marks:
            return played
        if codas and n == codas[0] and codas[-1] > jump:
            return played + [later for later in rest if later >= codas[-1]]
    return played + rest


def _is_early_ending(signs: Sequence[Signs], at: int) -> bool:
    for n in range(at, len(signs)):
        if not signs[n].endings or signs[n].endings != signs[at].endings:
            break
        if signs[n].times:
            return True
    return False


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
            raise PhasewalkError(f"plays over {MAX_MEASURES:,} measures. Check its repeat signs.")
        if sign.times and (turn in sign.endings if sign.endings else turn < sign.times):
            # A last ending that closes with a repeat sign has no later ending to go on to.
            final = turn > 1 and turn == max(sign.endings, default=0)
            if not final or (at + 1 < len(signs) and turn + 1 in signs[at + 1].endings):
                at, turn = start, turn + 1
                continue
        at += 1
        if sign.times:
            start, turn = at, 1
    return order
