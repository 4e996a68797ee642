"""The monitor's screen, and keeping it true to the daemon, the history and the edited values."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from textual import events, work
from textual.app import App, ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widgets import Footer, Static, TabbedContent, TabPane
from textual.worker import get_current_worker

from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.scores.numbering import bar_numbers
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.history.database import Entry, History
from phasewalk.history.export import piece_of
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.fields import Field
from phasewalk.monitor.jobs import JobsPane
from phasewalk.monitor.player import Player
from phasewalk.monitor.takes import TakesPane
from phasewalk.monitor.texts import command_for, recipe_lines, status_line
from phasewalk.monitor.tuning import TuningPane
from phasewalk.monitor.watcher import Health, Jobs, Playing, watch
from phasewalk.music.clip import Piece
from phasewalk.osc.client import Client
from phasewalk.parameters import SONG
from phasewalk.store.presets import Values, load_tuned
from phasewalk.variation.adding import is_adding
from phasewalk.variation.comping import Picks
from phasewalk.variation.job import Job, Result
from phasewalk.variation.settings import DEFAULTS, PARAMETERS

if TYPE_CHECKING:
    from phasewalk.monitor.engine_view import EngineView

T = TypeVar("T")
#: In columns. A narrower terminal has no room for four bars of drums beside the tabs.
WIDE = 110


@dataclass
class Finished(Message):
    """Work in a thread is over, and this is what the screen should do about it."""

    then: Callable[[], object]


class Workbench(App[None]):
    AUTO_FOCUS = "DataTable"

    def __init__(self, port: int, home: Path, out: Path) -> None:
        super().__init__()
        self.port, self.home, self.history = port, home, History(home)
        self.out, self.player, self.health = out, Player(), Health()
        self.bench: Bench | None = None
        #: Values edited while no job is selected.
        self.loose_edits: Values = {}
        #: For each job made here, the parameters that were edited on the way to it.
        self.tried: dict[int, set[str]] = {}
        #: The same by the asking client's token, while a job is out and its id is not known.
        self.trying: dict[int, set[str]] = {}
        self.status = Static("Phasewalk", id="health", markup=False)
        self.jobs, self.takes, self.tuning = JobsPane(), TakesPane(), TuningPane()
        self.tabs, self.recipe = TabbedContent(), Static(markup=False)
        self.engine: EngineView | None = None
        #: The edits of jobs that have left the bench, until they come back.
        self.put_aside: dict[int, Values] = {}
        #: The picks of their comps, likewise.
        self._picks_aside: dict[int, Picks] = {}
        self.is_solo = self._wants_tabs = False
        self._wanted_entry: Entry | None = None
        self._newest_id: int | None = None
        #: The take to show once its job is on the bench.
        self._playing: Playing | None = None
        self._wanted_preview: Job | None = None
        self._previewing = threading.Lock()

    def compose(self) -> ComposeResult:
        yield from (self.status, self.jobs)
        with Horizontal(id="bench"):
            yield self.takes
            with self.tabs:
                yield TabPane("Tune", self.tuning, id="tune")
                yield TabPane("Engine", id="engine")
                yield TabPane("Recipe", VerticalScroll(self.recipe), id="recipe")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._fit(self.size.width)
        self.show_bench()
        self._watch()

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size.width)

    def _fit(self, width: int) -> None:
        # Not one of Textual's breakpoints, which would restyle every widget.
        self.tabs.styles.width = 46 if width >= WIDE else 35
        self.tabs.display = width >= WIDE or self._wants_tabs or not self.takes.shows_drums

    def want_tabs(self, is_wanted: bool) -> None:
        self._wants_tabs = is_wanted
        self._fit(self.size.width)

    def on_unmount(self) -> None:
        self._wanted_preview = None
        self.player.close()
        self.history.close()

    @work(thread=True)
    def _watch(self) -> None:
        worker = get_current_worker()
        watch(
            self.port,
            self.home,
            lambda: (self.jobs.limit, self.jobs.words),
            self.post_message,
            lambda: worker.is_cancelled,
        )

    def aside(self, task: Callable[[], T], then: Callable[[T], object] = lambda _: None) -> None:
        """Do something slow in a thread. What goes wrong is shown."""

        def attempt() -> None:
            try:
                self.post_message(Finished(partial(then, task())))
            except PhasewalkError as error:
                self.post_message(Finished(partial(self.tell, str(error), bad=True)))

        # Not one of Textual's workers, which would hold up quitting until a long job had ended.
        threading.Thread(target=attempt, daemon=True).start()

    def on_finished(self, event: Finished) -> None:
        self.safely(event.then)

    def safely(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except PhasewalkError as error:
            self.tell(str(error), bad=True)

    def tell(self, text: str, *, bad: bool = False) -> None:
        self.notify(one_line(text), severity="error" if bad else "information", markup=False)

    def on_health(self, health: Health) -> None:
        returned, self.health = health.connected and not self.health.connected, health
        self.status.update(status_line(health, self.port), layout=False)
        self.status.set_class(not (health.connected and health.same_version), "bad")
        if returned and self.bench and self.bench.edits:
            self._preview()

    def on_jobs(self, event: Jobs) -> None:
        if event.problem:
            self.takes.notice.update(event.problem)
        else:
            self.jobs.following = not (self.edits or self.takes.comp.has_focus)
            self._bring_forward(event.entries)
            self.takes.filtered = bool(self.jobs.words)
            self.jobs.show(event.entries)
            self._read_file()

    def _bring_forward(self, entries: list[Entry]) -> None:
        """A job that a device has just asked for. The edits of the last stay with that one."""
        newest, devices = entries[0] if entries else None, dict(self.health.devices)
        is_new = newest and self._newest_id is not None and newest.id > self._newest_id
        if newest and is_new and newest.port and newest.token in devices:
            self.jobs.awaited = newest.id
        self._newest_id = max(newest.id if newest else 0, self._newest_id or 0)

    def on_playing(self, event: Playing) -> None:
        if self.bench and self.bench.entry.id == event.job_id:
            self.takes.choose(event.take)
        else:
            self._playing = event
            self.safely(self.select, event.job_id)

    def select(self, job_id: int) -> None:
        """Put the cursor on a job that was just made, clearing a filter that would hide it."""
        jobs = self.jobs
        entries = self.history.entries(jobs.limit, jobs.words)
        if all(entry.id != job_id for entry in entries):
            jobs.words = jobs.filter.value = ""
            entries = self.history.entries(jobs.limit)
        jobs.awaited = job_id
        jobs.show(entries)
        self._read_file()

    def on_jobs_pane_selected(self) -> None:
        entry, before = self.jobs.entry, self._wanted_entry
        self._wanted_entry = entry
        if entry is None:
            self.bench = None
            self.show_bench()
        elif before is None or (entry.id, entry.state) != (before.id, before.state):
            self.aside(partial(self._load, entry), self._put_on_bench)

    def _load(self, entry: Entry) -> Bench:
        bench = Bench(entry, *self.history.music(entry.id))
        for part in bench.job.varied[:1]:
            bench.insight(part)
        return bench

    def _put_on_bench(self, bench: Bench) -> None:
        wanted = self._wanted_entry
        if wanted and (wanted.id, wanted.state) == (bench.entry.id, bench.entry.state):
            if self.bench:
                self.put_aside[self.bench.entry.id] = self.bench.edits
                self._picks_aside[self.bench.entry.id] = self.bench.picks
                if self.bench.edits and self.bench.entry.id != bench.entry.id:
                    self.tell(f"Your edits stay with job {self.bench.entry.id}.")
            bench.edits = self.put_aside.pop(bench.entry.id, {})
            bench.picks = self._picks_aside.pop(bench.entry.id, ()) or bench.picks
            self.bench, self._wanted_preview, self.loose_edits = bench, None, {}
            self.show_bench()
            if self._playing and self._playing.job_id == bench.entry.id:
                self.takes.choose(self._playing.take)
            self._playing = None
            self._read_file()
            if bench.edits:
                self._preview()

    def _read_file(self) -> None:
        """A job's file is stored after the job, so the job may be on the bench before it."""
        bench = self.bench
        if not (bench and bench.piece is None and bench.job.title):
            return

        def read() -> Piece | None:
            file = self.history.file(bench.entry.id)
            return file and piece_of(bench.job, file)

        def show(piece: Piece | None) -> None:
            if bench.piece or not piece:
                return
            # A song counts its own bars.
            is_song = bench.settled.values.get(SONG.name)
            bench.piece, bench.numbers = piece, () if is_song else bar_numbers(piece)
            if isinstance(piece, ScorePiece) and bench is self.bench:
                self.show_bench()
                self._preview()

        self.aside(read, show)

    @property
    def edits(self) -> Values:
        return self.bench.edits if self.bench else self.loose_edits

    def edited_names(self) -> set[str]:
        """What has been edited, on this job or on those that it was made from."""
        if not self.bench:
            return set(self.edits)
        entry = self.bench.entry
        return {*self.edits, *self.tried.get(entry.id, self.trying.get(entry.token, ()))}

    def values(self) -> Values:
        """What the editor shows: the job's values or, with no job, the tuned ones."""
        values = dict(DEFAULTS)
        with suppress(PhasewalkError):
            given = (
                self.bench.printed(self.bench.settled.values)
                if self.bench
                else load_tuned(self.home)
            )
            for parameter in (p for p in PARAMETERS if given.get(p.name) is not None):
                # A job may have failed for the very reason that a value is bad.
                with suppress(PhasewalkError):
                    values[parameter.name] = parameter.parse(given[parameter.name])
        return values | self.edits

    def show_bench(self) -> None:
        self.takes.show(self.bench)
        self._show_values()

    def _show_values(self) -> None:
        self.tuning.show(self.values(), self.edits, bool(self.bench and is_adding(self.bench.job)))

    def edit(self, values: Values) -> None:
        self.edits.update(values)
        self._preview()
        self._show_values()

    def on_field_changed(self, event: Field.Changed) -> None:
        self.edit({event.parameter.name: event.value})

    def _preview(self) -> None:
        self._wanted_preview = None
        if self.bench and not self.edits:
            self.bench.preview = None
            self.takes.show(self.bench)
        elif self.bench and not self.health.connected:
            self.takes.say(
                f"Previews need the daemon. Run: {command_for('serve', self.port)}", bad=True
            )
        elif self.bench:
            try:
                self._wanted_preview = job = self.bench.edited
            except PhasewalkError as error:
                self.bench.preview = None
                self.takes.show(self.bench)
                self.takes.say(str(error), bad=True)
                return
            self.aside(partial(self._run_preview, job), partial(self._show_preview, job))

    def _run_preview(self, job: Job) -> Result | str:
        """One at a time, and only if no newer one has been asked for meanwhile."""
        with self._previewing, Client(self.port) as client:
            try:
                if job is not self._wanted_preview:
                    return ""
                return client.vary(job, keep=False, wanted=lambda: job is self._wanted_preview)
            except PhasewalkError as error:
                return str(error)

    def _show_preview(self, job: Job, outcome: Result | str) -> None:
        if job is self._wanted_preview and self.bench:
            self.bench.preview = None if isinstance(outcome, str) else (job, outcome)
            self.takes.show(self.bench)
            if isinstance(outcome, str):
                self.takes.say(outcome, bad=True)

    def on_tabbed_content_tab_activated(self) -> None:
        if self.tabs.active == "engine" and self.engine is None:
            # The plotting library takes half a second to load, which the first screen cannot spare.
            self.aside(partial(import_module, "phasewalk.monitor.engine_view"), self._add_engine)
        self.on_takes_pane_chosen()

    def _add_engine(self, module: ModuleType) -> None:
        if self.engine is None:
            self.engine = view = module.EngineView()
            self.call_later(self._mount_engine, view)

    async def _mount_engine(self, view: "EngineView") -> None:
        await self.tabs.get_pane("engine").mount(view)
        self.on_takes_pane_chosen()

    def on_takes_pane_chosen(self) -> None:
        self._wants_tabs |= self.tabs.has_focus_within
        self._fit(self.size.width)
        bench, take = self.bench, self.takes.take
        engine = self.engine if self.engine and self.engine.is_mounted else None
        if self.tabs.active == "recipe":
            self.recipe.update(
                recipe_lines(take.recipe, bench) if take and bench else "Choose a take."
            )
        elif self.tabs.active == "engine" and engine and bench and bench.job.clips:
            engine.show(bench.insight(self.takes.part), bench.key, bench.findings(self.takes.part))
