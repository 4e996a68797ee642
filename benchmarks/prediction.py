"""How well each model tells the next pitch, how well pieces are cut, and the reservoir's speed."""

import threading
import time

import numpy as np
import psutil

from benchmarks.corpora import chopin_pieces, folk_tunes, pitches, split
from benchmarks.tools import best_seconds, percent
from phasewalk.prediction.contexts import Contexts
from phasewalk.prediction.ensemble import member_for
from phasewalk.prediction.experts import short_term
from phasewalk.prediction.gate import gate_features, uniform_gate
from phasewalk.prediction.mixture import train
from phasewalk.prediction.readout import bits, ridge
from phasewalk.prediction.reservoir import reservoir
from phasewalk.prediction.segments import by_notes, by_windows
from phasewalk.prediction.votes import VOTES
from tests.prediction.witness import reservoirpy_twin
from tools.pages import table

LOWEST, KEYS = 21, 88
#: Among the online experts, those that are context models.
CONTEXT_EXPERTS = [0, 1, 3, 4, 5, 6]


def scored(name, chances, pieces):
    chances, truth = np.concatenate(list(chances)), np.concatenate(pieces)
    return [
        name,
        f"{np.mean(chances.argmax(axis=1) == truth):.1%}",
        f"{bits(chances, truth).mean():.2f}",
    ]


def measured(function):
    """Its result, the seconds that it took, and the most megabytes that the process held."""
    done, peaks, started = threading.Event(), [], time.perf_counter()

    def watch():
        while not done.wait(0.02):
            peaks.append(psutil.Process().memory_info().rss / 1e6)

    threading.Thread(target=watch).start()
    result = function()
    done.set()
    return result, time.perf_counter() - started, max(peaks)


def without_reservoirs(training, test):
    """The online mixture's context models under a gate of their own."""

    def opinions(model, pieces):
        heard, matched = map(np.concatenate, zip(*map(model.experts.online, pieces), strict=True))
        return heard[:, CONTEXT_EXPERTS], gate_features(heard[:, CONTEXT_EXPERTS], matched)

    held, rest = training[3::4], [piece for n, piece in enumerate(training) if n % 4 != 3]
    heard, features = opinions(train(rest), held)
    gate = uniform_gate(heard.shape[1], features.shape[1])
    gate.fit(heard, features, np.concatenate(held))
    return lambda model: [gate.chances(*opinions(model, test))]


def ensemble_rows(pieces, test):
    """Two segments of each training piece, with 200 neurons for each."""
    rng, members, test = np.random.default_rng(0), [], [piece - LOWEST for piece in test]
    for piece, notes in zip(pieces, pitches(pieces), strict=True):
        for segment in np.split(notes - LOWEST, by_notes(piece[:, 0], notes, 2)[1:]):
            members.append(member_for(segment, segment[:, None], KEYS, rng, neurons=200))
    each = [m.chances(m.network.states_before(test)).astype(np.float16) for m in members]
    opinions = np.split(np.stack(each, axis=1), np.cumsum([len(piece) for piece in test])[:-1])

    def voted(kind):
        for heard, piece in zip(opinions, test, strict=True):
            vote = kind(len(members))
            for chances, symbol in zip(heard.astype(np.float64), piece, strict=True):
                yield vote.chances(chances)[None]
                vote.update(chances, symbol)

    return [scored(f"Ensemble, {name} vote", voted(kind), test) for name, kind in VOTES.items()]


def chopin():
    """How well each model tells the next pitch, in Bernd Krueger's Chopin from piano-midi.de.

    Only pitch is predicted, by onset and then upwards. Every third of the 48 files by name is a
    test piece. Settings were chosen on training pieces only. The ensemble has two networks of 200
    neurons for each training piece. Memory is the most that the process held.

    An online model goes on learning from the piece that it predicts. Most of its right answers are
    repetitions, which the context models catch alone. Compare the last two rows to see what the
    reservoirs add.
    """
    pieces = chopin_pieces()
    training, test = split(pitches(pieces))
    model, seconds, megabytes = measured(lambda: train(training))
    rows, keys = [], [bytes((piece - LOWEST).tolist()) for piece in test]
    for n in (1, 2, 3, 5):
        grams = Contexts(KEYS, n - 1).fit(bytes((p - LOWEST).tolist()) for p in training)
        chances = ([grams.predict(k[max(i - n, 0) : i])[0] for i in range(len(k))] for k in keys)
        rows.append(scored(f"{n}-gram", chances, [piece - LOWEST for piece in test]))
    rows += ensemble_rows(split(pieces)[0], test)
    frozen = [model.experts.frozen(p, model.experts.network.states_before([p]))[0] for p in test]
    for n, name in enumerate(("PPM of pitches", "PPM of intervals", "Reservoir")):
        rows.append(scored(f"{name}, frozen", (np.exp(each[:, n]) for each in frozen), test))
    rows.append(scored("**Mixture, frozen**", (model.chances(p, online=False) for p in test), test))
    short = (short_term("interval", p, 12, 0.7)[0] for p in test)
    rows.append(scored("PPM of intervals, online", map(np.exp, short), test))
    rows.append(scored("Six PPMs, gated, online", without_reservoirs(training, test)(model), test))
    rows.append(scored("**Mixture, online**", (model.chances(p, online=True) for p in test), test))
    cost = f"The mixture trained in {seconds:.0f} s and {megabytes:.0f} MB."
    return f"{table(['Model', 'Right first time', 'Bits a note'], rows)}\n{cost}\n"


def folk():
    """The online mixture's bits a note on folk tunes, for pitch alone, in ten folds.

    The tunes are `essenFolksong/kinder0` in music21's corpus. Settings were chosen on training
    pieces only. IDyOM's combined model has 2.106 in Pearce's 2005 thesis.
    """
    tunes, surprises = folk_tunes(), []
    for fold in range(10):
        model = train([tune for n, tune in enumerate(tunes) if n % 10 != fold])
        surprises += [bits(model.chances(tune, online=True), tune) for tune in tunes[fold::10]]
    every = np.concatenate(surprises)
    return f"{len(tunes)} tunes, {len(every):,} notes: {every.mean():.3f} bits a note.\n"


def splices():
    """The share of joins that each way of cutting a piece finds, to within 4 beats.

    Each of 40 splices joins four excerpts of 32 to 96 beats, from Bernd Krueger's Chopin files at
    piano-midi.de. The number of segments is given.
    """
    pieces = chopin_pieces()
    rng, found = np.random.default_rng(0), {by_notes: [], by_windows: []}
    for _ in range(40):
        parts, joins = [], [0.0]
        for index in rng.choice(len(pieces), 4, replace=False):
            piece, beats = pieces[index], rng.integers(32, 97)
            start = rng.integers(max(int(piece[-1, 0]) - beats, 1))
            part = piece[(piece[:, 0] >= start) & (piece[:, 0] < start + beats)]
            parts.append(part - (start - joins[-1], 0))
            joins.append(np.floor(parts[-1][-1, 0]) + 1)
        onsets, notes = np.concatenate(parts).T
        for cutter, hits in found.items():
            cuts = onsets[cutter(onsets, notes.astype(np.int64), 4)[1:]]
            hits += [np.abs(cuts - join).min() <= 4 for join in joins[1:-1]]
    notes, windows = map(percent, found.values())
    return f"Joins found: {windows} by windows, and {notes} by the paper's distance.\n"


def speed():
    """The reservoir's speed beside reservoirpy's, with the same weights, best of three.

    The symbols are random. Our states are in single precision, and the readout is solved in double.
    """
    from reservoirpy.nodes import Ridge

    ours = reservoir(400, KEYS, radius=0.7, leak=0.25, gain=0.3)
    symbols = np.random.default_rng(0).integers(KEYS, size=(16, 2000))
    theirs, struck = reservoirpy_twin(ours), np.eye(KEYS)[symbols]

    def our_training():
        ridge(ours.states_before(list(symbols)), struck.reshape(-1, KEYS), 10)

    def their_training():
        Ridge(ridge=10).fit([theirs.run(x[:-1]) for x in struck], [x[1:] for x in struck])

    def our_steps():
        state = np.zeros(400, np.float32)
        for symbol in symbols[0]:
            state = ours.step(state, ours.inputs[symbol])

    pairs = {
        "Train on 32,000 symbols": (our_training, their_training),
        "2,000 single steps": (our_steps, lambda: [theirs.step(x) for x in struck[0]]),
    }
    rows = []
    for name, pair in pairs.items():
        mine, other = map(best_seconds, pair)
        rows.append(
            [name, f"{1000 * mine:.0f} ms", f"{1000 * other:.0f} ms", f"{other / mine:.1f}"]
        )
    return table(["400 neurons", "Phasewalk", "reservoirpy", "Times as fast"], rows)
