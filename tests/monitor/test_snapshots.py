"""The main screens as text. Set PHASEWALK_SNAPSHOTS=write to accept a change."""

import os
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from phasewalk.history.database import History, summary_of
from phasewalk.history.packing import pack
from phasewalk.music.clip import Clip
from phasewalk.music.take import Origin, Part, Take
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import recipe_for, recipe_text
from phasewalk.variation.settings import resolve
from tests.material import BASS, CHORDS, DRUMS, MELODY
from tests.monitor.driving import monitor, screen, sees, synchronous, until


def store(history, clip, pitch):
    """A take made by hand, so that the pictures do not change with the engine."""
    job = Job((clip,), (0,), (), {"seed": 7})
    notes = tuple(replace(n, pitch=pitch) if n.start == 10 else n for n in clip.notes[::-1])
    origins = tuple(Origin(0, index, note.start == 10) for index, note in enumerate(notes))
    recipe = recipe_text(replace(recipe_for(job, resolve(job.values)), version="1"), take=1)
    take = Take((Part(replace(clip, notes=notes), origins),), "walk", 7, 0.04, recipe)
    result = Result((take,), (clip.name,), (), "A minor" * (clip is MELODY))
    history.finish(history.add(job), "done", 0.031, "", pack(result), summary_of(result))


def store_new_part(history):
    job = Job((Clip((), BASS.length, name="Bass"),), (0,), (), {"seed": 7}, band=(CHORDS,))
    part = Part(replace(job.clips[0], notes=BASS.notes), (Origin(0, None, True),) * len(BASS.notes))
    recipe = recipe_text(replace(recipe_for(job, resolve(job.values)), version="1"), take=1)
    take = Take((part,), "add", 7, 1.0, recipe, idea="octaves")
    result = Result((take,), ("bass",), ("The feel is taken to be house.",), "A minor")
    history.finish(history.add(job), "done", 0.031, "", pack(result), summary_of(result))


@pytest.mark.parametrize(
    ("name", "size", "keys", "awaited"),
    [
        ("empty", (80, 24), None, "No jobs yet"),
        ("takes", (80, 24), "t", "a few notes changed"),
        ("drums", (80, 24), "down", "kick"),
        ("comp", (80, 24), "b 0 0", "1:S  2:S  3:1"),
        ("failed", (80, 24), "down down", "Pick one"),
        ("engine", (120, 40), "e", "Grid  1/16"),
        ("new_part", (80, 24), "t", "taken to be"),
        ("help", (80, 24), "question_mark", "Keys."),
    ],
)
@synchronous
async def test_screen(tmp_path, free_port, name, size, keys, awaited):
    with History(tmp_path) as history:
        if keys:
            failed = history.add(Job((replace(MELODY, name="[bold]Lead[/]"),), (0,), (), {}))
            history.finish(failed, "failed", 0.002, "It needs a second clip. Pick one.", None, "[]")
            store(history, DRUMS, 46)
            store(history, MELODY, 69)
        if name == "new_part":
            store_new_part(history)
    async with monitor(free_port, tmp_path, size) as (app, pilot):
        await until(app, lambda: app.takes.take or not keys)
        await pilot.press(*(keys or "").split())
        await sees(app, awaited)
        await until(app, lambda: "No daemon" in app.status.content)
        await pilot.pause(0.2)
        text = re.sub(r"\d\d:\d\d", "hh:mm", screen(app)).replace(str(free_port), "PORT") + "\n"
    path = Path(__file__).parent / "snapshots" / f"{name}.txt"
    if os.environ.get("PHASEWALK_SNAPSHOTS") == "write":
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")
