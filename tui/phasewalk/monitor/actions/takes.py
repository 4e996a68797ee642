"""Showing, hearing, saving and sending takes."""

import dataclasses
from functools import partial
from pathlib import Path

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.piece import clips_played
from phasewalk.formats.wav import encode_wav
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
