"""The monitor: what each key and button does."""

import dataclasses
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from phasewalk import api
from phasewalk.errors import PhasewalkError, counted
from phasewalk.formats.scores.piece import clips_played
from phasewalk.formats.wav import encode_wav
from phasewalk.history.database import OPEN_STATES, Entry
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.dialogs import Ask, Confirm, Dialog, Help, OpenFile, Pick
from phasewalk.monitor.keys import DIGITS, KEYS, key_list
from phasewalk.monitor.player import Player
from phasewalk.monitor.workbench import Finished, Workbench
from phasewalk.music.clip import Piece
from phasewalk.music.roles import detect_role
from phasewalk.music.take import Take
from phasewalk.osc.client import Client
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.store import presets
from phasewalk.store.home import HOME_VARIABLE, data_folder
from phasewalk.variation.job import Job
from phasewalk.variation.settings import PARAMETERS

DEFAULTS: presets.Values = {parameter.name: parameter.default for parameter in PARAMETERS}
ELSEWHERE = (
    "The job is not in this history. "
    f"Unless you deleted it, give the monitor the same {HOME_VARIABLE} as the daemon."
)


class Monitor(Workbench):
    TITLE = "Phasewalk"
    CSS_PATH = "monitor.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*KEYS, *DIGITS]

    def __init__(
        self, port: int, home: Path, out: Path, *, owns_daemon: bool = False, note: str = ""
    ) -> None:
        super().__init__(port, home)
        self.out, self.owns_daemon, self.note = out, owns_daemon, note
        self.player = Player()

    def on_mount(self) -> None:
        if self.note:
            self.notify(self.note, markup=False, timeout=8)

    def on_unmount(self) -> None:
        self.player.close()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key in KEYS:
            yield SystemCommand(key.description, key.tooltip, partial(self.run_action, key.action))
        yield from (c for c in super().get_system_commands(screen) if c.title == "Theme")

    def ask(self, dialog: Dialog[Any], then: Callable[[Any], object]) -> None:
        self.push_screen(
            dialog, lambda answer: None if answer is None else self.safely(then, answer)
        )

    def with_job(self, action: Callable[[Bench], object]) -> None:
        if self.bench:
            self.safely(action, self.bench)
        else:
            self.tell("No job is selected. Press o to open a file.")

    def with_take(self, action: Callable[[Bench, Take], object]) -> None:
        if self.bench and self.takes.take:
            self.safely(action, self.bench, self.takes.take)
        else:
            self.tell("No take is on show. Choose one with 1 to 9.")

    def stored(self, bench: Bench) -> int:
        """Acting on a preview stores it, as a job that is then selected."""
        job_id = bench.keep_preview(self.history)
        if job_id != bench.entry.id:
            self.tried[job_id] = self.edited_names()
            bench.piece = self.pieces.get(bench.entry.id)
            self.pieces |= {job_id: bench.piece} if bench.piece else {}
            bench.become(self.history.entry(job_id))
            self.select(job_id)
        return job_id

    def submit(self, job: Job, asker: Entry | None = None, piece: Piece | None = None) -> None:
        """Run a job through the daemon. It counts as asked by whoever asked for `asker`."""
        tried = self.edited_names() & job.values.keys()

        def run() -> None:
            failure = None
            with Client(self.port) as client:
                try:
                    client.vary(job)
                except PhasewalkError as error:
                    failure = error
            # A job that failed can be tuned until it works, so it too needs its asker and file.
            asked = (asker.token, asker.request) if asker else (0, 0)
            if job_id := self.history.hand_over(client.token, *asked):
                self.post_message(Finished(partial(select, job_id)))
            if failure or not job_id:
                raise failure or PhasewalkError(ELSEWHERE)

        def select(job_id: int) -> None:
            self.pieces |= {job_id: piece} if piece else {}
            self.tried[job_id] = tried
            self.select(job_id)

        self.aside(run)

    # Takes

    def action_take(self, number: int) -> None:
        if self.bench and self.bench.result and number <= len(self.bench.result.takes):
            self.takes.choose(number)

    def action_turn(self, step: int) -> None:
        self.takes.choose(self.takes.number + step)

    def action_part(self) -> None:
        self.takes.next_part()

    def action_listen(self) -> None:
        def listen(bench: Bench) -> None:
            take, piece = self.takes.take, self.pieces.get(bench.entry.id)
            clips = clips_played(piece, take) if take else bench.job.clips
            roles = bench.result.roles if bench.result else [detect_role(c).role for c in clips]
            self.aside(partial(encode_wav, clips, roles), self.player.play)

        self.with_job(listen)

    def action_hush(self) -> None:
        self.player.stop()
        self.jobs.table.focus()

    def action_save(self) -> None:
        def save(bench: Bench, take: Take) -> None:
            bench.piece = self.pieces.get(self.stored(bench))
            self.aside(
                partial(bench.save, take, self.out),
                lambda path: self.tell(f"Saved {path.resolve()}"),
            )

        self.with_take(save)

    def action_further(self) -> None:
        def further(bench: Bench, take: Take) -> None:
            bench.piece = self.pieces.get(self.stored(bench))
            asker = dataclasses.replace(bench.entry, request=0)
            self.aside(
                partial(bench.further, take), lambda made: self.submit(made[0], asker, made[1])
            )

        self.with_take(further)

    def action_send(self) -> None:
        def send(bench: Bench, _: Take) -> None:
            if not devices:
                raise PhasewalkError("No device is connected. Put Phasewalk on a track in Live.")
            if len(devices) == 1:
                deliver(bench, 0)
                return
            asked = [token == bench.entry.token for token, _ in devices]
            names = [
                name + " (asked for it)" * it for (_, name), it in zip(devices, asked, strict=True)
            ]
            first = asked.index(True) if any(asked) else 0
            self.ask(
                Pick("Send the take to the device on which track?", names, first),
                partial(deliver, bench),
            )

        def deliver(bench: Bench, place: int) -> None:
            (token, name), job_id = devices[place], self.stored(bench)

            def hand() -> None:
                with Client(self.port) as client:
                    client.deliver(job_id, take, part, token)

            self.aside(hand, lambda _: self.tell(f"Sent to {name}. The device says where it went."))

        # Noted now, because a new job may take the bench while the user picks a device.
        devices, take, part = self.health.devices, self.takes.number, self.takes.part
        self.with_take(send)

    # Tuning

    def action_tab(self, name: str) -> None:
        self.set_focus(None)
        self.tabs.active = name
        self.call_after_refresh(
            self.tuning.focus_field if name == "tune" else self.jobs.table.focus
        )

    def action_apply(self) -> None:
        names = self.edited_names().difference(PANEL_PARAMETERS)
        deep = {name: value for name, value in self.values().items() if name in names}

        def apply() -> None:
            if not deep:
                raise PhasewalkError(
                    "Nothing to apply. Edit a value that has no ◆: the device sets those."
                )
            tuned = presets.load_tuned(self.home) | deep
            presets.save_tuned(self.home, {k: v for k, v in tuned.items() if v != DEFAULTS[k]})
            self.tell(
                f"Every device's next request gets {', '.join(f'{k}={v}' for k, v in deep.items())}"
            )

        self.safely(apply)

    def action_reset(self) -> None:
        def reset(_: bool) -> None:
            presets.save_tuned(self.home, {})
            self.edits.clear()
            self.tried.clear()
            self.edit(
                {
                    k: v
                    for k, v in DEFAULTS.items()
                    if k not in PANEL_PARAMETERS and self.values()[k] != v
                }
            )

        self.ask(
            Confirm("Drop the edits, and put every applied value back to its default?", "Reset"),
            reset,
        )

    def action_save_preset(self) -> None:
        values = {k: v for k, v in self.values().items() if v != DEFAULTS[k] and k != "seed"}

        def save(name: str, overwrite: bool = False) -> None:
            if not overwrite and name.casefold() in map(
                str.casefold, presets.preset_names(data_folder())
            ):
                self.ask(Confirm(f"Replace the preset {name}?", "Replace"), partial(save, name))
            else:
                presets.save_preset(data_folder(), name, values, replace=overwrite)
                self.tell(f"Stored {counted(len(values), 'value')} as {name}")

        self.ask(Ask("A name for the preset"), save)

    def action_load_preset(self) -> None:
        def load(place: int) -> None:
            now, wanted = self.values(), DEFAULTS | presets.load_preset(data_folder(), names[place])
            self.edit({k: v for k, v in wanted.items() if v != now[k] and k != "seed"})

        if names := presets.preset_names(data_folder()):
            self.ask(Pick("Try which preset?", names), load)
        else:
            self.tell("There are no presets yet. Press P to store one.")

    # Jobs

    def action_open(self) -> None:
        def start(piece: Piece) -> None:
            values = {} if self.bench else dict(self.loose_edits)
            self.submit(api.job_for(piece, None, (), values), piece=piece)

        self.ask_for_piece("Type a path, drop a file here, or pick one below", start)

    def action_partner(self) -> None:
        def start(bench: Bench, piece: Piece) -> None:
            self.submit(bench.crossed(piece), bench.entry, self.pieces.get(bench.entry.id))

        def ask(bench: Bench) -> None:
            question = "The second clip: type a path, drop a file here, or pick one below"
            self.ask_for_piece(question, partial(start, bench))

        self.with_job(ask)

    def ask_for_piece(self, question: str, then: Callable[[Piece], object]) -> None:
        def choose(found: list[Piece]) -> None:
            pieces = [piece for piece in found if any(clip.notes for clip in piece.clips)] or found
            if len(pieces) == 1:
                then(pieces[0])
            else:
                names = [piece.name for piece in pieces]
                self.ask(Pick("Which one?", names), lambda place: then(pieces[place]))

        self.ask(
            OpenFile(question),
            lambda text: self.aside(partial(api.read_all, _dropped_path(text)), choose),
        )

    def action_filter(self) -> None:
        self.jobs.filter.focus()

    def action_again(self) -> None:
        self.with_job(
            lambda bench: self.submit(bench.again(), bench.entry, self.pieces.get(bench.entry.id))
        )

    def action_cancel(self) -> None:
        def cancel(bench: Bench) -> None:
            if bench.entry.state not in OPEN_STATES:
                raise PhasewalkError("That job is over. Select one that is queued or running.")
            with Client(bench.entry.port) as client:
                client.send("abort", id=bench.entry.id)

        self.with_job(cancel)

    def action_star(self) -> None:
        def star(bench: Bench) -> None:
            job_id = self.stored(bench)
            self.history.star(job_id, not self.history.entry(job_id).starred)

        self.with_job(star)

    def action_delete(self) -> None:
        def delete(bench: Bench) -> None:
            question = f"Delete job {bench.entry.id} and its takes for good?"
            self.ask(Confirm(question, "Delete"), lambda _: self.history.delete([bench.entry.id]))

        self.with_job(delete)

    def action_help(self) -> None:
        self.push_screen(Help(key_list()))

    def action_help_quit(self) -> None:
        """Ctrl-C quits, as in every other command. Textual would only say how to."""
        self.call_later(self.action_quit)

    async def action_quit(self) -> None:
        if not (self.owns_daemon and self.health.devices):
            self.exit()
        elif not isinstance(self.screen, Confirm):
            question = "A device in Live is using this monitor's daemon. Quitting stops it."
            self.ask(Confirm(question, "Stop and quit"), lambda _: self.exit())


def _dropped_path(text: str) -> Path:
    """A terminal puts quotes or backslashes into the path of a file that is dropped on it."""
    plain = Path(text.strip("\"'"))
    # If the home folder is unknown or the name too long, reading the file says what is wrong.
    with suppress(RuntimeError, OSError):
        plain = plain.expanduser()
        if plain.exists():
            return plain
    if sys.platform == "win32":
        return plain
    return Path(re.sub(r"\\(.)", r"\1", str(plain)))
