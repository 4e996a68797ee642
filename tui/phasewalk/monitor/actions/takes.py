"""Showing, hearing, saving and sending takes."""

import dataclasses
from functools import partial
from pathlib import Path

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.piece import clips_played
from phasewalk.formats.wav import encode_wav
from phasewalk.history.export import NOTES_ONLY, exact, lacks_its_file, piece_of
from phasewalk.monitor.actions.base import Actions
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.dialogs import Pick
from phasewalk.monitor.player import Player
from phasewalk.music.roles import detect_role
from phasewalk.music.take import Take
from phasewalk.osc.client import Client


class TakeActions(Actions):
    out: Path
    player: Player

    def action_take(self, number: int) -> None:
        if self.bench and self.bench.result and number <= len(self.bench.result.takes):
            self.takes.choose(number)

    def action_turn(self, step: int) -> None:
        self.takes.choose(self.takes.number + step)

    def action_part(self) -> None:
        self.takes.next_part()

    def action_listen(self) -> None:
        def listen(bench: Bench) -> None:
            take, job, file = self.takes.take, bench.job, self.history.file(bench.entry.id)
            roles = bench.result.roles if bench.result else [detect_role(c).role for c in job.clips]

            def render() -> bytes:
                piece = piece_of(job, file)
                return encode_wav(clips_played(piece, take) if take else piece.clips, roles)

            self.aside(render, self.player.play)

        self.with_job(listen)

    def action_hush(self) -> None:
        self.player.stop()
        self.jobs.table.focus()

    def action_save(self) -> None:
        def save(bench: Bench, take: Take) -> None:
            file, job = self.history.file(self.stored(bench)), bench.job

            def write() -> str:
                piece = piece_of(job, file)
                path = api.save(piece, exact(take, job, piece), self.out).resolve()
                return (
                    f"Saved {path}. {NOTES_ONLY}" if lacks_its_file(job, piece) else f"Saved {path}"
                )

            self.aside(write, self.tell)

        self.with_take(save)

    def action_further(self) -> None:
        def further(bench: Bench, take: Take) -> None:
            file = self.history.file(self.stored(bench))
            asker = dataclasses.replace(bench.entry, request=0)
            self.aside(
                partial(bench.further, take, file),
                lambda made: self.submit(made[0], asker, made[1]),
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
