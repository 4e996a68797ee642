"""A take's label: what it did and, in a band, to which parts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from phasewalk.errors import one_line
from phasewalk.variation.hearing import Hearing

#: If more parts than this have all changed, they are not named one by one.
MOST_PARTS = 6
LONGEST_NAME = 24


def part_names(hearing: Hearing) -> list[str]:
    """For each clip: its name or, with none, its role. Namesakes get their clip's number."""
    job, roles = hearing.job, hearing.prepared.roles
    clips = (*job.clips, *job.band)
    names = [
        one_line(c.name)[:LONGEST_NAME].strip() or r for c, r in zip(clips, roles, strict=True)
    ]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} {n}" for n, name in enumerate(names, 1)]


def label_of(hearing: Hearing, ideas: Mapping[int, Sequence[str]], changed: Collection[int]) -> str:
    """Such as "Drums: extra kicks; 808: follows the kick".

    `ideas` are by stem, and `changed` has the indexes of clips.
    """
    if len(hearing.job.varied) == 1 or len(changed) > MOST_PARTS:
        words = ", ".join(list(dict.fromkeys(w for own in ideas.values() for w in own))[:6])
        return words if len(hearing.job.varied) == 1 else f"{len(changed)} parts: {words}"
    names, parts = part_names(hearing), defaultdict[str, list[str]](list)
    for stem, own in ideas.items():
        parts[", ".join(own)] += (names[n] for n in hearing.stems[stem].members if n in changed)
    return "; ".join(f"{', '.join(own)}: {words}" for words, own in parts.items() if own)
