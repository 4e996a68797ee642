"""Which parent each bar of a chimaera came from."""

from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.table import Ints, Table


def lineage(clip: ClipAnalysis, take: Table, parents: Ints) -> tuple[str, ...]:
    """Each bar's parents: A for the clip itself, then B, C and so on for the partners' clips.

    A bar of the clip's own notes in a partner's rhythm or contour is "A+".
    `parents` are the notes' parents as the job counts them.
    """
    own = clip.table.take(take["origin"] * (take["parent"] == 0))
    # A held note that is struck again after a borrowed bar is still the clip's own.
    moved = (take["start"] < own["start"]) | (take["start"] >= own["end"])
    moved |= take["pitch"] != own["pitch"]
    bars = clip.grid.bars.index(clip.fine_grid.snap(take["start"]))
    names: list[set[str]] = [set() for _ in range(len(clip.grid.bars))]
    for bar, parent, mixed in zip(bars.tolist(), parents.tolist(), moved.tolist(), strict=True):
        names[bar].add("A+" if mixed and not parent else chr(ord("A") + min(parent, 25)))
    return tuple("".join(sorted(bar - {"A"} if "A+" in bar else bar)) or "-" for bar in names)
