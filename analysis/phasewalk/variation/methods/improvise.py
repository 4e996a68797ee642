"""Improvise: play some of the bars anew, in the manner of the clip or of a style."""

import numpy as np

from phasewalk.music.table import Ints, Table, joined
from phasewalk.variation.guards import guarded
from phasewalk.variation.improvising.chords import CARRY, strange_steps, walks
from phasewalk.variation.improvising.lore import events_of, moves_of
from phasewalk.variation.improvising.playing import played
from phasewalk.variation.improvising.spans import Span, chosen_spans, spans_of
from phasewalk.variation.improvising.timing import nudged_rhythm, sampled_rhythm
from phasewalk.variation.method import Method
from phasewalk.variation.parameters import SEED, STYLE
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.echoes import ECHO, echo

#: Each try at a span: where its rhythm comes from, and the odds of a step that the clip lacks.
TRIES = (
    (sampled_rhythm, 1e-4),
    (None, 1e-4),
    (nudged_rhythm, 1e-4),
    (nudged_rhythm, 1e-4),
    (nudged_rhythm, 1e-2),
    (None, 0.3),
)
#: The share of a new span's events that differ from the old, if it can be had.
FRESHNESS = 0.7
#: The clash guard may put bars back, so the whole is tried this often.
ROUNDS = 3
#: What it costs to play a new phrase twice in a job, where a strange step costs 1.
REPEAT_COST = 1.5
#: What it costs to play one of the clip's own phrases: more than any new one does.
COPY_COST = 20.0
#: A try is good enough if the guards leave this share of its new spans.
SURVIVING = 0.75
#: As a logarithm: a phrase with a third more or fewer notes than the old one is another texture.
DENSITY_EDGE = 0.3
Phrase = tuple[tuple[int, int], ...]


def improvise(passage: Passage, take: int, heard: set[Phrase]) -> Table | None:
    rng = np.random.default_rng([passage.settings[SEED], take, abs(passage.start)])
    best, most = None, 0
    for _ in range(ROUNDS):
        spans = chosen_spans(passage, rng)
        draft = _draft(passage, spans, heard, rng)
        safe = guarded(passage, draft, own_harmony=True)
        if safe is not None:
            new = _renewed(passage, spans, safe)
            if new > most or best is None:
                best, most = safe, new
            if new and new >= SURVIVING * _renewed(passage, spans, draft):
                break
    return best


def _renewed(passage: Passage, spans: list[Span], notes: Table) -> int:
    """How many of the spans have gained or lost a note."""
    ours, theirs = (
        set(zip(passage.grid.snap(table["start"]).tolist(), table["pitch"].tolist(), strict=True))
        for table in (passage.notes, notes)
    )
    return sum(any(span.start <= line < span.end for line, _ in ours ^ theirs) for span in spans)


def _draft(
    passage: Passage, spans: list[Span], heard: set[Phrase], rng: np.random.Generator
) -> Table:
    notes = list(passage.derive(events_of).notes)
    # The first moves are the events as they are, so an event's number is its move's too.
    lasts: dict[int, int] = {}
    for span in spans:
        before = lasts.get(span.first, (span.first - 1) % len(notes))
        lines, path = _new_phrase(passage, span, before, heard, rng)
        heard.add(_phrase(passage, span, lines, path))
        lasts[span.stop] = int(path[-1])
        notes[span.first : span.stop] = [passage.notes[:0]] * (span.stop - span.first)
        notes[span.first] = played(passage, span, lines, path)
    return joined(notes)


def _new_phrase(
    passage: Passage, span: Span, before: int, heard: set[Phrase], rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The first that is new and makes only the clip's own moves, or else the nearest to that."""
    own = np.arange(span.first, span.stop)
    old = passage.derive(events_of).lines[own]
    least, best = np.inf, (old, own)
    for rhythm, daring in TRIES:
        lines = rhythm(passage, span, rng) if rhythm and not passage.locked("rhythm") else old
        paths = (
            own[None]
            if passage.locked("pitch")
            else walks(passage, span, lines, before, daring, rng)
        )
        costs = strange_steps(passage, span, paths, before) * (passage.style is None)
        for path, strange in zip(paths, costs.tolist(), strict=True):
            if strange >= least:
                continue
            phrase = _phrase(passage, span, lines, path)
            copy = COPY_COST * (phrase in passage.derive(_own_phrases))
            copy += REPEAT_COST * (phrase in heard)
            if (cost := strange + copy + _awkwardness(passage, span, phrase)) < least:
                least, best = cost, (lines, path)
        if least < 1:
            break
    return best


def _awkwardness(passage: Passage, span: Span, phrase: Phrase) -> float:
    """Under 1 for a phrase about as dense as the old one, and no more stuck on one chord."""
    chords, old = passage.derive(moves_of).chords, passage.derive(_own_phrases_by_span)[span]
    notes = [sum(len(chords[chord]) for _, chord in each) for each in (phrase, old)]
    kinds, old_kinds = (len({chord for _, chord in each}) for each in (phrase, old))
    density = abs(np.log(notes[0] / notes[1]))
    staleness = abs(1 - len(set(phrase) & set(old)) / len(phrase) - FRESHNESS) / 2
    # A phrase that moved must still move, or the bars round it run together into one.
    stuck = 1 if kinds == 1 < old_kinds else max(old_kinds / len(old) - kinds / len(phrase), 0)
    return float((density > DENSITY_EDGE) + density + staleness + stuck)


def _phrase(passage: Passage, span: Span, lines: Ints, path: Ints) -> Phrase:
    chords = passage.derive(moves_of).arrives[path]
    return tuple(zip((lines - span.start).tolist(), chords.tolist(), strict=True))


def _own_phrases_by_span(passage: Passage) -> dict[Span, Phrase]:
    lines = passage.derive(events_of).lines
    return {
        span: _phrase(
            passage, span, lines[span.first : span.stop], np.arange(span.first, span.stop)
        )
        for span in passage.derive(spans_of)
    }


def _own_phrases(passage: Passage) -> set[Phrase]:
    return set(passage.derive(_own_phrases_by_span).values())


IMPROVISE = Method(
    "improvise",
    "New bars in the manner of the clip, or of a style",
    "the share of new bars",
    parameters=(STYLE, CARRY),
    maker=improvise,
    partner="manner",
    published=echo,
    published_parameters=ECHO,
)
