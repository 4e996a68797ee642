"""What the engine saw: role, key and grid, the lag-space portrait and the wavelet bands."""

from collections.abc import Sequence

import numpy as np
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static
from textual_plot import HiResMode, PlotWidget

from phasewalk.errors import one_line
from phasewalk.variation.insight import Insight

#: More points than a terminal can tell apart only slow the drawing.
MOST_POINTS = 400


class EngineView(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self.facts, self.caption = Static(markup=False), Static(classes="caption")
        self.portrait, self.bands = (PlotWidget(allow_pan_and_zoom=False) for _ in range(2))
        self._shown: Insight | None = None

    def compose(self) -> ComposeResult:
        yield from (self.facts, self.caption, self.portrait)
        yield Static("Wavelet bands: the arc over its details", classes="caption")
        yield self.bands

    def on_mount(self) -> None:
        for plot in (self.portrait, self.bands):
            plot.can_focus, plot.margin_top, plot.margin_left, plot.margin_bottom = False, 0, 5, 1

    def show(self, insight: Insight, key: str, findings: Sequence[str]) -> None:
        clip = insight.clip
        role = f"{clip.role}, or perhaps drums" if clip.may_be_drums else clip.role
        keys = [f"Key   {key or 'none'}"] if clip.is_pitched else []
        heard = (one_line(finding[:1].upper() + finding[1:]) for finding in findings)
        self.facts.update("\n".join([f"Role  {role}", *keys, f"Grid  {insight.grid}", *heard]))
        if insight is self._shown:
            return
        self._shown = insight
        what = "pitch" if clip.is_pitched else "velocity"
        self.caption.update(f"Lag space: each {what} by the one before")
        series, colours = insight.series[:MOST_POINTS], self.app.theme_variables
        self.portrait.clear()
        self.portrait.plot(np.roll(series, 1), series, colours["primary"], HiResMode.BRAILLE)
        self.portrait.scatter(np.roll(series, 1), series, "•", colours["text-warning"])
        self.bands.clear()
        floor = 0.0
        for level, band in enumerate(insight.bands[::-1, :MOST_POINTS], 1):
            colour = colours["text-warning" if level == len(insight.bands) else "text-primary"]
            self.bands.plot(
                np.arange(len(band)), band - band.min() + floor, colour, HiResMode.BRAILLE
            )
            floor += np.ptp(band) + 1
        self.bands.set_yticks([])
