"""A picture of a whole song: a lane for each part, under its sections' names."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phasewalk.errors import one_line
from phasewalk.music.take import Part, Take

SAME, CHANGED, SHADE, RULE = (47, 111, 179), (232, 135, 30), "#f1f1f1", "#cccccc"
#: In pixels. The lanes lie between `LEFT` and `RIGHT`, with a margin above and below them.
WIDTH, LEFT, RIGHT, MARGIN = 1400, 140, 1386, 35
LANE, MOST_HEIGHT, TICK, FONT_SIZE = 95, 1600, 5, 14
#: The share of a lane's height that its notes take.
FILLED = 0.76
#: In beats. A shorter note is drawn this long.
SHORTEST = 0.3


def encode_picture(take: Take, roles: Sequence[str]) -> bytes:
    """A PNG. Notes of the loop are blue and new ones orange, each paler the softer it is."""
    parts = [(part, role) for part, role in zip(take.parts, roles, strict=True) if part.clip.notes]
    height = min(2 * MARGIN + LANE * len(parts), MOST_HEIGHT)
    image = Image.new("RGB", (WIDTH, height), "white")
    draw, font = ImageDraw.Draw(image, "RGBA"), _font()
    bottom, beat_width = height - MARGIN, (RIGHT - LEFT) / take.parts[0].clip.length
    for number, section in enumerate(take.sections):
        left = round(LEFT + section.start * beat_width)
        right = round(LEFT + (section.start + section.length) * beat_width)
        if number % 2:
            draw.rectangle((left, MARGIN, right, bottom), SHADE)
        draw.text(((left + right) / 2, MARGIN - TICK), section.name, "black", font, "md")
        draw.line((left, bottom, left, bottom + TICK), "black")
        draw.text((left, bottom + 2 * TICK), str(section.first_bar), "black", font, "mt")
    for number, (part, role) in enumerate(parts):
        lane = (bottom - MARGIN) / len(parts)
        top = MARGIN + number * lane
        middle = round(top + lane / 2)
        draw.line((LEFT, top, RIGHT, top), RULE)
        draw.line((LEFT - TICK, middle, LEFT, middle), "black")
        name = one_line(part.clip.name)[:16] or role
        draw.text((LEFT - 2 * TICK, middle), name, "black", font, "rm")
        _draw_notes(draw, part, role, middle, FILLED * lane, beat_width)
    draw.rectangle((LEFT, MARGIN, RIGHT, bottom), outline="black")
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()


def _draw_notes(
    draw: ImageDraw.ImageDraw, part: Part, role: str, middle: int, height: float, beat_width: float
) -> None:
    notes = [(n, o) for n, o in zip(part.clip.notes, part.origins, strict=True) if not n.mute]
    if not notes:
        return
    pitches = np.array([note.pitch for note, _ in notes])
    is_kit = role == "drums"
    rows = np.unique(pitches, return_inverse=True)[1] if is_kit else pitches - pitches.min()
    row_height = height / (int(rows.max()) + 1)
    thickness = min(max(round(row_height), 2), 5)
    for (note, origin), row in zip(notes, rows.tolist(), strict=True):
        start = LEFT + (note.start - part.clip.start) * beat_width
        end = min(start + max(note.duration, SHORTEST) * beat_width, RIGHT)
        top = round(middle + height / 2 - (row + 0.5) * row_height - thickness / 2)
        # A rectangle includes its last column and row.
        box = (round(start), top, max(round(end) - 1, round(start)), top + thickness - 1)
        opacity = 0.2 + 0.8 * min(note.velocity / 127, 1)
        draw.rectangle(box, (*(CHANGED if origin.changed else SAME), round(255 * opacity)))


def _font() -> ImageFont.FreeTypeFont:
    """matplotlib's, since Pillow's own has few letters. Importing matplotlib takes too long."""
    spec = find_spec("matplotlib")
    folder = Path(spec.origin if spec and spec.origin else "").parent
    return ImageFont.truetype(folder / "mpl-data/fonts/ttf/DejaVuSans.ttf", FONT_SIZE)
