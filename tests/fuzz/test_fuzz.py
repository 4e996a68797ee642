"""A short seeded run of each fuzzer, and what longer runs of `tools.fuzz` have found."""

import io
import json
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.compose.gestures import GESTURES
from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip, Note
from phasewalk.osc.codec import BadPacket, decode, numbered
from phasewalk.osc.payloads import job_from, request_of
from phasewalk.store.home import data_folder
from phasewalk.store.styles import load_style
from phasewalk.variation.job import Job
from tests.formats.test_live_sets import SET, saved
from tests.formats.test_scores import MEI
from tests.fuzz.targets import TARGETS, stored, style_file
from tests.material import MELODY, played_by, some

SLOW = ("midi", "abc", "score", "style", "request", "device")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_used_or_refused(name):
    used = 0
    for seed in range(runs := 20 if name in SLOW else 60):
        with suppress(PhasewalkError):
            TARGETS[name](random.Random(seed))
            used += 1
    assert 0 < used < runs


def test_unknown_osc_types_are_refused_in_silence(caplog):
    with pytest.raises(BadPacket):
        decode(b"/phasewalk/stop\0,\x1b[\0")
    assert caplog.records == []


def test_a_pedal_must_lift_after_it_is_pressed():
    job = Job((replace(MELODY, pedal=((4, 1),)),), (0,), (), {})
    request = numbered(request_of(job), {"token": 1, "port": 2000, "job": 1})
    with pytest.raises(PhasewalkError, match="runs backwards"):
        job_from([decode(part) for part in request])


THIRDS = '<TimeSignature><TimeSignatures><RemoteableTimeSignature><Denominator Value="3"/>'
THIRDS += "</RemoteableTimeSignature></TimeSignatures></TimeSignature>"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<Loop>", THIRDS + "<Loop>", "4/3 is no time signature"),
        ('LoopStart Value="4"', 'LoopStart Value="-1e5"', "over 100,000 beats"),
    ],
)
def test_a_clip_that_midi_cannot_hold_is_refused(old, new, words):
    with pytest.raises(PhasewalkError, match=words):
        api.read_all(saved(SET.replace(old, new)))


def test_a_score_in_sevenths_is_refused():
    Path("x.mei").write_text(re.sub(r'meter.unit="\d+"', 'meter.unit="7"', MEI), encoding="utf-8")
    with pytest.raises(PhasewalkError, match="2/7, which MIDI cannot hold"):
        api.read("x.mei")


def stored_style(data):
    Path(data_folder(), "styles").mkdir(parents=True, exist_ok=True)
    Path(data_folder(), "styles", "odd.npz").write_bytes(data)
    return load_style("odd")


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("readout", np.transpose),
        ("bias", lambda values: values * np.nan),
        ("links", lambda values: values.astype(complex)),
        ("white", lambda values: values * 1e30),
        ("rhythms", np.negative),
        ("pitches", lambda values: values + 128),
        ("lengths", lambda values: values - 1),
        ("leak", lambda _: np.array("text")),
    ],
)
def test_a_style_with_an_impossible_array_is_damaged(name, spoil):
    arrays, file = dict(np.load(io.BytesIO(style_file()))), io.BytesIO()
    np.savez(file, **arrays | {name: spoil(arrays[name])})
    with pytest.raises(PhasewalkError, match="is damaged"):
        stored_style(file.getvalue())


def test_a_style_that_unpacks_without_end_is_not_unpacked():
    file = io.BytesIO(style_file())
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("filler.npy", bytes(60_000_000))
    with pytest.raises(PhasewalkError, match="is damaged"):
        stored_style(file.getvalue())


@pytest.mark.parametrize(
    ("move", "kept"), [("drums/a=b", 1), ("ride", 1), ("drums/ride", -2), ("drums/ride", 1e308)]
)
def test_a_taste_with_an_impossible_entry_is_damaged(move, kept):
    text = json.dumps({"moves": {move: {"words": "ride", "kept": kept}}})
    with stored("taste.json", text.encode()), pytest.raises(PhasewalkError, match="taste reset"):
        api.vary(MELODY, taste="mine")


def test_an_idiom_with_an_endless_number_is_refused():
    text = b"swing = " + b"9" * 5000
    with stored("idioms/odd.toml", text), pytest.raises(PhasewalkError, match="too many digits"):
        api.add("bass", feel="odd")


@pytest.mark.parametrize("role", ["bass", "melody"])
def test_every_gesture_plays_or_refuses_a_line_that_is_all_bent(role):
    clip, played = Clip((Note(62, 0, 2), Note(60, 0, 0.5)), 16, bends=((1.5, 2.5),)), []
    for gesture in GESTURES:
        with suppress(PhasewalkError):
            played += played_by(gesture, clip, role=role, takes=1)
    assert all(clip.notes[0] in notes for notes in some(played))
