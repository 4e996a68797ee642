"""An answer to a call: the call as a passage, the chords that lead it home, and the best draft."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from random import Random
from typing import NamedTuple

import msgspec
import numpy as np

from phasewalk.compose.context import SCALES
from phasewalk.compose.gesture import Brief
from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.gestures.closes import ANSWER, closing_step, is_figure
from phasewalk.compose.lines import fitted
from phasewalk.compose.methods import AUTO, METHODS, Method
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.rules import RULES, Trial, enforced
from phasewalk.compose.steering import WORDS, density
from phasewalk.compose.tones import Span
from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.events import run_starts
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, analyse_like, listen
from phasewalk.features.steps import HALF_BAR, ON_BEAT
from phasewalk.idioms import own_idioms
from phasewalk.music.key import Key
from phasewalk.music.scales import PITCHES
from phasewalk.music.table import BEAT, EARLY, Mask, TickNote, Ticks
from phasewalk.parameters import DENSITY, Settings
from phasewalk.plans.drafting import SEEDS, Draft, Play, Pool, gestures_for
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.passages import Reader
from phasewalk.plans.progressions import CHANCE, MOTION
from phasewalk.plans.scene_notes import SceneNotes
from phasewalk.plans.sources import Sources
from phasewalk.plans.stretches import Stretch
from phasewalk.plans.wording import idea_of
from phasewalk.style import Style

#: The odds of each way with a tune, at an amount of 0 and of 1. The later ones keep less of it.
ODDS = {
    "restatement": (12, 0),
    "sequence": (1, 7),
    "swap": (0, 2),
    "inversion": (0.01, 4),
    "displacement": (0, 0.6),
}
FILLS = ("fill", "flow-fill", "roll")
#: A long call gets fewer drafts, with about this many notes in all, so that it is ready as soon.
DRAFTED_NOTES, FEWEST_DRAFTS, MOST_DRAFTS = 500, 3, 12
#: In beats: how long after the call's end a close may last, unless the turn is over.
ROOM = 2
#: By degree: what it costs a chord to be the last before the tonic. V is best, then VII and IV.
CADENCES = np.array([9, 3, 9, 1.0, 0, 3, 0.3])
#: What it costs to break off a sequence at a chord of a bar. A shorter one costs more.
BREAK = 0.5
#: A drum call with no more events than this is a figure, and not a groove.
FEW_HITS = 5


class Request(NamedTuple):
    call: ClipAnalysis
    settings: Settings
    style: Style | None
    rng: Random
    #: In a turn, the answer ends with the call's clip.
    is_turn: bool
    #: The gesture that led the last answer, which this one avoids.
    last: str


class Reply(NamedTuple):
    notes: list[TickNote]
    #: The gesture that led it, and what changed where.
    gesture: str
    ideas: list[str]
    #: Where its chords change. The last is its close.
    changes: tuple[Ticks, ...] = ()


def pitched_answer(request: Request, history: SceneAnalysis, key: Key) -> Reply:
    """`history` is the call after the earlier ones in its key."""
    call, rng = request.call, request.rng
    longer = msgspec.structs.replace(call.clip, length=call.clip.length + ROOM)
    passage = _passage(request, call if request.is_turn else analyse_like(longer, call), ANSWER)
    played = Span(0, int(passage.steps.times.searchsorted(call.end - EARLY)))
    is_tune = call.role == "melody" and not replace(passage, span=played).is_arpeggio
    is_tune |= passage.is_line and is_figure(passage)
    scale, palette = _scale(history, key), palette_of(call, history, ANSWER, request.settings)
    allowed = _allowed(palette, scale, key, is_tune=is_tune)
    context = replace(passage.context, key=key, allowed=allowed)
    passage = replace(passage, context=context, anchors=frozenset())
    goal = None if is_tune else _progression(passage, scale, rng)
    lead = _development(passage, request) if is_tune else "progression"
    endings = [(lead, "close")]
    if is_tune and GESTURES["new-ending"].suits(passage):
        endings.append((lead, "new-ending", "close"))
    # A chord that is played again as it was is closed all the same.
    plays = endings * MOST_DRAFTS if goal is None or goal.moves.any() else [("close",)]
    pool = _pool(passage, plays, rng, goal)
    trials = [(Trial(pool.harmony, d.tones, passage.fixed, []), d) for d in _ranked(pool)]
    # Putting the call back where a rule is broken would undo the close, so such a draft loses.
    trial, draft = min(trials, key=lambda each: len({s for rule in RULES for s in rule(each[0])}))
    close = closing_step(passage)
    starts = run_starts(goal.roots[:close]).tolist() if goal and close else []
    reply = _steered(trial, draft, Span(0, close), rng)
    return reply._replace(changes=tuple(map(passage.time, [*starts, close])))


def drum_answer(request: Request) -> Reply:
    """The groove with one change and a fill, and outside a turn a last hit to land on."""
    call, rng = request.call, request.rng
    passage = _passage(request, call, METHODS[AUTO])
    if len(passage.events) <= FEW_HITS:
        passage, plays = replace(passage, anchors=frozenset()), [("round-the-kit",)]
    else:
        leads = [g.id for g in gestures_for(passage) if not g.is_ending and g.id != request.last]
        plays = [(lead, rng.choice(FILLS)) for lead in rng.sample(leads * 2, 2 * len(leads))]
    pool = _pool(passage, [*plays, *((fill,) for fill in FILLS)], rng, None, len(plays))
    # A kit of one pad may leave nothing to change, and the label then says so.
    trial = Trial(pool.harmony, passage.notes, passage.fixed, [])
    draft = Draft(Play(("",), 0), passage.notes)
    for each in _ranked(pool):
        checked, _ = enforced(pool.harmony, each.tones, passage.fixed, [], passage.notes) or (
            None,
            0,
        )
        if checked and checked.new:
            trial, draft = checked, each
            break
    reply = _steered(trial, draft, passage.span, rng)
    reply = reply._replace(ideas=reply.ideas or ["the call again"])
    if request.is_turn:
        return reply
    loudest = max(reply.notes, key=lambda note: note.velocity)
    pads = [pad for kind in ("kick", "cymbal") for pad in call.kit.pads(kind, spare=True)[:1]]
    landing = [
        loudest._replace(start=call.end, end=call.end + BEAT // 4, pitch=pad)
        for pad in pads or [loudest.pitch]
    ]
    return reply._replace(notes=[n for n in reply.notes if n.start < call.end - EARLY] + landing)


def _passage(request: Request, call: ClipAnalysis, method: Method) -> Passage:
    heard = listen([replace(call, may_be_drums=False)])
    sources, scope = Sources(heard, (0,), (0,), style=request.style), (call.start, call.end)
    reader = Reader(sources, SceneNotes(heard), 0, method, request.settings, own_idioms)
    return reader.passage(Stretch(call.heard, *scope, scope))


def _scale(history: SceneAnalysis, key: Key) -> Mask:
    """The key's, unless the player prefers a mode or harmonic minor on its tonic chord."""
    scales = SCALES[:24][SCALES[:24, list(key.classes[:5:2])].all(axis=1)]
    evidence = np.sqrt(history.shares) + 0.1 * np.isin(np.arange(12), key.classes)
    return np.asarray(scales[(scales @ evidence).argmax()])


def _allowed(palette: Mask, scale: Mask, key: Key, *, is_tune: bool) -> Mask:
    """Chords need all the scale. A tune keeps to its palette, and has at least a pentatonic one."""
    classes = scale & np.isin(np.arange(12), [key.tonic, *PITCHES[palette] % 12])
    for degree in (4, 2, 1, 5) if key.plain.mode == "major" else (4, 2, 3, 6):
        classes[key.classes[degree]] |= classes.sum() < 5 and scale[key.classes[degree]]
    low, high = np.flatnonzero(palette)[[0, -1]]
    return np.asarray(
        (classes if is_tune else scale)[PITCHES % 12] & (PITCHES >= low - 1) & (PITCHES <= high + 7)
    )


def _development(passage: Passage, request: Request) -> str:
    names = [name for name in ODDS if GESTURES[name].suits(passage)]
    names = [name for name in names if name != request.last] or names
    odds = [np.interp(passage.amount, (0, 1), ODDS[name]) + 0.01 for name in names]
    return request.rng.choices(names, odds)[0]


def _progression(passage: Passage, scale: Mask, rng: Random) -> Goal:
    """Triads of the key on the call's harmonic rhythm. The lower the amount, the more open alike."""
    changes, close, count = passage.context.changes, closing_step(passage), len(passage.steps)
    classes = [c % 12 for c in range(passage.context.key.tonic, 24) if scale[c % 12]][:7]
    triads = np.array([[classes[(n + up) % 7] for up in (0, 2, 4)] for n in range(7)])
    struck = np.array([int(event[0].step) for event in passage.events])
    # A chord may change where the call's does, at a bar line, and in the last half bar.
    half = max(
        (n for n in range(struck[0] + 1, close) if passage.strength[n] >= HALF_BAR), default=0
    )
    lines = [*changes.firsts[:-1].tolist(), half * (close <= 2 * passage.bars[0].size)]
    lines += [bar.start for bar in passage.bars if all(abs(bar.start - n) > 2 for n in lines)]
    starts = np.unique([n for n in lines if n < max(close, 1)])
    starts = starts[np.diff(struck[struck < max(close, 1)].searchsorted([*starts, count])) > 0]
    starts = np.append(0, starts[1:])
    roots = changes.roots[changes.at[np.maximum(starts, struck[0])]]
    old = np.array([min(range(7), key=lambda n: (root - classes[n]) % 12) for root in roots])
    costs = np.array([[CHANCE * rng.random() for _ in classes] for _ in starts])
    costs += np.where((triads[:, 2] - triads[:, 0]) % 12 == 7, 0, 99)
    # The chord with a semitone over its root, iii in a major key, is the weakest.
    costs += CHANCE * ((np.roll(classes, -1) - classes) % 12 == 1) * (np.arange(7) != 4)
    alike = int(len(starts) * (1 - passage.amount) * rng.uniform(0, 1.3))
    costs[np.arange(len(starts)), old] += np.where(np.arange(len(starts)) < alike, -2, 1.5)
    costs[-1] += CADENCES + 0.7 * ((triads[:, 1] - triads[:, 0]) % 12 == 3)
    rises = (np.arange(7) - np.arange(7)[:, None]) % 7
    breaks = BREAK * passage.bars[0].size / np.diff(starts, append=max(close, 1))[1:]
    is_sequence = rises == (np.diff(old) % 7)[:, None, None]
    moves = np.where(
        is_sequence, MOTION[rises] / 2, MOTION[rises] + breaks.clip(max=2)[:, None, None]
    )
    path = cheapest_path(costs, moves)
    at = starts.searchsorted(np.arange(count), "right") - 1
    tones = np.array([np.isin(np.arange(12), triad) for triad in triads])
    new = triads[path[at], 0]
    return Goal(new, tones[path[at]], np.tile(scale, (count, 1)), new != changes.roots[changes.at])


def _pool(
    passage: Passage,
    plays: Iterable[tuple[str, ...]],
    rng: Random,
    goal: Goal | None,
    most: int = MOST_DRAFTS,
) -> Pool:
    size = min(max(DRAFTED_NOTES // len(passage.notes), FEWEST_DRAFTS), MOST_DRAFTS, most)
    own = [Play(gestures, rng.randrange(SEEDS)) for gestures in plays]
    return Pool(passage, size, rng.random(), iter(own), goal)


def _ranked(pool: Pool) -> list[Draft]:
    """From the best. A further batch is drafted only if the last changed nothing."""
    drafts = next((batch for n in range(2 * MOST_DRAFTS) if (batch := pool.batch(n))), [])
    return sorted(drafts, key=lambda draft: -draft.worth)


def _steered(trial: Trial, draft: Draft, span: Span, rng: Random) -> Reply:
    """Busier or sparser, up to the close."""
    passage, ideas = trial.passage, idea_of([(trial, draft)])
    if value := passage.settings[DENSITY]:
        brief = Brief(passage, trial.harmony, trial.tones, abs(value), rng)
        (tones,) = fitted(trial.harmony, [density(brief, span, value)])
        trial = Trial(trial.harmony, tones, passage.fixed, [])
        ideas.append(WORDS[DENSITY.name][value > 0])
    return Reply(sorted(trial.rows.values()), draft.play.gestures[0], ideas)
