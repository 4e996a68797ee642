"""How each voice moves: its range, intervals and sieves, and the estimates of its components."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from phasewalk.features.voices import bass_line, implied_voices, is_one_voice, top_line
from phasewalk.music.table import BEAT, Floats
from phasewalk.parameters import Settings
from phasewalk.report.estimates import (
    estimates,
)
from phasewalk.report.parameters import SAMPLE
from phasewalk.report.sieves import sieve_of
from phasewalk.report.subject import Voice


def voices_of(part: Voice) -> Iterator[Voice]:
    """A line is one voice. A texture is heard as its top and its bottom."""
    if is_one_voice(part.notes):
        yield Voice(part.name, part.clip, top_line(part.notes))
    else:
        yield Voice(f"{part.name}, top", part.clip, top_line(part.notes), is_whole=False)
        yield Voice(f"{part.name}, bottom", part.clip, bass_line(part.notes), is_whole=False)


def components_of(voice: Voice) -> dict[str, Floats]:
    """For `interval`, the pitches whose differences they are."""
    notes = voice.notes
    return {
        "pitch": notes["pitch"] * 1.0,
        "interval": notes["pitch"] * 1.0,
        "gap": np.diff(voice.clip.grid.snap(notes["start"])) / BEAT,
        "duration": np.round((notes["end"] - notes["start"]) * 24 / BEAT) / 24,
        "velocity": notes["velocity"] * 1.0,
    }


def motion(voice: Voice, settings: Settings, is_estimated: bool) -> dict[str, Any]:
    pitches, grid = voice.notes["pitch"], voice.clip.grid
    lines = grid.snap(voice.notes["start"])
    lengths = np.diff(grid.bars.lines)[grid.bars.index(lines)]
    bar = Counter(lengths.tolist()).most_common(1)[0][0]
    places = grid.bars.phase(lines[lengths == bar]) // grid.step
    intervals = Counter(np.diff(pitches).tolist()).most_common(8)
    return {
        "voice": voice.name,
        "notes": len(pitches),
        "lowest": int(pitches.min()),
        "highest": int(pitches.max()),
        "intervals": {f"{size:+d}": count for size, count in intervals},
        "pitch_sieve": sieve_of(pitches % 12, 12),
        "time_sieve": sieve_of(places, max(bar // grid.step, 1)),
        "time_unit": grid.step / BEAT,
        "implied_voices": [
            {
                "lowest": int(each["pitch"].min()),
                "highest": int(each["pitch"].max()),
                "pitches": each["pitch"][: settings[SAMPLE]].tolist(),
            }
            for each in (implied_voices(voice.notes, grid.bars) if voice.is_whole else ())
        ],
        "components": {
            name: estimates(
                values[: settings[SAMPLE] + (name == "interval")],
                settings,
                of_steps=name == "interval",
            )
            for name, values in components_of(voice).items()
            if is_estimated
        },
    }
