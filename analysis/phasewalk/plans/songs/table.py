"""A song as a table: for each stretch of each section, which layers play and on what figures."""

from collections import Counter
from collections.abc import Iterable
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
RISING_DRUMS = " ".join(f"{drum}:rise" for drum in DRUMS.split())
#: A band that plays a groove keeps it up to the last chord.
FULL_ENDINGS = (f"{RHYTHM} | {BACKING}", BACKING)
#: For each kind of section, the ways to play it. A way has equal stretches, split by `|`. In each,
#: the layers named play the loop, or after a colon, what that gesture makes of it.
WAYS: dict[str, tuple[str, ...]] = {
    "intro": (
        "chords | chords hat bass:hold",
        "chords lead:openings | chords hat snare",
        "chords:hold | chords hat percussion",
    ),
    "verse": (
        f"{RHYTHM} chords:hold | {BACKING}",
        f"kick snare bass chords | {BACKING}",
        f"{RHYTHM} | {BACKING}",
    ),
    "build": (
        f"{BACKING} | {RISING_DRUMS} bass:rise chords:rise",
        f"{RHYTHM} chords:hold | {RISING_DRUMS} bass:rise chords:rise",
    ),
    "breakdown": (
        "lead chords:hold | lead chords:hold bass:hold",
        "lead chords:hold | lead chords bass:hold hat",
    ),
    "outro": (
        f"{BACKING} | chords:hold bass:hold hat",
        "lead chords bass:hold hat | chords:hold bass:hold kick hat",
    ),
    "funk outro": FULL_ENDINGS,
    "rock outro": FULL_ENDINGS,
    "club intro": (
        "kick hat | kick hat snare percussion bass",
        "kick percussion hat | kick hat snare percussion chords",
    ),
    "club verse": (
        f"kick snare hat bass | {BACKING}",
        f"{RHYTHM} | {BACKING}",
    ),
    "club build": (
        f"{DRUMS} chords extra | {RISING_DRUMS} chords:rise extra",
        f"snare hat percussion chords bass | {RISING_DRUMS} chords:rise",
    ),
    "club breakdown": (
        "lead chords:hold | lead chords hat",
        "chords:hold lead:openings | chords:hold lead hat",
    ),
    "club outro": (
        f"{RHYTHM} | kick snare hat",
        f"{DRUMS} chords | kick hat percussion",
    ),
    "beat intro": (
        "chords lead",
        "chords extra | chords lead hat",
    ),
    "beat verse": (
        f"snare hat chords | {BACKING} | {RHYTHM} | {BACKING}",
        f"kick snare bass chords | {BACKING}",
    ),
    "beat build": (
        "snare hat chords:hold | snare:rise hat:rise chords",
        f"chords hat bass:hold | {RISING_DRUMS} chords:hold",
    ),
    "beat outro": (
        "chords lead hat | chords",
        f"{BACKING} | chords lead",
    ),
}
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
    #: Of this try, and of the first.
    seed: int
    first_seed: int
    #: The seed of each try so far at the chords and tune that it shares with its namesakes.
    themes: tuple[int, ...]
    ends_in_fill: bool = False
    opens_with_crash: bool = False


def table_for(
    form: Form, styles: tuple[str, ...], lap: int, settings: Settings, take: int
) -> list[Row]:
    """`styles` are a form's name and a feel. Redoing a section leaves the others' seeds alone."""
    redo, times, rows = settings.read(REDO), Counter[str](), []
    _check_redo(redo, form)

    def seed(*key: object) -> int:
        return Random(repr((settings[SEED], take, *key))).randrange(SEED.high)

    for number, entry in enumerate(form, 1):
        # How often it has been made again by its number, and with all of its name.
        own, shared = redo.count(number), sum(map(redo.count, _names_of(entry)))
        time, tries = times[entry.name], own + shared
        ways = _ways(entry.name, styles)
        stretches = _stretches(ways[(seed(entry.name) + time + tries) % len(ways)], entry, lap)
        themes = [seed(entry.name, n, 0) for n in range(shared + 1)]
        themes += [seed(entry.name, shared, (number, n + 1)) for n in range(own)]
        seeds = seed(number, own, shared), seed(number, 0, 0)
        rows.append(Row(entry, stretches, time, tries, *seeds, tuple(themes)))
        times[entry.name] += 1
    return _with_transitions(rows, settings[FILLS], Random(seed()))


def _ways(name: str, styles: tuple[str, ...]) -> tuple[str, ...]:
    keys = [*(f"{style} {name}" for style in styles), name]
    return next((WAYS[key] for key in keys if key in WAYS), (ALL,))


def _names_of(entry: Entry) -> set[str]:
    return {entry.name, "A"} if entry.name in LOOP_SECTIONS else {entry.name}


def _check_redo(redo: Iterable[int | str], form: Form) -> None:
    known = {*range(1, len(form) + 1), *(name for entry in form for name in _names_of(entry))}
    for section in redo:
        if section not in known:
            raise PhasewalkError(
                f"The song has no section {section}. "
                f"Redo one by its name, or from 1 to {len(form)}."
            )


def _stretches(way: str, entry: Entry, lap: int) -> list[Stretch]:
    """Layers enter with the loop, if there is room for that."""
    texts = way.split("|")
    if entry.name == "build":
        unit = max(min(entry.bars // 2, 4), 1)
    else:
        unit = next((n for n in (lap, 4, 2) if entry.bars >= n * min(len(texts), 2)), 1)
    edges = [unit * round(n * entry.bars / len(texts) / unit) for n in range(len(texts))]
    return [
        Stretch(first, stop, _layers(text, entry))
        for text, (first, stop) in zip(texts, pairwise([*edges, entry.bars]), strict=True)
        if first < stop
    ]


def _layers(text: str, entry: Entry) -> dict[str, str]:
    layers = {name: gesture for name, _, gesture in (word.partition(":") for word in text.split())}
    # What the user names decides who plays. The way still decides on what.
    return dict.fromkeys(ALL.split(), "") | layers if entry.only or entry.without else layers


def _energy(row: Row) -> float:
    return CONTRAST_ENERGY if is_contrast(row.entry.name) else ENERGY.get(row.entry.name, 1)


def _claim(row: Row, following: Row) -> float:
    """To a transition: by how full the next section is, and how much fuller. A build has one."""
    return 2 * _energy(following) - _energy(row) + (row.entry.name == "build")


def _with_transitions(rows: list[Row], share: float, rng: Random) -> list[Row]:
    """A build is its own fill, and counts as one."""
    claims = [_claim(*pair) + 0.2 * rng.random() for pair in pairwise(rows)]
    ranked = sorted(range(len(claims)), key=lambda n: -claims[n])
    fills = ranked[: round(share * len(ranked))]
    crashes = ranked[: round(min(CRASHES_FOR_A_FILL * share, 1) * len(ranked))]
    return [
        row._replace(ends_in_fill=n in fills, opens_with_crash=n - 1 in crashes)
        for n, row in enumerate(rows)
    ]
