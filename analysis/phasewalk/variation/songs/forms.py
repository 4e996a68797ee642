"""The form that a song gets when none is given."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from phasewalk.features.listening import ClipAnalysis

Genre = Literal["band", "dance", "no drums"]
SHORTEST = ("intro A B outro", "intro A B A outro")
#: Longer ones, from the shortest. A capital letter is a long section, and any other a short one.
FORMS: dict[Genre, tuple[str, ...]] = {
    "band": (
        "intro A build B A outro",
        "intro A build B breakdown A outro",
        "intro A build B breakdown A B outro",
        "intro A build B A breakdown build B A outro",
    ),
    "dance": (
        "intro A B breakdown build A outro",
        "intro A B breakdown build A B outro",
        "intro A breakdown build A B breakdown build A outro",
    ),
    # A build is made of faster and faster repeats, which need drums under them.
    "no drums": (
        "intro A B breakdown A outro",
        "intro A B A breakdown A outro",
        "intro A B A C breakdown A outro",
        "intro A B A C breakdown B A outro",
    ),
}
SECONDS = 150
LONG, SHORT = 16, 8
#: A source with more bars than this is no loop, and its length does not set the sections'.
LONGEST_LOOP = 32


def genre_of(parts: Sequence[ClipAnalysis]) -> Genre:
    """A kick on every beat makes it dance music."""
    kits = [part.kit for part in parts if not part.is_pitched and len(part.heard)]
    if any(kit.steady.intersection(kit.pads("kick")) for kit in kits):
        return "dance"
    return "band" if kits else "no drums"


def default_form(
    genre: Genre, loop_bars: int, bar_seconds: float, bars: int
) -> tuple[tuple[str, int], ...]:
    """Near two and a half minutes or, if `bars` is not 0, exactly that long.

    >>> " ".join(f"{name}:{bars}" for name, bars in default_form("band", 4, 2.0, 0))
    'intro:8 A:16 build:8 B:16 breakdown:8 A:16 outro:8'
    """
    if 0 < bars < len(SHORTEST[0].split()):
        return (("A", bars),)
    wanted, options = bars or SECONDS / bar_seconds, []
    for scale in (1, 0.5, 2, 0.25, 4):
        long, short = (_in_laps(round(each * scale), loop_bars) for each in (LONG, SHORT))
        for text in SHORTEST + FORMS[genre]:
            form = [(name, long if name.isupper() else short) for name in text.split()]
            miss = abs(sum(length for _, length in form) / wanted - 1)
            # The usual lengths, a breakdown and a return of A are each worth some seconds.
            miss += 0.1 * (scale != 1) + 0.12 * ("breakdown" not in text)
            miss += 0.15 * (text.count("A") < 2)
            fitted = _stretched(form, bars) if bars else tuple(form)
            # Music is heard in phrases of four bars, or else two.
            uneven = sum(0.1 * (n % 4 > 0) + 0.3 * (n % 2) for _, n in fitted) if bars else 0
            options.append((miss + uneven + len(form) - len(fitted), fitted))
    return min(options, key=lambda option: option[0])[1]


def _in_laps(bars: int, loop_bars: int) -> int:
    """Whole laps of the loop, unless it is much longer."""
    is_long = loop_bars > LONGEST_LOOP or loop_bars >= 2 * bars
    return bars if is_long else loop_bars * max(round(bars / loop_bars), 1)


def _stretched(form: list[tuple[str, int]], bars: int) -> tuple[tuple[str, int], ...]:
    unit = next((unit for unit in (4, 2) if bars >= unit * len(form)), 1)
    total = sum(length for _, length in form)
    ends = [unit * round(end * bars / total / unit) for end in accumulate(n for _, n in form)]
    lengths = (b - a for a, b in zip([0, *ends], [*ends[:-1], bars], strict=False))
    return tuple((name, n) for (name, _), n in zip(form, lengths, strict=True) if n > 0)
