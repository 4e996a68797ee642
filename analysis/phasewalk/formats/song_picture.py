"""A picture of a whole song: a lane for each part, under its sections' names."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from phasewalk.errors import one_line
from phasewalk.music.take import Take

SAME, CHANGED, SHADE = "#2f6fb3", "#e8871e", "#f1f1f1"
#: In inches.
WIDTH, LANE, MOST_HEIGHT = 14, 0.95, 16


def encode_picture(take: Take, roles: Sequence[str]) -> bytes:
    """A PNG. Notes of the loop are blue and new ones orange, each paler the softer it is."""
    parts = [(part, role) for part, role in zip(take.parts, roles, strict=True) if part.clip.notes]
    figure = Figure((WIDTH, min(0.7 + LANE * len(parts), MOST_HEIGHT)))
    height = figure.get_figheight()
    axes = figure.add_axes((0.1, 0.35 / height, 0.89, 1 - 0.7 / height))
    for lane, (part, role) in enumerate(parts):
        notes = [(n, o) for n, o in zip(part.clip.notes, part.origins, strict=True) if not n.mute]
        pitches = np.array([note.pitch for note, _ in notes] or [0])
        rows = (
            np.unique(pitches, return_inverse=True)[1]
            if role == "drums"
            else pitches - pitches.min()
        )
        heights = -lane - 0.88 + 0.76 * (rows + 0.5) / (rows.max() + 1)
        starts = [note.start - part.clip.start for note, _ in notes]
        lines = [
            [(t, y), (t + max(n.duration, 0.3), y)]
            for (n, _), t, y in zip(notes, starts, heights, strict=False)
        ]
        colours = [
            (CHANGED if o.changed else SAME, 0.2 + 0.8 * min(n.velocity / 127, 1)) for n, o in notes
        ]
        thickness = np.clip(0.76 * 72 * LANE / (rows.max() + 1), 1, 3.5)
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=thickness))
        axes.axhline(-lane - 1, color="#cccccc", linewidth=0.6)
    for n, section in enumerate(take.sections):
        axes.axvspan(
            section.start,
            section.start + section.length,
            color=SHADE,
            alpha=n % 2,
            zorder=0,
            linewidth=0,
        )
        axes.text(section.start + section.length / 2, 0.06, section.name, ha="center", va="bottom")
    names = [one_line(part.clip.name)[:16] or role for part, role in parts]
    axes.set_yticks(-0.5 - np.arange(len(parts)), names, parse_math=False)
    axes.set_xticks([s.start for s in take.sections], [str(s.first_bar) for s in take.sections])
    axes.set(xlim=(0, take.parts[0].clip.length), ylim=(-len(parts), 0))
    buffer = io.BytesIO()
    # A name in a script that the font lacks is drawn as boxes.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
    return buffer.getvalue()
