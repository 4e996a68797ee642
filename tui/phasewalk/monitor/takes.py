"""The takes of the job on the bench: a tab for each, its roll and what it changed."""

import re

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Static

from phasewalk.errors import PhasewalkError, one_line
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.comp_strip import CompStrip
from phasewalk.monitor.roll import PianoRoll
from phasewalk.monitor.song_view import SongView
from phasewalk.monitor.wording import in_figures, in_words
from phasewalk.music.take import Take
from phasewalk.variation.adding import is_adding
from phasewalk.variation.comping import bar_count
from phasewalk.variation.recipe import decode_recipe, picks_in, without_comp

EMPTY = "No jobs yet.\n\nPress Vary on the device in Live,\nor press o to open a MIDI file."
NO_MATCH = "No job matches.\n\nPress / to change the filter."
ACTIONS = (("Listen", "listen"), ("To Live", "send"), ("Save", "save"), ("Vary this", "further"))
#: Tabs on each side of the chosen one.
NEIGHBOURS = 3


class TakesPane(Vertical):
    class Chosen(Message):
        """Another take or part is on show."""

    def __init__(self) -> None:
        super().__init__()
        self.bench: Bench | None = None
        #: 0 is the source.
        self.number, self.part = 1, 0
        self.filtered = self.shows_figures = self.shows_drums = False
        self.comp = CompStrip()
        self.tabs, self.song, self.roll = Static(id="tabs"), SongView(), PianoRoll()
        self.notice = Static(EMPTY, id="notice", markup=False)
        self.figures = Static(id="figures", markup=False)

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.comp, self.song, self.roll, self.notice, self.figures)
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
            self.border_title, self.shows_drums = "", False
            self.comp.show((), 0, ())
            self.post_message(self.Chosen())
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
        self.shows_drums = not insight.clip.is_pitched
        self.roll.show(source, part, self.shows_drums, parents.get(self.part, ()))
        self.song.show(take, self.part)
        self.comp.show(recipe.comp if recipe else (), self.number - 1, bench.numbers)
        self.tabs.update(self._tabs(len(without_comp(result).takes) if result else 0))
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
            words = (in_figures if self.shows_figures else in_words)(insight.clip, take, part.clip)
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

    def open_comp(self) -> None:
        """A new comp starts as the take on show."""
        bench = self.bench
        if not (bench and bench.result):
            raise PhasewalkError("That job has no takes. Select one that has.")
        if not picks_in(bench.result):
            first = bench.result.takes[0]
            bench.pick((self.number or int(bool(first.sections)),) * bar_count(first))
            self.comp.bar = 0
        self.choose(len(bench.result.takes))
        self.comp.focus()

    def on_comp_strip_picked(self, event: CompStrip.Picked) -> None:
        if not (self.bench and event.bar < len(picks := self.bench.picks)):
            return
        try:
            self.bench.pick((*picks[: event.bar], event.number, *picks[event.bar + 1 :]))
        except PhasewalkError as error:
            self.say(str(error), bad=True)
        else:
            self.show(self.bench)

    def on_comp_strip_moved(self) -> None:
        self.roll.reveal(self.comp.bar)

    def _tabs(self, count: int) -> Content:
        def tab(name: int | str, number: int, action: str) -> str:
            label = f"[reverse] {name} [/]" if number == chosen else f" {name} "
            return f"[@click=app.{action}]{label}[/]"

        chosen = self.number if count else 0
        first = max(1, min(chosen - NEIGHBOURS, count - 2 * NEIGHBOURS))
        tabs = ""
        for number in (0, *range(first, min(count, first + 2 * NEIGHBOURS) + 1)):
            tabs += tab(number or "Source", number, f"take({number})")
        tabs += tab("Comp", count + 1, "comp") if count else ""
        return Content.from_markup(tabs)
