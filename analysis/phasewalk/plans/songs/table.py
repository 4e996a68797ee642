"""A song as a table: for each stretch of each section, which layers play and on what figures."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from phasewalk.errors import PhasewalkError
from phasewalk.music.form import LOOP_SECTIONS, Entry, Form, is_contrast
from phasewalk.parameters import FILLS, REDO, SEED, Settings

DRUMS = "kick snare hat percussion tom cymbal"
RHYTHM = f"{DRUMS} bass"
BACKING = f"{RHYTHM} chords"
ALL = f"{BACKING} extra lead"
#: For each kind of section, the ways to play it. A way has equal stretches, split by `|`. In each,
#: the layers named play the loop, or after a colon, what that gesture makes of it.
WAYS: dict[str, tuple[str, ...]] = {
    "intro": ("chords | chords hat bass:hold", "chords lead:openings | chords hat snare", "chords:hold | chords hat percussion"),
    "verse": (f"{RHYTHM} chords:hold | {BACKING}", f"kick snare bass chords | {BACKING}", f"{RHYTHM} | {BACKING}"),
    "build": (f"{BACKING} | {DRUMS}:rise bass:rise chords:rise", f"{RHYTHM} chords:hold | {DRUMS}:rise bass:rise chords:rise"),
    "breakdown": ("lead chords:hold | lead chords:hold bass:hold", "lead chords:hold | lead chords bass:hold hat"),
    "outro": (f"{BACKING} | chords:hold bass:hold hat", "lead chords bass:hold hat | chords:hold bass:hold kick hat"),
    "club intro": ("kick hat | kick hat snare percussion bass", "kick percussion hat | kick hat snare percussion chords"),
    "club verse": (f"kick snare hat bass | {BACKING}", f"{RHYTHM} | {BACKING}"),
    "club build": (f"{DRUMS} chords extra | {DRUMS}:rise chords:rise extra", f"snare hat percussion chords bass | {DRUMS}:rise chords:rise"),
    "club breakdown": ("lead chords:hold | lead chords hat", "chords:hold lead:openings | chords:hold lead hat"),
    "club outro": (f"{RHYTHM} | kick snare hat", f"{DRUMS} chords | kick hat percussion"),
    "beat intro": ("chords lead", "chords extra | chords lead hat"),
    "beat verse": (f"snare hat chords | {BACKING} | {RHYTHM} | {BACKING}", f"kick snare bass chords | {BACKING}"),
    "beat build": ("snare hat chords:hold | snare:rise hat:rise chords", f"chords hat bass:hold | {DRUMS}:rise chords:hold"),
    "beat outro": ("chords lead hat | chords", f"{BACKING} | chords lead"),
}  # fmt: skip
#: How full each kind of section is. Transitions go first where that rises most.
ENERGY = {"intro": 0.2, "verse": 0.5, "build": 0.7, "breakdown": 0.2, "outro": 0.3}
CONTRAST_ENERGY = 0.75
#: The share of real songs' marked boundaries with a crash, for each that has a fill.
CRASHES_FOR_A_FILL = 51 / 42


class Stretch(NamedTuple):
    #: In bars, from the section's start.
    first: int
    stop: int
    #: For each layer that plays: the gesture that changes its figures, or "".
    layers: dict[str, str]


class Row(NamedTuple):
    """One section."""

    entry: Entry
    stretches: list[Stretch]
    #: How often a section of this name has come before, and how often this one has been redone.
    time: int
    tries: int
    #: Its own, and the one that it shares with the sections that have its chords and tune.
    seed: int
    theme: int
    ends_in_fill: bool = False
    opens_with_crash: bool = False


def table_for(form: Form, style: str, lap: int, settings: Settings, take: int) -> list[Row]:
    """`style` is the name of a form. Making one section again leaves the others' seeds alone."""
    redo, times, rows = settings.read(REDO), Counter[str](), []
    names = [{entry.name, "A" if entry.name in LOOP_SECTIONS else ""} for entry in form]
    if unknown := [
        n for n in redo if n not in range(1, len(form) + 1) and not any(n in own for own in names)
    ]:
        raise PhasewalkError(
            f"The song has no section {unknown[0]}. Redo one by its name, or from 1 to {len(form)}."
        )

    def seed(*key: object) -> int:
        return Random(repr((settings[SEED], take, *key))).randrange(SEED.high)

    for number, (entry, called) in enumerate(zip(form, names, strict=True), 1):
        own, shared = redo.count(number), sum(map(redo.count, called))
        ways = WAYS.get(f"{style} {entry.name}") or WAYS.get(entry.name, (ALL,))
        way = ways[(seed(entry.name) + times[entry.name] + own + shared) % len(ways)]
        theme, stretches = (
            seed(entry.name, shared, own and (number, own)),
            list(_stretches(way, entry, lap)),
        )
        rows.append(
            Row(entry, stretches, times[entry.name], own + shared, seed(number, own, shared), theme)
        )
        times[entry.name] += 1
    return _with_transitions(rows, settings[FILLS], Random(seed()))


def _stretches(way: str, entry: Entry, lap: int) -> Iterator[Stretch]:
    """Layers enter with the loop, if there is room for that."""
    texts = way.split("|")
    unit = next(n for n in (lap, 4, 2, 1) if entry.bars >= n * min(len(texts), 2) or n == 1)
    unit = unit if entry.name != "build" else max(min(entry.bars // 2, 4), 1)
    edges = [unit * round(n * entry.bars / len(texts) / unit) for n in range(len(texts))]
    for text, (first, stop) in zip(texts, pairwise([*edges, entry.bars]), strict=True):
        words = text.replace(f"{DRUMS}:rise", DRUMS.replace(" ", ":rise ") + ":rise").split()
        layers = {name: gesture for name, _, gesture in (word.partition(":") for word in words)}
        # What the user names decides who plays. The way still decides on what.
        layers = dict.fromkeys(ALL.split(), "") | layers if entry.only or entry.without else layers
        yield from [Stretch(first, stop, layers)] * (first < stop)


def _with_transitions(rows: list[Row], share: float, rng: Random) -> list[Row]:
    """A build is its own fill, and counts as one."""

    def energy(row: Row) -> float:
        return CONTRAST_ENERGY if is_contrast(row.entry.name) else ENERGY.get(row.entry.name, 1)

    rises = [
        energy(b) - energy(a) + energy(b) + (a.entry.name == "build") + 0.2 * rng.random()
        for a, b in pairwise(rows)
    ]
    ranked = sorted(range(len(rises)), key=lambda n: -rises[n])
    fills = ranked[: round(share * len(rises))]
    crashes = ranked[: round(min(CRASHES_FOR_A_FILL * share, 1) * len(rises))]
    return [
        row._replace(ends_in_fill=n in fills, opens_with_crash=n - 1 in crashes)
        for n, row in enumerate(rows)
    ]
