"""An answer to a call: the call as a passage, the chords that lead it home, and the best draft."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice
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
from phasewalk.compose.rhythm import following
from phasewalk.compose.rules import RULES, enforced
from phasewalk.compose.steering import WORDS, density
from phasewalk.compose.tones import Span
from phasewalk.compose.trials import Surroundings, Trial
from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.events import run_starts
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, analyse_like, listen
from phasewalk.features.steps import HALF_BAR
from phasewalk.idioms import own_idioms
from phasewalk.music.key import Key
from phasewalk.music.scales import PITCHES
from phasewalk.music.table import BEAT, EARLY, Floats, Ints, Mask, TickNote, Ticks
from phasewalk.parameters import DENSITY, Settings
from phasewalk.plans.drafting import SEEDS, Draft, Play, Pool, gestures_for
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.passages import Reader
from phasewalk.plans.progressions import CHANCE, MOTION, chord_costs
from phasewalk.plans.scene_notes import SceneNotes
from phasewalk.plans.sources import Sources
from phasewalk.plans.stretches import Stretch
from phasewalk.plans.wording import idea_of
from phasewalk.style import Style

#: The odds of each way with a tune, at amounts of 0, a half and 1. Later ones keep less of it.
ODDS = {
    "close": (20, 0, 0),
    "restatement": (8, 6, 0),
    "sequence": (1, 4, 4),
    "swap": (0, 1, 2),
    "inversion": (0, 2, 5),
    "displacement": (0, 0.3, 1),
}
#: The last answer's way is taken again only if there is no other.
AGAIN = 1e-6
#: A walked fill is the longest and differs most, so it is drafted twice as often.
FILLS = ("flow-fill", "fill", "flow-fill", "roll")
#: A long call gets fewer drafts, with about this many notes in all, so that it is ready as soon.
DRAFTED_NOTES, FEWEST_DRAFTS, MOST_DRAFTS = 300, 3, 8
#: In beats: how long after the call's end a close may last, unless the turn is over.
ROOM = 2
#: Chords cost in the units of `progressions.py`. By degree, this is for being the last before the
#: tonic: V is best, then VII and IV. A minor one leads less firmly.
CADENCES, MINOR = np.array([9, 3, 9, 1.2, 0, 3, 0.3]), 0.7
#: For breaking off a sequence at a chord of one bar. A shorter chord costs more, and a piano twice
#: as much, since its tune would jump.
BREAK = 0.5
#: Keeping the call's chord is worth this in the opening, and costs it later. It outweighs chance.
ALIKE, NEVER = 1.5, 99.0
#: A drum call with no more events than this is a figure, and not a groove.
FEW_HITS = 5


Plays = Sequence[tuple[str, ...]]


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
    goal = None if is_tune else _progression(passage, scale, _motion(history), rng)
    lead = _development(passage, request) if is_tune else "progression"
    # One draft in three has an ending in the player's style.
    is_styled = is_tune and GESTURES["new-ending"].suits(passage)
    leads = [lead] * (lead != "close")
    plays = [(*leads, *["new-ending"] * (is_styled and n == 1), "close") for n in range(3)]
    pool = _pool(passage, plays, [("close",)], rng, goal)
    drafts = islice(_ranked(pool), max(len(pool.batch(0)), 1))
    around = Surroundings(pool.harmony, passage.fixed, [])
    # Putting the call back where a rule is broken would undo the close, so such a draft loses.
    trial, draft = min(
        ((Trial(around, draft.tones), draft) for draft in drafts),
        key=lambda each: len({step for rule in RULES for step in rule(each[0])}),
    )
    close = closing_step(passage)
    starts = run_starts(goal.roots[:close]).tolist() if goal and close else []
    reply = _steered(trial, draft, Span(0, close), rng)
    return reply._replace(changes=tuple(map(passage.time, [*starts, close])))


def drum_answer(request: Request) -> Reply:
    """The groove with one change and a fill, and outside a turn a last hit to land on."""
    call, rng = request.call, request.rng
    passage = _passage(request, call, METHODS[AUTO])
    # A groove that changes as little as a take does is heard as an echo.
    passage = replace(passage, amount=(1 + 2 * passage.amount) / 3)
    plays: Plays
    if len(passage.events) <= FEW_HITS:
        passage, plays = replace(passage, anchors=frozenset()), [("round-the-kit",)]
    else:
        leads = [g.id for g in gestures_for(passage) if not g.is_ending and g.id != request.last]
        plays = [(lead, rng.choice(FILLS)) for lead in rng.sample(leads, len(leads))]
    pool = _pool(passage, plays, [(fill,) for fill in FILLS], rng)
    around = Surroundings(pool.harmony, passage.fixed, [])
    trial, draft = next(
        (checked[0], draft)
        for draft in _ranked(pool)
        if (checked := enforced(around, draft.tones, passage.notes))
        if checked[0].new or not draft.moves
    )
    reply = _steered(trial, draft, passage.span, rng)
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
        (classes if is_tune else scale)[PITCHES % 12] & (low - 1 <= PITCHES) & (high + 7 >= PITCHES)
    )


def _development(passage: Passage, request: Request) -> str:
    names = [name for name in ODDS if GESTURES[name].suits(passage)]
    # A figure would be left as it was.
    names = names[is_figure(passage) :]
    odds = [np.interp(passage.amount, (0, 0.5, 1), ODDS[name]) for name in names]
    odds = [
        each * (AGAIN if name == request.last else 1)
        for name, each in zip(names, odds, strict=True)
    ]
    return request.rng.choices(names, odds)[0]


def _motion(history: SceneAnalysis) -> Floats:
    """How surprising each chord is after each other in real songs, by degree. Shape (7, 7)."""
    costs = -np.log(np.exp(-chord_costs(history)).mean(axis=0))
    # The songs' degrees are those of the major scale, of which a minor tonic is the sixth.
    costs = np.roll(costs, -5 * (history.key.key.plain.mode == "minor"), axis=(0, 1))
    return np.asarray(MOTION * np.where(np.eye(7, dtype=bool), np.median(costs), costs))


def _slots(passage: Passage) -> Ints:
    """Where chords start: with the call's, at bar lines, and in a short call's last half bar."""
    close, bar = max(closing_step(passage), 1), passage.bars[0].size
    lines = passage.context.changes.firsts.tolist()
    strong = [n for n in range(close) if passage.strength[n] >= HALF_BAR]
    more = [*(each.start for each in passage.bars), *strong[-1:] * (close <= 2 * bar)]
    # A chord that is pushed by an eighth is the next one already.
    starts = np.unique([*lines, *(n for n in more if all(abs(n - line) > 2 for line in lines))])
    struck = np.array(sorted(step for step in passage.onsets if step < close))
    is_played = np.diff(struck.searchsorted(starts), append=len(struck)) > 0
    return np.append(0, starts[is_played][1:])


def _progression(passage: Passage, scale: Mask, motion: Floats, rng: Random) -> Goal:
    """Triads of the key that lead to its tonic. The lower the amount, the more of them stay."""
    changes, tonic, starts = passage.context.changes, passage.context.key.tonic, _slots(passage)
    classes = (np.flatnonzero(np.roll(scale, -tonic)) + tonic) % 12
    triads = np.column_stack([np.roll(classes, -up) for up in (0, 2, 4)])
    thirds, fifths = ((triads[:, 1:] - triads[:, :1]) % 12).T
    roots = changes.roots[changes.at[np.maximum(starts, int(passage.notes[0].step))]]
    if passage.role == "bass":
        # A riff's first note is heard as its root, whatever chord was guessed.
        roots = np.array([following(passage, passage.notes, step).pitch % 12 for step in starts])
    old, slots = ((roots[:, None] - classes) % 12).argmin(axis=1), np.arange(len(starts))
    costs = np.array([[CHANCE * rng.random() for _ in classes] for _ in starts])
    costs[:, fifths != 7] = NEVER
    costs[-1] += CADENCES + MINOR * (thirds == 3)
    # The chords before this one stay, and it does not. The last is left to the cadence.
    free = len(starts) - (CADENCES[old[-1]] < 1)
    turn = min(int(free * (1 - passage.amount) * rng.uniform(0, 1.3)), len(starts) - 2)
    played = np.zeros((len(starts), 12), bool)
    for tone in passage.notes:
        played[starts.searchsorted(tone.step, "right") - 1, tone.pitch % 12] = True
    # In block chords, C6 is no change from Am7.
    is_same = np.asarray(played[:, triads].all(axis=2) & (passage.role == "chords"))
    is_same[slots, old] = True
    costs += is_same * np.select([slots < turn, slots == max(turn, 0)], [0, NEVER], ALIKE)[:, None]
    costs[slots, old] -= ALIKE * (slots < turn)
    lengths = np.diff(starts, append=closing_step(passage))[1:] / passage.bars[0].size
    breaks = (BREAK * (1 + (passage.role == "piano")) / lengths).clip(max=4 * BREAK)
    is_sequence = (np.arange(7) - np.arange(7)[:, None]) % 7 == (np.diff(old) % 7)[:, None, None]
    moves = np.where(is_sequence, motion / 2, motion + breaks[:, None, None])
    # A cadence is heard as one only if its chord is new.
    moves[-1:] += ALIKE * np.eye(7)
    at = starts.searchsorted(np.arange(len(passage.steps)), "right") - 1
    chords = triads[cheapest_path(costs, moves)[at]]
    tones, scales = (chords[:, :, None] == np.arange(12)).any(axis=1), np.tile(scale, (len(at), 1))
    return Goal(chords[:, 0], tones, scales, chords[:, 0] != roots[at])


def _pool(
    passage: Passage, plays: Plays, spares: Plays, rng: Random, goal: Goal | None = None
) -> Pool:
    """A batch of the plays in turn, and then one of the spares."""
    size = min(max(DRAFTED_NOTES // len(passage.notes), FEWEST_DRAFTS), MOST_DRAFTS)
    every = chain(islice(cycle(plays), size), spares)
    return Pool(passage, size, rng.random(), (Play(p, rng.randrange(SEEDS)) for p in every), goal)


def _ranked(pool: Pool) -> Iterator[Draft]:
    """Each batch from its best. Last is the call, since a kit of one pad may allow nothing else."""
    for number in range(2):
        yield from sorted(pool.batch(number), key=lambda draft: -draft.worth)
    yield Draft(Play(("",), 0), pool.passage.notes)


def _steered(trial: Trial, draft: Draft, span: Span, rng: Random) -> Reply:
    """Busier or sparser, up to the close."""
    passage, ideas = trial.passage, idea_of([(trial, draft)]) or ["the call again"]
    if value := passage.settings[DENSITY]:
        brief = Brief(passage, trial.harmony, trial.tones, abs(value), rng)
        (tones,) = fitted(trial.harmony, [density(brief, span, value)])
        trial = Trial(trial.around, tones)
        ideas.append(WORDS[DENSITY.name][value > 0])
    return Reply(sorted(trial.rows.values()), draft.play.gestures[0], ideas)
