"""Showing, hearing, saving and sending takes."""

from functools import partial

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import detect_role
from phasewalk.formats.scores.piece import clips_played
from phasewalk.formats.wav import encode_wav
from phasewalk.history.export import NOTES_ONLY, exact, lacks_its_file, piece_of
from phasewalk.monitor.actions.base import ask, stored, submit_made, with_job, with_take
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.dialogs import Pick
from phasewalk.monitor.workbench import Workbench
from phasewalk.music.take import Take
from phasewalk.osc.client import Client


def action_take(app: Workbench, number: int) -> None:
    if app.bench and app.bench.result and number <= len(app.bench.result.takes):
        app.takes.choose(number)


def action_turn(app: Workbench, step: int) -> None:
    app.takes.choose(app.takes.number + step)


def action_part(app: Workbench) -> None:
    app.takes.next_part()


def action_figures(app: Workbench) -> None:
    app.takes.shows_figures = not app.takes.shows_figures
    app.takes.show(app.bench)


def action_comp(app: Workbench) -> None:
    with_job(app, lambda _: app.takes.open_comp())


def action_listen(app: Workbench, compares: bool = False) -> None:
    def listen(bench: Bench) -> None:
        take, job, file = app.takes.take, bench.job, app.history.file(bench.entry.id)
        roles = bench.result.roles if bench.result else [detect_role(c).role for c in job.clips]
        part = app.takes.part
        heard, band = (slice(part, part + 1), ()) if app.is_solo else (slice(None), job.band)

        def render() -> bytes:
            piece = piece_of(job, file)
            clips = (clips_played(piece, take) if take else piece.clips)[heard]
            if not any(clip.notes for clip in (*clips, *band)) or not clips:
                raise PhasewalkError("The source has no notes. Choose a take with 1 to 9.")
            source = piece.clips[heard] if compares and take else ()
            return encode_wav(clips, roles[heard], band, source)

        app.aside(render, app.player.play)

    with_job(app, listen)


def action_solo(app: Workbench) -> None:
    app.is_solo = not app.is_solo
    app.tell("Space plays the part on show alone." if app.is_solo else "Space plays the band.")


def action_stop_audio(app: Workbench) -> None:
    app.player.stop()
    app.jobs.table.focus()
    app.want_tabs(False)


def action_save(app: Workbench) -> None:
    def save(bench: Bench, take: Take) -> None:
        file, job = app.history.file(stored(app, bench)), bench.job

        def write() -> str:
            piece = piece_of(job, file)
            path = api.save(piece, exact(take, job, piece), app.out).resolve()
            return f"Saved {path}. {NOTES_ONLY}" if lacks_its_file(job, piece) else f"Saved {path}"

        app.aside(write, app.tell)

    with_take(app, save)


def action_further(app: Workbench) -> None:
    def further(bench: Bench, take: Take) -> None:
        stored(app, bench)
        submit_made(app, bench, partial(bench.further, take))

    with_take(app, further)


def action_send(app: Workbench) -> None:
    def send(bench: Bench, _: Take) -> None:
        if not devices:
            raise PhasewalkError("No device is connected. Put Phasewalk on a track in Live.")
        if len(devices) == 1:
            deliver(bench, 0)
            return
        asked = [token == bench.entry.token for token, _ in devices]
        names = [
            f"{name} (asked for it)" if it else name
            for (_, name), it in zip(devices, asked, strict=True)
        ]
        first = asked.index(True) if any(asked) else 0
        ask(
            app,
            Pick("Send the take to the device on which track?", names, first),
            partial(deliver, bench),
        )

    def deliver(bench: Bench, place: int) -> None:
        (token, name), job_id = devices[place], stored(app, bench)

        def hand() -> None:
            with Client(app.port) as client:
                client.deliver(job_id, take, part, token)

        app.aside(hand, lambda _: app.tell(f"Sent to {name}. The device says where it went."))

    # Noted now, because a new job may take the bench while the user picks a device.
    devices, take, part = app.health.devices, app.takes.number, app.takes.part
    with_take(app, send)
