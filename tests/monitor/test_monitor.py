"""Jobs and takes in the monitor, with a daemon and Live."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from textual.widgets import Input

from phasewalk import api
from phasewalk.daemon.server import Daemon
from phasewalk.errors import PhasewalkError
from phasewalk.formats.wav import encode_wav
from phasewalk.monitor.dialogs import Confirm, Help
from phasewalk.monitor.keys import KEYS
from phasewalk.monitor.watcher import Health
from phasewalk.osc.client import Client
from tests.daemon.test_jobs import ENDLESS
from tests.formats.test_midi import SONG
from tests.live.test_round_trip import expected
from tests.material import BASS, CHORDS, MELODY, line, ordered
from tests.monitor.driving import (
    monitor,
    screen,
    sees,
    send,
    shown_notes,
    synchronous,
    type_into,
    until,
    with_melody,
)
from tests.simlive.live import clips_on, notes_of


@synchronous
async def test_all_the_way_round(daemon, live, amxd):
    device, track = live.load(amxd, Port=daemon.port, Seed=5, Hold=1), live.add_track()
    device.wait_for_link()
    device.press("Window")
    live.add_clip(track, MELODY).has_envelopes = 1
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        device.vary()
        await until(app, lambda: app.takes.take and app.health.devices, live)
        await type_into(app, pilot, "density", "1")
        await until(app, lambda: app.bench.preview, live)
        assert len(app.history.entries()) == 1, "a preview is not stored"
        await pilot.press("escape", "2", "l")
        await sees(app, "Sent to Phasewalk", live)
        assert len(app.history.entries()) == 2
        device.wait()
    take = clips_on(track)[6]
    assert notes_of(take) == expected(MELODY, seed=5, density=1)[1]
    assert take.has_envelopes


@synchronous
async def test_it_follows_live_and_keeps_the_edits_of_the_job_that_it_leaves(daemon, live, amxd):
    device, track = live.load(amxd, Port=daemon.port, Seed=5, Hold=1, Tidy=0), live.add_track()
    device.wait_for_link()
    device.press("Window")
    live.add_clip(live.add_track(), CHORDS)
    source = live.add_clip(track, MELODY)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        # The daemon forgets another test's device after a few seconds.
        await until(app, lambda: len(app.health.devices) == 1, live)
        device.vary()
        await until(app, lambda: app.takes.take, live)
        await sees(app, "Am", live)
        first = app.bench.entry.id
        await type_into(app, pilot, "drafts", "8")
        device.set(Seed=6)
        live.select(source)
        device.vary()
        await until(app, lambda: app.bench.entry.id != first, live)
        await pilot.press("escape", "3", "l")
        await until(app, lambda: "in the Set already" in device.status, live)
        assert (len(clips_on(track)), track.playing_slot_index) == (9, 8)
        live.launch(clips_on(track)[3])
        await until(app, lambda: app.bench.entry.id == first and app.takes.number == 2, live)
        assert app.edits == {"drafts": 8}


@synchronous
async def test_it_arranges_a_job_and_shows_the_whole_song(daemon):
    async with monitor(daemon.port, daemon.home, (110, 32)) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("A")
        await sees(app, "A song of")
        await sees(app, "▏outro")
        assert [section.name for section in app.takes.take.sections][-1] == "outro"


@synchronous
async def test_eight_bars_of_hats_keep_a_column_for_each_hit(daemon):
    hats = replace(line([42] * 128, 0.25), percussion=True)
    async with monitor(daemon.port, daemon.home) as (app, _):
        await send(daemon.port, hats, amount=0)
        await sees(app, "  hat ")
        rows = [row for row in screen(app).splitlines() if "  hat " in row]
        assert "".join(rows).count("■") == 128


@synchronous
async def test_the_mouse_alone_will_do(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):

        async def click(text, skip=0):
            await sees(app, text)
            y, line = next(
                (y, line) for y, line in enumerate(screen(app).splitlines()) if text in line
            )
            await pilot.click(offset=(line.index(text) + skip, y))

        await with_melody(app, daemon)
        await click("Source  1  2", 11)
        assert app.takes.number == 2
        await click("◆ method", 33)
        await until(app, lambda: app.bench.preview)
        assert app.takes.take.method == "walk"
        await click("◆ takes", 21)
        await until(app, lambda: len(app.bench.result.takes) == 3)
        await click("◆ seed", 27)
        await until(app, lambda: isinstance(app.focused, Input))
        await click("Save")
        await until(app, lambda: list(Path().glob("takes/*.mid")))
        assert ordered(api.read(next(Path("takes").iterdir())).clips[0].notes) == shown_notes(app)
        await until(app, lambda: len(app.jobs.entries) == 2)
        await click("Star")
        await sees(app, "★")


@synchronous
async def test_jobs_can_be_run_again_varied_further_filtered_and_deleted(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await send(daemon.port, replace(BASS, name="[bold]夜[/]"))
        await sees(app, "[bold]夜[/]")
        await with_melody(app, daemon, method="rotate")
        await until(app, lambda: app.bench.entry.source == "melody" and app.takes.take)
        await pilot.press("r")
        await until(
            app, lambda: len(app.jobs.entries) == 3 and app.takes.take and app.takes.take.seed != 1
        )
        liked = shown_notes(app)
        await pilot.press("k")
        await until(app, lambda: app.bench.job.partners and app.takes.take)
        assert ordered(app.bench.job.partners[0][0].notes) == liked != shown_notes(app)
        take = shown_notes(app)
        await pilot.press("v")
        await until(app, lambda: ordered(app.bench.job.clips[0].notes) == take and app.takes.take)
        assert app.takes.take.method == "rotate"
        await pilot.press("slash", *"BOLD", "enter")
        await until(app, lambda: len(app.jobs.entries) == 1 and app.bench.entry == app.jobs.entry)
        await pilot.press("d")
        await pilot.click("#yes")
        await sees(app, "No job matches")
        assert len(app.history.entries()) == 4


@synchronous
async def test_a_running_job_shows_progress_and_can_be_cancelled(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        slow = asyncio.create_task(send(daemon.port, ENDLESS.clips[0], **ENDLESS.values))
        await until(app, lambda: app.bench and app.jobs.entry.progress)
        assert "░" in screen(app)
        await pilot.press("c")
        with pytest.raises(PhasewalkError, match="cancelled"):
            await slow
        await sees(app, "The job was cancelled.")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in player is a shell script")
@synchronous
async def test_listening_hands_the_takes_audio_to_the_player(daemon, tmp_path, monkeypatch):
    Path("afplay").write_text(
        f'#!/bin/sh\ncp "$1" "{tmp_path}/a" && mv "{tmp_path}/a" "{tmp_path}/heard"\n',
        encoding="utf-8",
    )
    Path("afplay").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("space")
        await until(app, Path("heard").exists)
        assert Path("heard").read_bytes() == encode_wav([app.takes.take.parts[0].clip], ["melody"])


@synchronous
async def test_it_says_when_the_daemon_goes_and_recovers(free_port, tmp_path):
    # As in `tui`, the first worker starts before Textual takes over stderr.
    first = Daemon(free_port, tmp_path, workers=1)
    async with monitor(free_port, tmp_path) as (app, pilot):
        with first:
            await with_melody(app, first)
        await sees(app, "No daemon")
        await pilot.press("t", "right")
        await sees(app, "Previews need the daemon")
        with Daemon(free_port, tmp_path, workers=1):
            await sees(app, "melody: preview")


@synchronous
async def test_help_palette_and_quitting(daemon, device, live):
    async with monitor(daemon.port, daemon.home, owns_daemon=True) as (app, pilot):
        assert {key.description for key in KEYS} <= {
            c.title for c in app.get_system_commands(app.screen)
        }
        await pilot.press("question_mark")
        assert isinstance(app.screen, Help)
        await pilot.press("escape")
        await until(app, lambda: app.health.devices, live)
        await pilot.press("q")
        assert isinstance(app.screen, Confirm)
        await pilot.press("escape")
        assert app.return_code is None
        await pilot.press("ctrl+c")
        await pilot.click("#yes")
    assert app.return_code == 0


@synchronous
async def test_it_says_when_the_daemon_has_another_history(daemon, tmp_path):
    Path("a.mid").write_bytes(SONG)
    async with monitor(daemon.port, tmp_path) as (app, pilot):
        await pilot.press("o", *"a.mid", "enter")
        await sees(app, "PHASEWALK_HOME")


@synchronous
async def test_a_new_job_does_not_change_which_take_is_being_sent(daemon, monkeypatch):
    sent = []
    monkeypatch.setattr(Client, "deliver", lambda _, *what: sent.append(what))
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        chosen = app.bench.entry.id
        await pilot.press("3")
        app.health = Health(True, devices=((1, "Keys"), (2, "Bass")))
        app.action_send()
        await send(daemon.port, BASS)
        await until(app, lambda: app.bench.entry.id != chosen)
        await pilot.press("enter")
        await until(app, lambda: sent)
    assert sent == [(chosen, 3, 0, 1)]
