"""The key that writes a new part, and every other action on such a job."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.music.clip import Clip
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset
from phasewalk.variation.adding import is_adding
from tests.formats import test_live_sets
from tests.material import CHORDS, DRUMS, MELODY
from tests.monitor.driving import monitor, screen, sees, send, synchronous, type_into, until

EMPTY = Clip((), 4, name="Bass", loops=True)
BAND = (replace(CHORDS, loops=True),)
TUNE = "X:1\nT:Tune\nM:4/4\nL:1/4\nK:G\n|:GABc|d2B2|cBAF|G4:|\n"


async def next_job(app, pilot, *keys, pick=False):
    """Presses the keys, and gives the job that they made, once it is on show."""
    before = app.bench.entry.id if app.bench else 0
    await pilot.press(*keys)
    if pick:
        await sees(app, "Which one?")
        await pilot.press("enter")
    await until(app, lambda: app.bench and app.bench.entry.id > before and app.bench.entry.seconds)
    assert app.bench.entry.state == "done", app.bench.entry.remark
    if keys[0] == "o" and not pick:
        await until(app, lambda: app.history.file(app.bench.entry.id))
    return app.bench.job


async def with_new_bass(app, pilot, daemon, start):
    await until(app, lambda: app.health.connected)
    if start == "device":
        await send(daemon.port, EMPTY, BAND)
        await until(app, lambda: app.takes.take)
        return
    if start == "set":
        await next_job(app, pilot, "o", *test_live_sets.saved().name, "enter", pick=True)
    elif start != "nothing":
        name = {"file": "a.mid", "score": "a.abc"}[start]
        Path(name).write_bytes(encode_clips((MELODY, DRUMS)) if start == "file" else TUNE.encode())
        await next_job(app, pilot, "o", *name, "enter")
    await next_job(app, pilot, "n", "enter", "enter")


@pytest.mark.parametrize("start", ["nothing", "file", "score", "set", "device"])
@synchronous
async def test_a_new_part_can_be_seen_heard_saved_and_tuned(daemon, home, start):
    async with monitor(daemon.port, daemon.home, (120, 40)) as (app, pilot):
        await with_new_bass(app, pilot, daemon, start)
        job, played = app.bench.job, []
        assert (app.bench.entry.method, app.bench.result.roles[-1]) == ("add", "bass")
        assert app.takes.part == len(job.clips) - 1
        assert "% changed" not in screen(app)
        app.player.play = played.append
        await pilot.press("space")
        await until(app, lambda: played)
        channels = app.ports._music(app.bench, app.takes.take)
        assert len(channels) == len(job.clips)
        await pilot.press("e")
        await sees(app, "Grid")
        await pilot.press("0", "p", "1", "p", "i", "w")
        await sees(app, "uses no second clip")
        await pilot.press("s")
        await sees(app, "Saved")
        (saved,) = Path("takes").iterdir()
        assert len(api.read(saved).clips) == len(job.clips)
        await type_into(app, pilot, "feel", "funk")
        await until(app, lambda: app.bench.preview)
        assert "--feel" not in " ".join(app.bench.result.remarks)
        again = await next_job(app, pilot, "escape", "r")
        assert (again.clips, again.values["feel"]) == (job.clips, "funk")


@pytest.mark.parametrize(
    ("start", "key"),
    [(start, key) for start in ("file", "device") for key in "vAn"]
    + [("nothing", "n"), ("score", "A"), ("set", "v")],
)
@synchronous
async def test_later_jobs_have_the_part_on_show(daemon, home, start, key):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_new_bass(app, pilot, daemon, start)
        await pilot.press("2")
        count, bass = len(app.bench.job.clips), app.takes.take.parts[-1].clip
        job = await next_job(app, pilot, key, *["enter"] * 2 * (key == "n"))
        assert sorted(n.pitch for n in job.clips[count - 1].notes) == sorted(
            n.pitch for n in bass.notes
        )
        assert len(job.clips) == count + (key == "n")
        assert (is_adding(job), bool(app.takes.take.sections)) == (key == "n", key == "A")
        assert key != "v" or job.varied == (count - 1,)
        await until(app, lambda: app.history.entry(app.bench.entry.id).request == 0)
        await pilot.press("s")
        await sees(app, "Saved")
        assert "lacks" not in screen(app)


@pytest.mark.parametrize("start", ["nothing", "file", "device"])
@synchronous
async def test_with_the_source_on_show_the_new_part_is_left_out(daemon, home, start):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_new_bass(app, pilot, daemon, start)
        count = len(app.bench.job.clips)
        await pilot.press("0", "A")
        await sees(app, "A song needs the new part")
        app.player.play = lambda _: app.tell("Played")
        await pilot.press("space")
        await until(app, lambda: "Played" in screen(app) or "no notes" in screen(app))
        job = await next_job(app, pilot, "n", "end", "enter", "down", "enter")
        assert (len(job.clips), job.values["add"]) == (count, "melody")
        assert job.values["feel"] != "auto"


@synchronous
async def test_only_parameters_with_a_say_are_shown_or_stored(daemon, home):
    def names():
        return [row.parameter.name for row in app.tuning.rows.children if row.display]

    async with monitor(daemon.port, daemon.home) as (app, pilot):
        ordinary = names()
        assert not {"add", "feel", "chords", "tempo"} & set(ordinary)
        await with_new_bass(app, pilot, daemon, "nothing")
        assert names()[:3] == ["feel", "chords", "amount"]
        assert "method" not in names()
        await pilot.press("P", *"mine", "enter")
        assert "add" not in load_preset(data_folder(), "mine")
        await next_job(app, pilot, "v")
        assert names() == ordinary
