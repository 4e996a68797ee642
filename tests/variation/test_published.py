"""The methods under --raw."""

import json
import re
import shlex
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.osc.client import Client
from phasewalk.parameters import Choice
from phasewalk.thesis.forms import FORMS
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run
from phasewalk.variation.settings import PUBLISHED
from tests.material import (
    BASS,
    DATA,
    MELODY,
    ROOT,
    clips,
    line,
    long_line,
    needs_data,
    ordered,
    some,
)

PAGE = (ROOT / "docs" / "thesis.md").read_text(encoding="utf-8")
#: The settings for which the page has no whole command.
OTHERS = (
    (
        "prelude.mid --method walk --set flow.neighbours=8 --set flow.exponent=16 "
        "--set flow.start=mean --set flow.notes=500"
    ),
    (
        "prelude.mid --method walk --set flow.rule=analogues --set raw.components=pitch "
        "--set raw.dimension=auto --set raw.lag=auto"
    ),
    (
        "courante.mid --method walk --set raw.components=interval,gap --set raw.dimension=4,2 "
        "--set raw.lag=1,2"
    ),
    "courante.mid --method walk --set raw.representation=variable",
    "courante.mid --method walk --set raw.representation=constant --set raw.step=0.5",
    "prelude.mid --method walk --set flow.rule=stochastic",
    "prelude.mid --method walk --set flow.rule=reorder",
    (
        "prelude.mid --method walk --set flow.rule=scales --set raw.components=pitch "
        "--set flow.neighbours=1"
    ),
    (
        "courante.mid --method rotate --set raw.components=pitch,gap --set raw.dimension=2 "
        "--set turn.planes=0-2 --set turn.angles=40"
    ),
    "courante.mid --method rotate --set raw.components=gap --set turn.kind=family90 --takes 5",
    "prelude.mid --method rotate --set turn.kind=inversion",
    "prelude.mid --method rotate --set turn.kind=retrograde",
    "prelude.mid --method rotate --set turn.kind=retrograde-inversion",
    "prelude.mid --method sharpen --set bands.basis=fourier",
    "prelude.mid --method smooth --set bands.basis=stft --set bands.window=16",
    (
        "prelude.mid --method sharpen --set bands.basis=pca --set raw.dimension=8 "
        "--set bands.gains=2,1,1,0"
    ),
    "prelude.mid --method smooth --set bands.basis=ica --set raw.dimension=4",
    "prelude.mid --method contour --amount 1 --set raw.dimension=4 --set bands.levels=5",
    "prelude.mid --method sieve --scale 'E phrygian'",
    "prelude.mid --method sieve --scale '0,2,3,7,8'",
    "courante.mid --method sieve --with prelude.mid --set raw.components=pitch,gap",
    "courante.mid --method sieve --with prelude.mid --set raw.sieve_bars=1",
    "courante.mid --method rotate --set raw.components=gap --set raw.time_sieve=bar",
    "prelude.mid --method smooth --with courante.mid --set raw.sieve_from=all",
    (
        "prelude.mid --with courante.mid --set cross.align=tempo,register,key "
        "--set flow.neighbours=11 --set flow.exponent=200"
    ),
    (
        "prelude.mid --with courante.mid --with prelude.mid --set cross.method=3 "
        "--set raw.space=independent"
    ),
    "prelude.mid --with courante.mid --set cross.method=scales --amount 1",
)
COMMANDS = (
    *re.findall(r"^phasewalk (vary .*)", PAGE, re.MULTILINE),
    *(f"vary --raw {arguments}" for arguments in OTHERS),
)


def raw(clip, method, partners=(), **values):
    values = {name.replace("__", "."): value for name, value in values.items()}
    result = api.vary(clip, method=method, raw=True, partners=partners, seed=1, settings=values)
    return [take.parts[0].clip for take in result.takes]


def pitches(clip):
    return [note.pitch for note in ordered(clip.notes)]


def assert_valid(clip):
    ends = {}
    for note in ordered(clip.notes):
        assert 0 <= note.pitch <= 127
        assert note.duration > 0
        assert ends.get(note.pitch, clip.start) - 1e-9 <= note.start < clip.end
        ends[note.pitch] = note.end


@needs_data
@pytest.mark.parametrize("command", COMMANDS)
def test_the_published_methods_vary_bach(command, capsys):
    shutil.copyfile(DATA / "bach" / "bwv1007-prelude.mid", "prelude.mid")
    shutil.copyfile(DATA / "bach" / "bwv1010-courante.mid", "courante.mid")
    arguments = shlex.split(command)
    takes = [] if "--takes" in arguments else ["--takes", "1"]
    assert main([*arguments, *takes, "--seed", "1", "--json"]) == 0
    (record,) = json.loads(capsys.readouterr().out)
    assert len(record["takes"]) == int((takes or arguments)[-1])
    for take in record["takes"]:
        (clip,) = api.read(take["path"]).clips
        assert_valid(clip)
        assert take["change"] > 0.1
        assert len({note.pitch for note in clip.notes}) > 4


def test_every_choice_is_documented_and_has_a_command():
    for parameter in PUBLISHED:
        if parameter.name in ("flow.rule", "turn.kind", "bands.basis", "cross.method"):
            others = set(parameter.choices) - {parameter.default}
            for setting in (f"{parameter.name}={choice}" for choice in others):
                assert f"`{setting}`" in PAGE
                assert any(setting in command.split() for command in COMMANDS)


@pytest.mark.parametrize("representation", ["events", "constant", "variable"])
def test_a_turn_of_nothing_gives_the_line_back(representation):
    clip = line([60, 60, 64, 67, 65, 65, 62, 59])
    (take,) = raw(clip, "rotate", turn__angles=0, raw__representation=representation)
    assert ordered(take.notes) == list(clip.notes)


def test_mirror_forms():
    clip = line([60, 62, 64, 67, 62])
    off = {"raw__pitch_sieve": "off"}
    assert pitches(*raw(clip, "rotate", turn__kind="retrograde")) == [62, 67, 64, 62, 60]
    assert pitches(*raw(clip, "rotate", turn__kind="inversion", **off)) == [66, 64, 62, 59, 64]
    turned = raw(clip, "rotate", turn__angles=180, raw__dimension=2, **off)
    assert pitches(*turned) == [66, 64, 62, 59, 64]


def test_python_gets_the_series_before_the_sieve():
    values = {"turn.planes": "0-1", "turn.angles": 45, "turn.about": "origin"}
    (series,) = api.transform(line([60, 64, 67]), method="rotate", settings=values)
    assert series["pitch"] == pytest.approx(np.array([60 - 67, 64 - 60, 67 - 64]) / 2**0.5)


def test_a_flow_has_the_notes_asked_for_and_crosses_the_bridge(daemon):
    values = {"method": "walk", "raw": True, "seed": 1, "flow.notes": 90, "raw.components": "pitch"}
    job = Job((MELODY,), (0,), (), values)
    with Client(daemon.port) as client:
        result = client.vary(job)
    assert result == run(job)
    assert {(len(t.parts[0].clip.notes), t.parts[0].clip.length) for t in result.takes} == {
        (90, 60)
    }


def test_reordering_keeps_the_notes():
    (take, *_) = raw(MELODY, "walk", flow__rule="reorder", raw__components="pitch")
    assert pitches(take) != pitches(MELODY)
    assert Counter(pitches(take)) == Counter(pitches(MELODY))


def test_the_scale_is_the_sieve():
    (take,) = raw(MELODY, "sieve", scale="F# major pentatonic")
    assert {pitch % 12 for pitch in pitches(take)} <= {6, 8, 10, 1, 3}


def test_alignment_brings_a_partner_to_the_clips_register_and_key():
    clip = long_line(128)
    partner = line([pitch - 26 for pitch in pitches(clip)], 1)
    options = {"method": "chimaera", "partners": [partner], "amount": 1}
    for align, shift in (("none", -26), ("key", -24), ("key,register", 0)):
        (series,) = api.transform(
            clip, settings={"cross.method": "scales", "cross.align": align}, **options
        )
        assert series["pitch"] == pytest.approx(np.array(pitches(clip)) + shift)


def test_a_short_clip_is_told_what_would_fit():
    with pytest.raises(api.PhasewalkError, match="Use db6, or more music"):
        raw(BASS, "smooth")
    with pytest.raises(api.PhasewalkError, match="no published form"):
        raw(BASS, "auto")


@settings(max_examples=120)
@given(
    clip=st.sampled_from([MELODY, BASS]) | clips(),
    partner=clips(),
    method=st.sampled_from(list(FORMS)),
    choices=st.fixed_dictionaries(
        {p.name: st.sampled_from(p.choices) for p in PUBLISHED if isinstance(p, Choice)}
    ),
    components=st.sampled_from(["auto", "interval", "gap", "velocity,duration", "pitch,gap"]),
    dimension=st.sampled_from(["auto", "1", "2", "3"]),
)
def test_any_settings_give_valid_notes_or_a_reason(
    clip, partner, method, choices, components, dimension
):
    values = {"raw.components": components, "raw.dimension": dimension, "bands.wavelet": "db1"}
    values |= {"bands.window": 4, "takes": 2, "echo.neurons": 20, **choices}
    try:
        result = api.vary(
            clip, method=method, raw=True, partners=[partner], seed=1, settings=values
        )
    except api.PhasewalkError:
        reject()
    for take in result.takes:
        (part,) = take.parts
        pairs = zip(part.clip.notes, part.origins, strict=True)
        changed = tuple(note for note, origin in pairs if origin.changed)
        assert_valid(api.Clip(changed, part.clip.length + 0.001, part.clip.start - 0.001))


def test_a_sieve_may_change_with_the_bars():
    bars = ((60, 64, 67), (62, 65, 69))
    chords = api.Clip(tuple(api.Note(p, 4 * n, 4) for n, bar in enumerate(bars) for p in bar), 8)
    options = {"method": "sieve", "raw": True, "partners": [chords], "takes": 1}
    (take,) = api.vary(MELODY, settings={"raw.sieve_bars": 1}, **options).takes
    for note in some(take.parts[0].clip.notes):
        assert note.pitch % 12 in {pitch % 12 for pitch in bars[int(note.start // 4) % 2]}


def test_aligned_axes_bring_a_distant_partner_to_the_clips_own_centre():
    def height(align):
        settings = {"cross.align": align, "cross.method": "1", "raw.components": "pitch"}
        options = {"method": "chimaera", "amount": 1, "seed": 1, "settings": settings}
        (series,) = api.transform(MELODY, partners=[BASS], takes=1, **options)
        return series["pitch"][8:].mean() - sum(n.pitch for n in MELODY.notes) / len(MELODY.notes)

    assert abs(height("axes")) < 8 < abs(height("none"))
