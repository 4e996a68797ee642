"""Editing, previewing and applying values in the monitor."""

import pytest
from msgspec.structs import replace

from phasewalk.history.database import History
from phasewalk.monitor.actions.base import submit
from phasewalk.monitor.dialogs import Confirm
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset, load_tuned
from phasewalk.variation.job import Job
from tests.daemon.test_jobs import ENDLESS
from tests.live.test_round_trip import expected
from tests.material import BASS, MELODY
from tests.monitor.driving import (
    monitor,
    open_song,
    screen,
    sees,
    send,
    shown_notes,
    synchronous,
    type_into,
    until,
    with_melody,
)


@synchronous
async def test_only_the_newest_preview_counts_and_applied_values_reach_the_next_request(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("t", "right", "right", "right", "left")
        await until(app, lambda: app.bench.preview and app.bench.preview[0].values["amount"] == 0.5)
        assert shown_notes(app) == expected(MELODY, MELODY.tempo, seed=1, amount=0.5)[0]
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
