"""Scores and Live Sets in `send` and in the monitor."""

import json
from pathlib import Path

from phasewalk import api
from phasewalk.cli import sending, takes
from phasewalk.history.export import piece_of
from tests.formats import test_live_sets, test_scores
from tests.monitor.driving import monitor, sees, synchronous, until


def test_send_writes_what_vary_writes(daemon, home, capsys):
    paths = [test_scores.saved(), test_live_sets.saved()]
    options = takes.Options(takes="1", seed="1", as_json=True)

    def written():
        records = json.loads(capsys.readouterr().out)
        return [api.read(take["path"]).clips for record in records for take in record["takes"]]

    assert takes.vary(paths, options=options) == 0
    direct = written()
    assert sending.send(paths, options=options, port=daemon.port) == 0
    assert written() == direct


@synchronous
async def test_the_monitor_opens_a_score_and_a_clip_of_a_set(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):

        def showing(name):
            return app.bench and app.bench.job.title == name and app.takes.take

        await pilot.press("o", *test_scores.saved(name="s.xml").name, "enter")
        await until(app, lambda: showing("s") and app.history.file(app.bench.entry.id))
        await app.run_action("save")
        await until(app, lambda: list(Path().glob("takes/*.musicxml")))
        job, file = app.bench.further(app.takes.take, app.history.file(app.bench.entry.id))
        assert job.clips == piece_of(job, file).written
        await pilot.press("o", *test_live_sets.saved(name="s.als").name, "enter")
        await sees(app, "Which one?")
        await pilot.press("down", "enter")
        await until(app, lambda: showing("s-3-Low"))


@synchronous
async def test_the_monitor_counts_measures_as_the_score_prints_them(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *test_scores.saved(name="s.xml").name, "enter")
        await until(app, lambda: app.bench and app.bench.numbers and app.takes.take)
        assert app.takes.roll.render_line(0).text.split() == ["0", "1", "2", "3", "4"]
        app.edit({"measures": "2", "amount": 1.0, "seed": 1})
        await until(app, lambda: app.bench.preview)
        direct = api.vary("s.xml", measures=2, amount=1, seed=1).takes[0]
        assert app.takes.take.parts[0].clip.notes == direct.parts[0].clip.notes
        await app.run_action("star")
        await until(app, lambda: not app.bench.edits and app.bench.numbers)
        assert app.values()["measures"] == "2"
        app.edit({"measures": "9"})
        await sees(app, "no measure 9")
