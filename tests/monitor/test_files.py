"""Opening, showing and saving files in the monitor."""

import sys
from pathlib import Path

import pytest
from textual.widgets import Input

from phasewalk import api
from tests.formats.test_flawed_midi import FLAWED
from tests.formats.test_midi import SONG, messages
from tests.formats.test_scores import saved
from tests.live.test_round_trip import expected
from tests.material import BASS, MELODY, midi_file
from tests.monitor.driving import (
    monitor,
    open_song,
    screen,
    sees,
    shown_notes,
    synchronous,
    until,
    with_melody,
)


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


@synchronous
async def test_a_filter_does_not_hide_the_file_just_opened(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("slash", "asterisk", "enter")
        await open_song(app, pilot)
        assert app.jobs.filter.value == ""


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
async def test_a_file_becomes_the_second_clip(daemon):
    path = midi_file(Path("b.mid"), BASS)
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        await pilot.press("w", *str(path), "enter")
        await until(app, lambda: app.takes.take and app.takes.take.method == "chimaera")
        assert shown_notes(app) == expected(MELODY, method="chimaera", partners=[path], seed=1)[0]
