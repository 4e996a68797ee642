"""The takes of the job on the bench: a tab for each, its roll and its figures."""

import re

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Static

from phasewalk.errors import one_line
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.roll import PianoRoll
from phasewalk.monitor.song_view import SongView
from phasewalk.music.take import Take
from phasewalk.variation.adding import is_adding
from phasewalk.variation.insight import compared
from phasewalk.variation.recipe import decode_recipe

EMPTY = "No jobs yet.\n\nPress Vary on the device in Live,\nor press o to open a MIDI file."
NO_MATCH = "No job matches.\n\nPress / to change the filter."
ACTIONS = (("Listen", "listen"), ("To Live", "send"), ("Save", "save"), ("Vary this", "further"))
#: Tabs on each side of the chosen one.
NEIGHBOURS = 4


class TakesPane(Vertical):
    class Chosen(Message):
        """Another take or part is on show."""

    def __init__(self) -> None:
        super().__init__()
        self.bench: Bench | None = None
        #: 0 is the source.
        self.number, self.part = 1, 0
        self.filtered = False
        self.tabs, self.song, self.roll = Static(id="tabs"), SongView(), PianoRoll()
        self.notice = Static(EMPTY, id="notice", markup=False)
        self.figures = Static(id="figures", markup=False)

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.song, self.roll, self.notice, self.figures)
        with Horizontal(classes="buttons"):
            for label, action in ACTIONS:
                yield Button(label, action=f"app.{action}", compact=True)

    @property
    def take(self) -> Take | None:
        result = self.bench.result if self.bench else None
        return result.takes[self.number - 1] if result and self.number else None

    def show(self, bench: Bench | None) -> None:
        if bench and bench is not self.bench:
            same = self.bench and self.bench.job.clips == bench.job.clips
            self.number = self.number if same else 1
            self.part = self.part if same else next(iter(bench.job.varied), 0)
        self.bench = bench
        shown = bool(bench and bench.job.clips)
        self.set_class(not shown, "empty")
        if not (bench and shown):
            self.border_title = ""
            self.notice.update(
                bench.entry.remark if bench else NO_MATCH if self.filtered else EMPTY
            )
            return
        result, source = bench.result, bench.job.clips[self.part]
        self.number = min(self.number, len(result.takes)) if result else self.number
        take, insight = self.take, bench.insight(self.part)
        recipe = decode_recipe(take.recipe) if take else None
        parents = dict(zip(recipe.varied, recipe.parents, strict=False)) if recipe else {}
        part = take.parts[self.part] if take else None
        self.roll.numbers, self.roll.signature = bench.numbers, bench.signature
        self.roll.backing, self.roll.step = bench.backing(take, self.part), insight.clip.grid.step
        self.roll.show(source, part, not insight.clip.is_pitched, parents.get(self.part, ()))
        self.song.show(take, self.part)
        self.tabs.update(self._tabs(len(result.takes) if result else 0))
        count = len(bench.job.clips)
        name = one_line(f"{source.name} ({self.part + 1}/{count})" if count > 1 else source.name)
        self.border_title = Content(f"{name}: preview" if bench.preview else name)
        words = (
            bench.entry.remark or f"{bench.entry.state.title()}..."
            if result is None
            else "The source"
        )
        if take and take.sections:
            words = f"A song of {sum(section.bars for section in take.sections)} bars"
        elif take and is_adding(bench.job):
            words = take.idea or "A new part"
        elif take and part:
            figures = [
                f"{name} {value:.2f}" for name, value in compared(insight.clip, part.clip).items()
            ]
            words = ", ".join([f"{take.idea or take.method}: {take.change:.0%} changed", *figures])
        if result:
            # The editor beside the roll has these values, and room is short.
            remarks = (re.sub(r" --(feel|chords) [^.]*\.", "", line) for line in result.remarks)
            words = " ".join([words + ".", *remarks])
        self.say(words, bad=bench.entry.state == "failed" and not result)
        self.post_message(self.Chosen())

    def say(self, text: str, *, bad: bool = False) -> None:
        self.figures.update(one_line(text))
        self.figures.set_class(bad, "bad")

    def choose(self, number: int) -> None:
        if self.bench and self.bench.result:
            self.number = number % (len(self.bench.result.takes) + 1)
            self.show(self.bench)

    def next_part(self) -> None:
        if self.bench and self.bench.job.clips:
            self.part = (self.part + 1) % len(self.bench.job.clips)
            self.show(self.bench)

    def _tabs(self, count: int) -> Content:
        chosen = self.number if count else 0
        first = max(1, min(chosen - NEIGHBOURS, count - 2 * NEIGHBOURS))
        tabs = ""
        for number in (0, *range(first, min(count, first + 2 * NEIGHBOURS) + 1)):
            label = (
                f"[reverse] {number or 'Source'} [/]"
                if number == chosen
                else f" {number or 'Source'} "
            )
            tabs += f"[@click=app.take({number})]{label}[/]"
        return Content.from_markup(tabs)
