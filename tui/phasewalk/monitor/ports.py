"""What the monitor plays through MIDI ports: a duet, or the take on show, looped.

It is loaded when first used, so the monitor starts with no MIDI library.
"""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from phasewalk.duet.answers import Composer
from phasewalk.duet.channels import Channel, Source
from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.loops import Loop
from phasewalk.duet.settings import duet_settings
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.saving import encode_like
from phasewalk.formats.scores.piece import clips_played
from phasewalk.formats.sources import SourceFile, decode_file
from phasewalk.history.export import piece_of
from phasewalk.monitor.actions.base import ask, with_job
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.dialogs import Pick
from phasewalk.monitor.jam_view import JamScreen
from phasewalk.monitor.workbench import Workbench
from phasewalk.music.clip import Piece
from phasewalk.music.take import Take
from phasewalk.parameters import STYLE
from phasewalk.ports.backend import Input, Output, none_of, port_names
from phasewalk.ports.endings import endings_caught
from phasewalk.ports.recorder import Recorder
from phasewalk.ports.session import Session
from phasewalk.store.styles import style_or_none

#: How often it looks at the ports, and for another take on show, in seconds.
LOOK = 0.1


class Ports:
    """It has one session at a time."""

    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.session: Session | None = None
        self._running, self._picked = ExitStack(), dict[str, str]()

    def stop(self) -> None:
        """Releases every note, and saves a duet."""
        session, self.session = self.session, None
        self.app.safely(self._running.close)
        self._repaint()
        if session and session.failure:
            self.app.safely(session.raise_failure)

    def jam(self) -> None:
        def start(source: str, out: str) -> None:
            style = style_or_none(str(self.app.values()[STYLE.name]))
            duet = Duet(duet_settings({}), Composer(style), Log(records=True))
            recorder = Recorder(duet, self.app.out / "duet.mid")
            duet.composer.warm_up(duet.settings)
            session = Session(duet, out, source, recorder=recorder)
            self._run(session, lambda: tell_of(recorder.path))
            self.app.push_screen(JamScreen(duet, session), lambda _: self.stop())

        def tell_of(path: Path | None) -> None:
            if path:
                self.app.tell(f"Saved {path.resolve()}")

        self.stop()
        self._pick(
            Input,
            "Listen to which MIDI input?",
            lambda source: self._pick(
                Output, "Answer on which MIDI output?", partial(start, source)
            ),
        )

    def loop(self) -> None:
        """Starts, or else stops."""
        if self.session:
            self.stop()
        else:
            question = "Loop the take through which MIDI output?"
            with_job(self.app, lambda _: self._pick(Output, question, self._start_loop))

    def _start_loop(self, out: str) -> None:
        app, bench = self.app, self.app.bench
        if not bench:
            return
        shown: tuple[Bench, Take | None] = bench, app.takes.take
        loop = Loop(self._music(*shown), duet_settings({}), Log())

        def follow() -> None:
            nonlocal shown
            if session.has_ended:
                self.stop()
            elif app.bench and (app.bench is not shown[0] or app.takes.take is not shown[1]):
                shown = app.bench, app.takes.take
                app.safely(lambda: loop.change(self._music(*shown)))

        self._run(session := Session(loop, out, None))
        self._running.callback(app.set_interval(LOOK, follow).stop)
        app.tell(f"Looping through {session.output.name}. Press m again to stop.")

    def _run(self, session: Session, afterwards: Callable[[], None] = lambda: None) -> None:
        def leave() -> None:
            self.stop()
            self.app.exit()

        def end() -> None:
            # Not left to the event loop, which may never run again.
            session.stop()
            soon(leave)

        soon = asyncio.get_running_loop().call_soon_threadsafe
        # Textual would wait for ever to draw on a terminal that has closed.
        self._running.enter_context(endings_caught(end, hang_up_kills=True))
        self.session = self._running.enter_context(session)
        self._running.callback(afterwards)
        self._running.callback(session.stop)
        self._running.callback(self.app.set_interval(LOOK, session.check).stop)
        self._repaint()

    def _repaint(self) -> None:
        """While a port opens or closes, standard error goes nowhere, and Textual draws on that."""
        if self.app.is_running and self.app.screen_stack:
            self.app.screen.refresh()

    def _music(self, bench: Bench, take: Take | None) -> list[Channel]:
        piece = piece_of(bench.job, self.app.history.file(bench.entry.id))
        if take and not isinstance(piece, MidiPiece):
            return Source(Piece("", tuple(clips_played(piece, take)))).channels()
        if take and len(take.parts) > len(piece.clips):
            # New parts get their channels when the file is written.
            data, suffix = encode_like(piece, take)
            return Source(decode_file(SourceFile(f"take{suffix}", data))[0]).channels()
        return Source(piece).channels(take)

    def _pick(
        self, kind: type[Input] | type[Output], question: str, then: Callable[[str], None]
    ) -> None:
        def picked(place: int) -> None:
            self._picked[kind.KIND] = names[place]
            then(names[place])

        names, last = port_names(kind), self._picked.get(kind.KIND)
        if not names:
            raise none_of(kind.KIND)
        ask(self.app, Pick(question, names, names.index(last) if last in names else 0), picked)
