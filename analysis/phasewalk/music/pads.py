"""Drum pads, and what kind each is."""

import re
from typing import Literal, cast, get_args

Kind = Literal["kick", "snare", "hat", "open hat", "ride", "tom", "cymbal", "percussion"]
#: General MIDI, with the hi-hat edges of electronic kits.
PADS: dict[Kind, tuple[int, ...]] = {
    "kick": (36, 35),
    "snare": (38, 40, 37, 39),
    "hat": (42, 44, 22),
    "open hat": (46, 26),
    "ride": (51, 59, 53),
    "tom": (50, 48, 47, 45, 43, 41),
    "cymbal": (49, 57, 52, 55),
}
GENERAL_MIDI: dict[int, Kind] = {pad: kind for kind, pads in PADS.items() for pad in pads}
SIDE_STICK, CLAP, PEDAL_HAT = 37, 39, 44
#: Bongos, congas and timbales.
HAND_DRUMS = range(60, 67)
#: Tambourine, cabasa, maracas and shaker.
SHAKERS = (54, 69, 70, 82)
#: The pads that nearly every General MIDI kit has, and that a take may bring in.
STANDARD_KIT = {pad: GENERAL_MIDI[pad] for pad in (36, 38, 37, 42, 46, 51, 50, 47, 43, 49)}
#: The words by which a user picks pads.
GROUPS: dict[str, tuple[Kind, ...]] = {
    "kick": ("kick",),
    "snare": ("snare",),
    "hat": ("hat", "open hat"),
    "tom": ("tom",),
    "cymbal": ("cymbal", "ride"),
    "percussion": ("percussion",),
}
GROUP_ALIASES = {"clap": "snare", "ride": "cymbal", "crash": "cymbal", "perc": "percussion"}
#: What a pad's name may hold, with the more particular first.
NAMES: dict[Kind, str] = {
    "open hat": r"(hat|hh).*open|open.*(hat|hh)|\boh(at|h)?\b",
    "hat": r"\b(hi|high|closed|cl|c)?hats?\b|hihat|\bhh|\bch\b",
    "ride": r"\bride",
    "cymbal": r"crash|cymbal|splash|china",
    "kick": r"kick|bass ?drum|\bbd\b|\bkk",
    "snare": r"snare|clap|\brim|\bsd\b|\bsnr",
    "tom": r"\b(hi|mid|lo|low|floor)?(tom){1,2}s?\b",
    "percussion": r"perc|conga|bongo|bell|clave|shaker|maraca|tamb|block|tabla|triangle",
}


def kind_named(name: str) -> Kind | None:
    """
    >>> [kind_named(name) for name in ("Hihat Open 808", "HH_Closed", "Tom Low", "Vox 3")]
    ['open hat', 'hat', 'tom', None]
    """
    return next(iter(kinds_named(words_of(name))), None)


def words_of(name: str) -> str:
    """
    >>> words_of("OpenHat_02")
    'open hat '
    """
    return re.sub(r"[^a-z]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())


def kinds_named(words: str) -> tuple[Kind, ...]:
    kinds = [kind for kind, pattern in NAMES.items() if re.search(pattern, words)]
    return tuple(kind for kind in kinds if kind != "hat" or "open hat" not in kinds)


def group_of(kind: Kind) -> str:
    return next(group for group, kinds in GROUPS.items() if kind in kinds)


def pads_named(name: str) -> tuple[Kind | int, ...]:
    """
    >>> [pads_named(name) for name in ("hats", "tom", "38")]
    [('hat', 'open hat'), ('tom',), (38,)]
    """
    word = re.sub(r"^hi[- ]?", "", name).removesuffix("s")
    word = GROUP_ALIASES.get(word, word)
    return GROUPS[word] if word in GROUPS else (range(128).index(int(name)),)


def read_kit(text: str) -> dict[int, Kind] | None:
    """The pads that are known to exist, or None for auto.

    >>> read_kit("38:snare, 46:open hat")
    {38: 'snare', 46: 'open hat'}
    """
    words = text.strip().lower()
    if words in ("auto", "own", "gm"):
        return None if words == "auto" else {} if words == "own" else STANDARD_KIT
    pairs = (item.split(":") for item in words.split(","))
    kit = {range(128).index(int(pad)): cast(Kind, kind.strip()) for pad, kind in pairs}
    if not set(get_args(Kind)).issuperset(kit.values()):
        raise ValueError(text)
    return kit
