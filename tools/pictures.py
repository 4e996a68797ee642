"""Draws the pictures in the docs, from the example loops and from known systems."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from msgspec.structs import replace

from phasewalk import api
from phasewalk.dynamics.components import pca
from phasewalk.dynamics.dimension import cao, false_neighbours
from phasewalk.dynamics.embedding import embed
from phasewalk.dynamics.flow import Field, follow
from phasewalk.dynamics.lags import mutual_information
from phasewalk.dynamics.systems import lorenz, two_sines
from phasewalk.dynamics.wavelets import wavelet_bands
from phasewalk.examples import example_clips, played, struck
from phasewalk.formats.song_picture import encode_picture
from phasewalk.music.form import EXAMPLE
from phasewalk.variation.settings import METHOD

IMAGES = Path(__file__).parents[1] / "docs" / "images"
INK, CHANGED, BORROWED, FAINT = "#27496d", "#e0532f", "#2a9d68", "#dcdcdc"
MELODY = example_clips()[0]
#: Second clips for the chimaeras, two bars each and played twice.
SECOND = {
    "melody": played(
        "A4:1 C5:1 E5:2 A4:1 C5:1 E5:2 G5:2 E5:2 D5:4 C5:1 D5:1 E5:6 B4:4 A4:4 " * 2, 90
    ),
    "bass": played("A1:2 A2:2 A1:2 A2:2 C2:2 G2:2 E2:4 G1:6 G2:2 D2:4 E2:2 G1:2 " * 2, 100),
    "chords": played("A2+A3+C4+E4:3 A2+A3+C4+E4:3 A2+A3+D4+F4:2 .:2 G2+G3+B3+E4:6 " * 4, 80),
    "drums": struck({36: "X...X...X...X..." * 4, 39: "....X.......X..x" * 4, 46: "..x." * 16}),
}
SECOND["piano"] = SECOND["melody"] + SECOND["chords"]


def sheet(rows, columns, width=11, height=2.6):
    figure = Figure((width, rows * height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False)
    for each in axes.flat:
        each.tick_params(labelsize=7)
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def title(axes, text):
    axes.set_title(textwrap.fill(text, 56), fontsize=9, loc="left")


def piano_roll(axes, clip, text, origins=None, source=None):
    """Changed notes are orange and borrowed ones green, over the source in grey."""
    pads = sorted({note.pitch for each in (clip, source) if each for note in each.notes})

    def draw(notes, colours):
        heights = [pads.index(n.pitch) if clip.percussion else n.pitch for n in notes]
        lengths, starts = [max(n.duration, 0.2) for n in notes], [n.start for n in notes]
        axes.barh(heights, lengths, 0.85, starts, color=colours, edgecolor="white", linewidth=0.4)

    if source:
        draw(source.notes, FAINT)
    draw(
        clip.notes,
        [BORROWED if o.parent else CHANGED if o.changed else INK for o in origins or ()] or INK,
    )
    axes.set(
        xlim=(clip.start, clip.end), xticks=np.arange(0, clip.end, 4), xticklabels=[], yticks=[]
    )
    axes.grid(axis="x", linewidth=0.4)
    axes.set_axisbelow(True)
    axes.spines["left"].set_visible(False)
    title(axes, text)


def embedding():
    figure, ((series, space, information, dimension),) = sheet(1, 4)
    x = lorenz()[:, 0]
    series.plot(x, color=INK, linewidth=0.6)
    title(series, "Lorenz's x")
    space.plot(*embed(x, dimension=2, lag=16).T, color=INK, linewidth=0.4)
    title(space, "Its lag space, at lag 16")
    bits = mutual_information(x)
    information.plot(bits, color=INK)
    information.plot(16, bits[16], "o", color=CHANGED)
    title(information, "Mutual information in bits, by lag")
    dimension.plot(range(1, 7), cao(x, lag=16, highest=6).e1, "o-", color=INK, label="Cao's E1")
    false = false_neighbours(x, lag=16, highest=6)
    dimension.plot(range(1, 7), false, "o-", color=CHANGED, label="False neighbours")
    dimension.legend(fontsize=8, frameon=False)
    title(dimension, "By dimension")
    return figure


def flow():
    figure, (row,) = sheet(1, 2, width=6.4, height=3.3)
    circle = embed(10 * np.sin(2 * np.pi * np.arange(32) / 25), dimension=2, lag=6)
    for axes, rule in zip(row, ("successors", "velocities"), strict=True):
        start = np.array([5.0, 0])
        path = [start, *follow(Field(circle, rule=rule, neighbours=3), start, 30)]
        axes.plot(*circle.T, "o-", color=FAINT)
        axes.plot(*np.transpose(path), ".-", color=CHANGED, linewidth=0.8)
        axes.plot(*start, "o", color=INK)
        axes.set_aspect("equal")
        title(axes, f"By {rule}")
    return figure


def rotation():
    figure, (row,) = sheet(1, 4, height=2)
    piano_roll(row[0], MELODY, "Source")
    forms = {"45° in plane 0-1": {"turn.planes": "0-1", "turn.angles": 45}}
    forms |= {kind.title(): {"turn.kind": kind} for kind in ("inversion", "retrograde")}
    for axes, (name, settings) in zip(row[1:], forms.items(), strict=True):
        (part,) = api.vary(MELODY, method="rotate", raw=True, settings=settings).takes[0].parts
        piano_roll(axes, part.clip, name, part.origins, MELODY)
    return figure


def bands():
    figure, axes = sheet(4, 2, height=1.15)
    pitch = api.constant_rate(MELODY, 0.25)["pitch"]
    arc, *details = wavelet_bands(pitch, wavelet="db4", levels=3)
    axes[0, 0].step(range(len(pitch)), pitch, where="mid", color=FAINT)
    names = ("The melody and its arc (db4)", "Detail 3", "Detail 2", "Detail 1")
    mixed = two_sines(0.4).sum(axis=0)
    states = embed(mixed, dimension=3, lag=220)
    parts = [mixed, *pca(states).into(states).T]
    for row, (band, name, part) in enumerate(zip([arc, *details], names, parts, strict=True)):
        axes[row, 0].plot(band, color=INK)
        title(axes[row, 0], name)
        axes[row, 1].plot(part, color=INK)
        title(axes[row, 1], f"Component {row}" if row else "Two sines")
    return figure


def gallery(clip):
    """A take of each method, at the default amount."""
    figure, axes = sheet(5, 3, width=13, height=1.7)
    piano_roll(axes.flat[0], clip, "Source")
    second = {"partners": [replace(clip, notes=SECOND[clip.name])]}
    extras = {"sieve": {"scale": "A major"}, "chimaera": second | {"amount": 0.5}, "morph": second}
    for each, method in zip(axes.flat[1:], METHOD.choices, strict=True):
        if clip.percussion and method in ("sieve", "reharmonize"):
            each.set_axis_off()
            title(each, f"{method}: not for drums")
            continue
        made = api.vary(clip, method=method, seed=1, **extras.get(method, {})).takes
        take = made[method in ("auto", "morph")]
        name = f"{method}: {take.idea}"
        piano_roll(
            each, take.parts[0].clip, f"{name}, {take.change:.0%}", take.parts[0].origins, clip
        )
    return figure


def takes():
    figure, axes = sheet(1, 4, height=1.9)
    piano_roll(axes.flat[0], MELODY, "Your clip")
    for each, take in zip(axes.flat[1:], api.vary(MELODY, seed=1).takes, strict=False):
        piano_roll(each, take.parts[0].clip, take.idea, take.parts[0].origins, MELODY)
    return figure


def added():
    figure, axes = sheet(2, 2, height=1.9)
    roles, chords = "drums,bass,chords,melody", "Am9 Fmaj7 Dm9 Em7"
    (take,) = api.add(roles, chords=chords, feel="house", takes=1, seed=1).takes
    for each, part in zip(axes.flat, take.parts, strict=True):
        piano_roll(each, part.clip, part.clip.name, part.origins)
    return figure


def longer():
    figure, ((axes,),) = sheet(1, 1, height=1.9)
    (part,) = api.vary(MELODY, bars=16, seed=1).takes[0].parts
    piano_roll(axes, part.clip, "--bars 16", part.origins)
    return figure


def main():
    _, bass, chords, drums = example_clips()
    piano = replace(MELODY, name="piano", notes=MELODY.notes + chords.notes)
    figures = {
        draw.__name__: draw() for draw in (embedding, flow, rotation, bands, takes, added, longer)
    }
    figures |= {
        f"gallery-{clip.name}": gallery(clip) for clip in (MELODY, bass, chords, piano, drums)
    }
    song = api.arrange(api.Piece("", example_clips()), form=EXAMPLE, seed=1)
    (IMAGES / "song.png").write_bytes(encode_picture(song.takes[0], song.roles))
    for name, figure in figures.items():
        figure.savefig(IMAGES / f"{name}.png", dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
