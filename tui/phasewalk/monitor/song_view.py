"""A whole song at a glance: its sections, and how busy each part is in them."""

import numpy as np
from rich.text import Text
from textual.widget import Widget

from phasewalk.errors import one_line
from phasewalk.monitor.roll import GUTTER
from phasewalk.music.take import Take

LEVELS = " ▁▂▃▄▅▆▇"
MOST_PARTS = 8


class SongView(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._take: Take | None = None
        self._part = 0
        self.display = False

    def show(self, take: Take | None, part: int) -> None:
        self._take, self._part = take, part
        self.display = bool(take and take.sections)
        self.styles.height = 1 + min(len(take.parts), MOST_PARTS) if take else 0
        self.refresh()

    def render(self) -> Text:
        take, width = self._take, max(self.size.width - GUTTER, 1)
        if not (take and take.sections):
            return Text()
        length, names = take.parts[0].clip.length, ""
        for section in take.sections:
            column = round(section.start * width / length)
            names = f"{names:<{column}}"[:column] + f"▏{section.name}"
        text = Text(" " * GUTTER + names[:width], no_wrap=True, overflow="crop")
        first = max(self._part + 1 - MOST_PARTS, 0)
        for number, part in enumerate(take.parts[first : first + MOST_PARTS], first):
            starts = [note.start - part.clip.start for note in part.clip.notes if not note.mute]
            counts = np.histogram(starts, width, (0, length))[0]
            levels = np.ceil((len(LEVELS) - 1) * counts / max(counts.max(), 1)).astype(int)
            label = Text(one_line(part.clip.name), "dim")
            label.truncate(GUTTER - 1, pad=True)
            lane = "".join(LEVELS[level] for level in levels)
            text += Text.assemble("\n", label, " ", (lane, "" if number == self._part else "dim"))
        return text
