"""Improvisation as in "Democratic Echo State for Music Improvisation", and its future work.

The paper's readouts need ridge regularisation and a sharper softmax, so the defaults have both.
"""

from typing import NamedTuple

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.music.table import Floats, Ints
from phasewalk.parameters import Settings
from phasewalk.prediction.contexts import Contexts
from phasewalk.prediction.ensemble import member_for, play
from phasewalk.prediction.readout import drawn
from phasewalk.prediction.segments import by_notes, by_windows
from phasewalk.prediction.votes import VOTES
from phasewalk.thesis.material import Material
from phasewalk.thesis.parameters import (
    CUTS,
    MODEL,
    NEURONS,
    NOTES,
    ORDER,
    PENALTY,
    REPRESENTATION,
    SEGMENTS,
    SHARPNESS,
    SPREAD,
    VOTE,
)
from phasewalk.thesis.series import Series

PRIMER = 8


class _Events(NamedTuple):
    #: The pitches that the symbols stand for.
    alphabet: Floats
    #: For each piece: its symbols, and a row of duration and gap for each.
    symbols: list[Ints]
    times: list[Floats]


def echo(material: Material, rng: np.random.Generator) -> list[Series]:
    """Learn (note, duration, delay) events from the clip and its partners, and play new ones."""
    settings, pieces = material.settings, (material.own, *material.partners)
    if settings[REPRESENTATION] != "events":
        raise PhasewalkError(f"improvise works on events. Use {REPRESENTATION.name}=events.")
    alphabet = np.unique(np.concatenate([piece["pitch"] for piece in pieces]))
    symbols = [np.searchsorted(alphabet, piece["pitch"]) for piece in pieces]
    times = [np.column_stack([piece["duration"], piece["gap"]]) for piece in pieces]
    maker = _by_ngram if settings[MODEL] == "ngram" else _by_ensemble
    played, means = maker(settings, _Events(alphabet, symbols, times), rng)
    duration, gap = rng.normal(means, settings[SPREAD]).clip(min=0).T
    return [{"pitch": alphabet[played], "duration": duration, "gap": gap}]


def _by_ensemble(
    settings: Settings, events: _Events, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    alphabet, symbols, times = events
    cutter, members = by_notes if settings[CUTS] == "notes" else by_windows, []
    for notes, values in zip(symbols, times, strict=True):
        onsets = np.cumsum(values[:, 1]) - values[:, 1]
        cuts = cutter(onsets, alphabet[notes].astype(np.int64), settings[SEGMENTS])[1:]
        members += [
            member_for(
                *segment,
                len(alphabet),
                rng,
                neurons=settings[NEURONS],
                penalty=settings[PENALTY],
                sharpness=settings[SHARPNESS] if settings[MODEL] == "ridge" else None,
            )
            for segment in zip(np.split(notes, cuts), np.split(values, cuts), strict=True)
        ]
    vote = VOTES[settings[VOTE]](len(members))
    return play(members, vote, symbols[0][:PRIMER], settings[NOTES] or len(symbols[0]), rng)


def _by_ngram(settings: Settings, events: _Events, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The baseline knows only notes, so each takes the times of some note of its pitch."""
    alphabet, symbols, times = events
    every, played = np.concatenate(symbols), b""
    model = Contexts(len(alphabet), settings[ORDER] - 1).fit([bytes(every.tolist())])
    for _ in range(settings[NOTES] or len(symbols[0])):
        played += bytes([int(drawn(model.predict(played)[0], rng))])
    places = [np.flatnonzero(every == symbol) for symbol in range(len(alphabet))]
    models = [rng.choice(places[symbol]) for symbol in played]
    return np.array(list(played)), np.concatenate(times)[models]
