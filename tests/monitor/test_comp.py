"""Picking a take for each bar, hearing takes, and reading them."""

from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.errors import PhasewalkError
from phasewalk.formats.wav import encode_wav
from phasewalk.history.export import exact, replayed
from phasewalk.music.clip import Clip, Note
from phasewalk.variation.comping import bar_count
from phasewalk.variation.recipe import with_comp
from tests.material import BASS, CHORDS, DRUMS, MELODY, clips, midi_file, ordered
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


def onsets(notes, first=0, stop=99):
    return sorted((n.start, n.pitch) for n in notes if 4 * first <= n.start + 0.08 < 4 * stop)


@synchronous
async def test_a_comp_goes_to_live_as_a_take_does(daemon, live, amxd):
    device, track = live.load(amxd, Port=daemon.port, Seed=5, Hold=1), live.add_track()
    device.wait_for_link()
    device.press("Window")
    live.add_clip(track, MELODY).has_envelopes = 1
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        device.vary()
        await until(app, lambda: app.takes.take and len(app.health.devices) == 1, live)
        takes = [take.parts[0].clip.notes for take in app.bench.result.takes]
        # The device would launch a comp that the Set has already, so each must be new.
        known = [ordered(notes) for notes in (MELODY.notes, *takes)]
        job, result, new = app.bench.job, app.bench.result, {}
        for picks in product(range(5), repeat=4):
            notes = ordered(with_comp(job, result, picks).takes[-1].parts[0].clip.notes)
            if len(new) < 2 and notes not in (*known, *new.values()):
                new[picks] = notes
        for picks, keys in zip(new, ("b", "b right"), strict=True):
            await pilot.press(*keys.split(), *map(str, picks))
            await until(app, lambda own=picks: shown_notes(app) == new[own], live)
            notes, before = shown_notes(app), clips_on(track)
            await pilot.press("l")
            await until(app, lambda old=before: len(clips_on(track)) > len(old), live)
            device.wait()
            clip = next(c for c in clips_on(track).values() if c not in before.values())
            assert (notes_of(clip), clip.has_envelopes) == (notes, 1)
        assert len(app.history.entries()) == 3
        job, stored = app.history.music(app.bench.entry.id)
        assert replayed(job, stored).takes[-1].parts == stored.takes[-1].parts


@synchronous
async def test_a_saved_comp_is_the_commands_and_can_be_made_again(daemon):
    source = midi_file("band.mid", MELODY, BASS, replace(CHORDS, pedal=((1, 9),)))
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *"band.mid", "enter")
        await until(app, lambda: app.takes.take and app.bench.piece)
        await pilot.press("2", "s", "b", "0", "0", "s")
        await until(app, lambda: len(list(Path().glob("takes/*.mid"))) == 2)
    (comp,), (second,) = Path().glob("takes/*-comp-*"), Path().glob("takes/*-2.mid")
    joined = api.comp(f"{source}:1-2", f"{second}:3-4").clips
    rebuilt = api.read(api.save(source, api.rebuild(source, comp).takes[0], "again")).clips
    for own, *others in zip(api.read(comp).clips, joined, rebuilt, strict=True):
        assert [(ordered(c.notes), c.pedal) for c in others] == [
            (ordered(own.notes), own.pedal)
        ] * 2


@synchronous
async def test_the_picks_follow_a_preview_and_can_be_clicked(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await with_melody(app, daemon)
        # The spaces keep a time of day, such as 02:13, from matching.
        for text in ("Comp", " 2:1 ", " 2:2 "):
            await sees(app, text)
            y, row = next((y, r) for y, r in enumerate(screen(app).splitlines()) if text in r)
            await pilot.click(offset=(row.index(text), y))
        await sees(app, "1:1  2:3  3:1")
        await type_into(app, pilot, "bars", "8")
        await until(app, lambda: app.bench.preview)
        assert [take.method for take in app.bench.result.takes].count("comp") == 0
        await pilot.press("escape", "b", "right", "right", "right", "right", "0")
        await sees(app, "5:S")
        assert onsets(shown_notes(app), 4, 5) == [
            (t + 16, p) for t, p in onsets(MELODY.notes, 0, 1)
        ]


@settings(max_examples=25)
@given(clips(), st.randoms(), st.sampled_from([0, 0, 5]))
def test_a_comp_of_one_take_is_that_take_and_any_comp_can_be_saved(clip, luck, bars):
    piece = api.read(clip)
    job = jobs.job_for(piece, None, (), {"seed": 1, "takes": 2, "drafts": 2, "bars": bars})
    try:
        result = jobs.run(job)
    except PhasewalkError:
        reject()
    first, count = result.takes[0], bar_count(result.takes[0])
    assert with_comp(job, result, (1,) * count).takes[-1].parts == first.parts
    picks = tuple(luck.randrange(len(result.takes) + 1) for _ in range(count))
    comp = with_comp(job, result, picks).takes[-1]
    assert api.save(piece, exact(comp, job, piece), "takes").exists()


@synchronous
async def test_it_plays_the_band_the_source_first_or_one_part(daemon):
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        played = []
        app.player.play = played.append
        await send(daemon.port, MELODY, band=(DRUMS,))
        await until(app, lambda: app.takes.take)
        take = [app.takes.take.parts[0].clip]
        for keys, others in (("space", [[DRUMS]]), ("x", [[DRUMS], [MELODY]]), ("S space", [])):
            await pilot.press(*keys.split())
            await until(app, lambda: played)
            assert played.pop() == encode_wav(take, ["melody"], *others)


@synchronous
async def test_the_figures_are_behind_a_key(daemon):
    async with monitor(daemon.port, daemon.home, (140, 30)) as (app, pilot):
        await with_melody(app, daemon, density=1)
        await sees(app, "busier")
        assert "motion" not in screen(app)
        await pilot.press("f")
        await sees(app, "% changed, motion")


@pytest.mark.parametrize(
    ("pads", "rack", "rows"),
    [
        (
            (36, 37, 38, 39, 42, 46, 47, 49, 56),
            None,
            "cowbell,crash,open hat,hat,mid tom,clap,snare,rim,kick",
        ),
        (range(35, 60), None, "perc,cymbals,rides,open hat,hats,toms,snares,kick,low kick"),
        ((60, 61, 62), ((60, "kick"), (61, "hat"), (62, "kick")), "hat,kick D3,kick C3"),
    ],
)
@synchronous
async def test_every_drum_row_is_named_at_80_by_24(daemon, pads, rack, rows):
    notes = tuple(
        Note(pad, 4 * bar + n % 16 / 4, 0.1) for bar in range(4) for n, pad in enumerate(pads)
    )
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await send(daemon.port, Clip(notes, 16, percussion=True, pads=rack), amount=0)
        await until(app, lambda: "■" in screen(app) and "Recipe" not in screen(app))
        await pilot.pause()
        shown = [row for row in screen(app).splitlines() if "■" in row]
        assert [row[1:10].strip() for row in shown] == rows.split(",")
        assert shown[-1].count("■") == 4, "all four bars are in view"
        await pilot.press("t")
        await sees(app, "Recipe")


@pytest.mark.parametrize(
    ("source", "values"),
    [
        (CHORDS, {"add": "bass,drums"}),
        (jobs.NOTHING, {"add": "melody"}),
        ([MELODY, DRUMS], {"song": True, "form": "A:4 B:4"}),
        ("corpus:bach/bwv66.6", {}),
    ],
    ids=["new parts", "from nothing", "song", "score"],
)
def test_every_kind_of_job_can_be_comped(source, values):
    piece = api.read(source)
    job = jobs.job_for(piece, None, (), {"seed": 1, "takes": 2, **values})
    result = jobs.run(job)
    picks = (2, int("song" in values), *(1,) * (bar_count(result.takes[0]) - 2))
    comp = with_comp(job, result, picks).takes[-1]
    own, second = (take.parts[-1].clip.notes for take in (comp, result.takes[1]))
    assert onsets(own, 0, 1) == onsets(second, 0, 1)
    path = api.save(piece, exact(comp, job, piece), "takes")
    assert api.rebuild(piece, path).takes[0].parts == comp.parts
