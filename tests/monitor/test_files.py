"""What the monitor shows of a file beyond its notes."""

from pathlib import Path

import pytest

from phasewalk import api
from tests.formats.test_flawed_midi import FLAWED
from tests.formats.test_scores import saved
from tests.monitor.driving import monitor, screen, sees, synchronous, until


@synchronous
async def test_opening_a_file_names_the_flaws_that_were_read_past(daemon):
    Path("x.mid").write_bytes(FLAWED["loud"])
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *"x.mid", "enter")
        await sees(app, "x.mid: read past a data byte")


@pytest.mark.parametrize(
    ("key", "chords", "dominant", "other"),
    [
        ("C#", "[CEG]2[CFA]2|[G,B,DG]2[CEG]2|", "G#", "Ab"),
        ("Gb", "[GBd]2[Gce]2|[DFAd]2[GBd]2|", "Db", "C#"),
    ],
)
@synchronous
async def test_a_score_is_spelt_by_its_signature(daemon, key, chords, dominant, other):
    Path("s.abc").write_text(f"X:1\nM:4/4\nL:1/4\nK:{key}\n{chords * 2}\n", encoding="utf-8")
    async with monitor(daemon.port, daemon.home, (120, 40)) as (app, pilot):
        await pilot.press("o", *"s.abc", "enter")
        await sees(app, "changed")
        await pilot.press("e")
        await sees(app, f"Key   {key} major")
        assert dominant in app.takes.roll.render_line(1).text
        assert other not in screen(app)


@synchronous
async def test_a_score_is_arranged_with_its_repeats_and_saved(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *saved(name="r.xml").name, "enter")
        await until(app, lambda: app.bench and app.bench.job.title == "r" and app.bench.piece)
        app.edit({"form": "A:7"})
        await pilot.press("A")
        await until(app, lambda: app.takes.take and app.takes.take.sections and app.bench.piece)
        assert app.bench.job.clips[0].length == 21
        await pilot.press("s")
        await sees(app, "Saved")
    (path,) = Path("takes").iterdir()
    assert (
        api.rebuild("r.xml", path).takes[0].parts[0].clip.notes
        == app.takes.take.parts[0].clip.notes
    )
