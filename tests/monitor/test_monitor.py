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
from phasewalk.history.database import History
from phasewalk.monitor.actions.base import submit
from phasewalk.monitor.dialogs import Confirm, Help
from phasewalk.monitor.keys import KEYS
from phasewalk.monitor.watcher import Health
from phasewalk.osc.client import Client
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset, load_tuned
from phasewalk.variation.job import Job
from tests.daemon.test_jobs import ENDLESS
from tests.formats.test_midi import SONG, messages
from tests.live.test_round_trip import expected
from tests.material import BASS, CHORDS, MELODY, line, midi_file, ordered
from tests.monitor.driving import monitor, screen, sees, send, synchronous, until
from tests.simlive.live import clips_on, notes_of


@pytest.fixture(scope="module")
def own_daemon(tmp_path_factory):
    with Daemon(0, tmp_path_factory.mktemp("home"), workers=1) as running:
        yield running


@pytest.fixture
def daemon(own_daemon):
    """With an empty history and nothing tuned."""
    with History(own_daemon.home) as history:
        history.delete([entry.id for entry in history.entries()])
    (own_daemon.home / "tuned.json").unlink(missing_ok=True)
    return own_daemon


async def with_melody(app, daemon, **values):
    await send(daemon.port, MELODY, **values)
    await until(app, lambda: app.takes.take and app.health.connected)


async def type_into(app, pilot, name, text):
    await pilot.press("t")
    app.tuning.fields[name].focus()
    await pilot.press("enter", *text, "enter")


def shown_notes(app):
    return ordered(app.takes.take.parts[0].clip.notes)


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
    device, track = live.load(amxd, Port=daemon.port, Seed=5, Hold=1), live.add_track()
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
        await sees(app, "▏A")
        assert [section.name for section in app.takes.take.sections][-1] == "outro"


@synchronous
async def test_eight_bars_of_hats_keep_a_column_for_each_hit(daemon):
    hats = replace(line([42] * 128, 0.25), percussion=True)
    async with monitor(daemon.port, daemon.home) as (app, _):
        await send(daemon.port, hats, amount=0)
        await sees(app, "  hat ")
        rows = [row for row in screen(app).splitlines() if "  hat " in row]
        assert "".join(rows).count("▌") == 128


@synchronous
async def test_only_the_newest_preview_counts_and_applied_values_reach_the_next_request(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("t", "right", "right", "right", "left")
        await until(app, lambda: app.bench.preview and app.bench.preview[0].values["amount"] == 0.5)
        assert shown_notes(app) == expected(MELODY, seed=1, amount=0.5)[0]
        await type_into(app, pilot, "walk.gravity", "0.9")
        await pilot.press("a")
        assert load_tuned(daemon.home) == {"walk.gravity": 0.9}
        await sees(app, "1 tuned")
        assert '"walk.gravity":0.9' in (await send(daemon.port, BASS)).takes[0].recipe
        await until(app, lambda: len(app.jobs.entries) == 2)
        assert app.jobs.entry.source == "melody", "a new job does not take the bench from an edit"
        edits, (newer, older) = dict(app.edits), app.jobs.entries
        for entry, its_edits in ((newer, {}), (older, edits)):
            app.select(entry.id)
            await until(app, lambda chosen=entry: app.bench.entry.id == chosen.id)
            assert app.edits == its_edits, "each job keeps its own edits"


@synchronous
async def test_a_bad_value_is_refused_beside_its_field(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await type_into(app, pilot, "amount", "7")
        lines = screen(app).splitlines()
        (row,) = (n for n, line in enumerate(lines) if "◆ amount" in line)
        assert "Use a number from 0 to 1." in lines[row + 1]
        await pilot.press("escape")
        assert app.edits == {}


@synchronous
async def test_presets_are_stored_loaded_and_reset(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await type_into(app, pilot, "drafts", "3")
        await pilot.press("a")
        await sees(app, "1 tuned")
        await pilot.press("P", *"few", "enter", "R")
        await until(app, lambda: isinstance(app.screen, Confirm))
        await pilot.pause()
        app.screen.query_one("#yes").press()
        await until(app, lambda: not load_tuned(daemon.home) and not app.edits)
        assert load_preset(data_folder(), "few") == {"drafts": 3}
        assert app.values()["drafts"] == 20
        await pilot.press("L", "enter")
        await until(app, lambda: app.bench.preview and app.bench.preview[0].values["drafts"] == 3)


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
        take = shown_notes(app)
        await pilot.press("v")
        await until(app, lambda: ordered(app.bench.job.clips[0].notes) == take and app.takes.take)
        assert app.takes.take.method == "rotate"
        await pilot.press("slash", *"BOLD", "enter")
        await until(app, lambda: len(app.jobs.entries) == 1 and app.bench.entry == app.jobs.entry)
        await pilot.press("d")
        await pilot.click("#yes")
        await sees(app, "No job matches")
        assert len(app.history.entries()) == 3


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


@synchronous
async def test_an_opened_file_keeps_its_other_messages_in_a_saved_take(daemon):
    Path("my song.mid").write_bytes(SONG)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *"absent", "enter")
        await sees(app, "does not exist")
        await pilot.press("o", *"'my song.mid'", "enter")
        await until(app, lambda: app.takes.take and app.history.file(app.bench.entry.id))
        await pilot.press("p", "e")
        await sees(app, "Role  drums")
        await pilot.press("s")
        await sees(app, "Saved")
    (saved,) = Path("takes").iterdir()
    assert messages(saved.read_bytes(), lambda m: m.type == "sysex") == messages(
        SONG, lambda m: m.type == "sysex"
    )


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


@pytest.mark.parametrize("path", ["~nobody-at-all/a.mid", "long" * 80])
@synchronous
async def test_an_impossible_path_is_refused(daemon, path):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o")
        app.screen.query_one(Input).value = path
        await pilot.press("enter")
        await sees(app, "Check")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@synchronous
async def test_a_folder_is_listed_without_what_cannot_be_examined(daemon):
    Path("song.mid").write_bytes(SONG)
    Path("link").symlink_to("long" * 80)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o")
        await sees(app, "song.mid")


async def open_song(app, pilot):
    Path("a.mid").write_bytes(SONG)
    await pilot.press("o", *"a.mid", "enter")
    await until(app, lambda: app.bench and app.history.file(app.bench.entry.id))


@synchronous
async def test_a_filter_does_not_hide_the_file_just_opened(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("slash", "asterisk", "enter")
        await open_song(app, pilot)
        assert app.jobs.filter.value == ""


@pytest.mark.parametrize("key", ["s", "r", "v"])
@synchronous
async def test_edits_can_be_applied_after_they_have_made_a_job(daemon, key):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await type_into(app, pilot, "reach", "0")
        await until(app, lambda: app.bench.preview)
        first = app.bench
        await pilot.press(key)
        await until(app, lambda: app.bench is not first and app.bench.entry.id in app.tried)
        await pilot.press("a")
        assert load_tuned(daemon.home) == {"reach": 0}


@synchronous
async def test_edits_can_be_applied_while_their_job_still_runs(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        app.edit({"reach": 0})
        submit(app, replace(ENDLESS, values={**ENDLESS.values, "reach": 0}))
        await until(app, lambda: app.bench and app.bench.entry.state == "running")
        await pilot.press("a", "c")
        await sees(app, "The job was cancelled.")
        assert load_tuned(daemon.home) == {"reach": 0}


@synchronous
async def test_values_edited_with_no_job_reach_the_file_that_is_opened(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await type_into(app, pilot, "takes", "2")
        await open_song(app, pilot)
        await until(app, lambda: app.takes.take)
        assert len(app.bench.result.takes) == 2


@synchronous
async def test_edits_outlast_the_end_of_their_job(daemon):
    with History(daemon.home) as history:
        job_id = history.add(Job((MELODY,), (0,), (), {}))
        async with monitor(daemon.port, daemon.home) as (app, pilot):
            await until(app, lambda: app.bench)
            await type_into(app, pilot, "takes", "2")
            history.finish(job_id, "cancelled", 0, "", None, "[]")
            await until(app, lambda: app.bench.entry.state == "cancelled")
            assert app.edits == {"takes": 2}


@synchronous
async def test_a_reset_goes_back_to_the_stored_takes(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("t", "right")
        await sees(app, "melody: preview")
        await pilot.press("R")
        await pilot.click("#yes")
        await until(app, lambda: app.takes.border_title == "melody")


async def saves_the_songs_other_messages(app, pilot):
    await pilot.press("s")
    await sees(app, "Saved")
    (saved,) = Path("takes").glob("a-*.mid")
    assert messages(saved.read_bytes(), lambda m: m.type == "sysex") == messages(
        SONG, lambda m: m.type == "sysex"
    )


@synchronous
async def test_a_take_of_a_take_keeps_the_files_other_messages(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await open_song(app, pilot)
        await until(app, lambda: app.takes.take)
        first, notes = app.bench.entry.id, len(shown_notes(app))
        await pilot.press("v")
        await until(
            app, lambda: app.bench.entry.id > first and app.history.file(app.bench.entry.id)
        )
        await until(app, lambda: app.takes.take)
        assert len(app.bench.job.clips[0].notes) == notes
        await saves_the_songs_other_messages(app, pilot)


@synchronous
async def test_a_failed_job_that_is_mended_keeps_the_files_other_messages(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        app.edit({"method": "chimaera"})
        await open_song(app, pilot)
        await until(app, lambda: app.bench.entry.state == "failed" and app.health.connected)
        app.edit({"method": "walk"})
        await until(app, lambda: app.bench.preview)
        await saves_the_songs_other_messages(app, pilot)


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


@synchronous
async def test_a_file_becomes_the_second_clip(daemon):
    path = midi_file(Path("b.mid"), BASS)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("w", *str(path), "enter")
        await until(app, lambda: app.takes.take and app.takes.take.method == "chimaera")
        assert shown_notes(app) == expected(MELODY, method="chimaera", partners=[path], seed=1)[0]
