"""Takes of a whole scene: its passages in turn, each against the scene as it stands by then."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random

import numpy as np

from phasewalk.features.chords import ROOTS
from phasewalk.features.harmony import under_pedal
from phasewalk.features.keys import HOST_SCALE_FIT
from phasewalk.features.voices import outer_voices
from phasewalk.music.table import (
    BEAT,
    Table,
    TickNote,
    Ticks,
    fingerprint,
    from_rows,
    in_order,
    joined,
    tick_notes,
)
from phasewalk.parameters import COUNTERPOINT, SCALE, SEED, TAKES, Settings
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.gesture import Gesture
from phasewalk.variation.methods import Method
from phasewalk.variation.passage import Passage
from phasewalk.variation.planning.locks import answered
from phasewalk.variation.planning.passages import Sources, answering, passages_of
from phasewalk.variation.planning.placements import PHRASE_BARS, last_beats
from phasewalk.variation.planning.plans import gestures_for, gestures_of
from phasewalk.variation.search.objective import busier_beats
from phasewalk.variation.search.versions import Search, Version
from phasewalk.variation.sounding import SILENCE, SceneSounding
from phasewalk.variation.steering import word_for
from phasewalk.variation.target import directions_of

#: Tries beyond the takes asked for, since a try may find nothing new.
SPARE_TRIES = 8
MOST_NAMED = 3
#: A part with fewer notes, such as a crash or an effect, leads only after all the others.
LEAST_NOTES = 4
#: Two progressions are the same if they share the roots of this share of their beats.
SAME_CHORDS = 0.8


@dataclass(frozen=True)
class Variant:
    """A take in ticks."""

    #: That of the gesture that it used most.
    method: str
    #: Every note of each clip that has changed, by the clip's index.
    tables: dict[int, Table] = field(default_factory=dict)
    #: For each of them: its directions, and the names of the gestures that it used most.
    ideas: dict[int, list[str]] = field(default_factory=dict)
    #: It has a scale or chords that the unvaried parts do not have.
    leaves_the_band: bool = False
    #: Where it ends, if a published method has run past the end of the clips.
    end: Ticks | None = None


def variants(
    sources: Sources,
    method: Method,
    settings: Settings,
    progress: Callable[[float], None],
    gestures: Sequence[Gesture] | None = None,
    *,
    is_led: bool = False,
    sound_of: Callable[[int, Table], bytes] = lambda _, table: fingerprint(table),
) -> list[Variant]:
    """As many as were asked for that differ from the source and from each other, or fewer.

    `gestures` take the place of the method's own. If the takes are led, only one part of each gets
    a gesture. Two tables of a clip are the same if they have one `sound_of`.
    """
    gestures = gestures or gestures_of(method)
    passages = passages_of(sources, method, settings)
    leaders = _leaders(passages, settings) if is_led else []
    count = sum(map(len, passages.values()))
    searches = {
        passage: Search(
            gestures_for(gestures, passage), method, (len(each) if is_led else count) == 1
        )
        for each in passages.values()
        for passage in each
    }
    leaves_the_band, wanted = _leaves_the_band(sources, method, settings), settings[TAKES]
    is_apart = leaves_the_band or "own notes" in method.departures
    sounding = None if is_apart else _sounding(sources, method, passages)
    avoids_parallels = settings[COUNTERPOINT] and "new harmony" not in method.departures
    voices = {
        index: outer_voices(sources.heard.played(index))
        for index, clip in enumerate(sources.heard.clips)
        if avoids_parallels and clip.is_pitched and len(clip.heard)
    }
    asked = [word_for(*each) for each in directions_of(settings)._asdict().items() if each[1]]
    made: dict[tuple[tuple[int, bytes], ...], Variant] = {}
    plain = cache(lambda index: sound_of(index, sources.heard.clips[index].table))
    for take in range(wanted + SPARE_TRIES):
        leader = leaders[take % len(leaders)] if leaders else None
        chosen = passages if asked or leader is None else {leader: passages[leader]}
        versions: dict[Passage, Version] = {}
        share = 1 / max(sum(map(len, chosen.values())), 1)
        for passage, version in _varied(
            sources, method, chosen, searches, sounding, voices, take, leader
        ):
            versions[passage] = version
            progress(min((len(made) + len(versions) * share) / wanted, 1))
        notes = {passage: version.notes for passage, version in versions.items()}
        tables = {n: _table(each, notes) for n, each in chosen.items() if notes.keys() & each}
        sounds = {index: sound_of(index, table) for index, table in tables.items()}
        if tables := {n: table for n, table in tables.items() if sounds[n] != plain(n)}:
            first = sorted(tables, key=lambda index: index != leader)
            ideas = {index: _idea(passages[index], versions, asked) for index in first}
            if method.name == "morph":
                ideas = {index: [*asked, f"step {len(made) + 1}"] for index in ideas}
            if method.is_led:
                for bass in answered(sources.heard, tables, answering(sources, settings)):
                    ideas.setdefault(bass, ["follows the kick"])
            variant = Variant(_most_used(versions) or method.name, tables, ideas, leaves_the_band)
            made.setdefault(tuple((index, sounds[index]) for index in sorted(first)), variant)
        if len(made) == wanted or (take >= max(len(leaders) - 1, 1) and not made):
            break
    return list(made.values())


def _leaders(passages: dict[int, list[Passage]], settings: Settings) -> list[int]:
    """The order in which the parts lead: each role once, and the merest parts last."""
    order = [index for index, each in passages.items() if each]
    Random(settings[SEED]).shuffle(order)
    ranks, seen = {}, Counter[str]()
    for index in order:
        clip = passages[index][0].clip
        is_slight = len(clip.heard) < LEAST_NOTES or clip.may_be_drums
        ranks[index] = is_slight, seen[clip.role]
        seen[clip.role] += not is_slight
    return sorted(order, key=ranks.__getitem__)


def _idea(passages: list[Passage], versions: dict[Passage, Version], asked: list[str]) -> list[str]:
    counts, words = Counter[str](), dict[str, None]()
    for passage in filter(versions.__contains__, passages):
        version = versions[passage]
        # Steering that the user did not ask for is named only if no gesture was played.
        words |= dict.fromkeys(w for w in version.directions if w in asked or not version.gestures)
        for gesture in version.gestures:
            name = _described(gesture, passage) if len(passages) == 1 else gesture.name
            counts[name] += len(passage.notes)
    return [*words, *(name for name, _ in counts.most_common(MOST_NAMED))]


def _most_used(versions: dict[Passage, Version]) -> str | None:
    """The method of the gesture that has changed most passages, by their notes."""
    counts = Counter[tuple[str, str]]()
    for passage, version in versions.items():
        for gesture in version.gestures:
            counts[gesture.name, gesture.method] += len(passage.notes)
    return counts.most_common(1)[0][0][1] if counts else None


def _leaves_the_band(sources: Sources, method: Method, settings: Settings) -> bool:
    """Whether it is asked for a scale or chords that the unvaried parts do not have."""
    heard, scale = sources.heard, settings.read(SCALE)
    others = [
        c.heard for n, c in enumerate(heard.clips) if c.is_pitched and n not in sources.varied
    ]
    is_led = "new harmony" in method.departures and "whole key" not in method.departures
    if not is_led or not any(len(notes) for notes in others):
        return False
    if partners := sources.pitched_partners:
        ours, theirs = (ROOTS[each.progression.chords] for each in (heard, partners[0]))
        return bool(np.mean(ours == np.resize(theirs, len(ours))) < SAME_CHORDS)
    return scale is not None and bool(scale[joined(others)["pitch"]].mean() < HOST_SCALE_FIT)


def _described(gesture: Gesture, passage: Passage) -> str:
    """A gesture at the end of the only phrase says in which bar that is.

    Not in a score, whose printed numbers the engine does not know.
    """
    is_score = passage.settings[COUNTERPOINT] or passage.target.cadences
    if is_score or gesture.placement is not last_beats or not 1 < len(passage.bars) <= PHRASE_BARS:
        return gesture.name
    bar = passage.clip.grid.bars.index(np.array(passage.end - 1)) + 1
    return f"{gesture.name} in bar {bar}"


def _sounding(
    sources: Sources, method: Method, passages: dict[int, list[Passage]]
) -> SceneSounding | None:
    """The pitched notes that a take starts from, or None if no passage has any to hear.

    Parts that go into a new scale together are not held to each other's clashes.
    """
    clips = {n: c for n, c in enumerate(sources.heard.clips) if c.is_pitched and len(c.heard)}
    if "new harmony" in method.departures:
        clips = {index: clip for index, clip in clips.items() if not passages.get(index)}
    elif len(clips) == 1 and all(
        len(p.notes) == len(p.clip.heard) for n in clips for p in passages.get(n, ())
    ):
        return None
    sounding = SceneSounding()
    for index, clip in clips.items():
        sounding.add(under_pedal(clip.heard, clip.pedal), sources.heard.scene.offsets[index])
    return sounding


def _varied(
    sources: Sources,
    method: Method,
    passages: dict[int, list[Passage]],
    searches: dict[Passage, Search],
    at_first: SceneSounding | None,
    voices: dict[int, list[Table]],
    take: int,
    leader: int | None,
) -> Iterator[tuple[Passage, Version]]:
    """Each passage that changes, with its new version.

    `voices` are the outer voices of each part that must make no parallels.
    """
    sounding = at_first.copy() if at_first else None
    voices = dict(voices)
    #: On the scene's timeline.
    crowded: set[Ticks] = set()
    # Each take gives another part the first choice.
    order = list(passages)
    for index in order[take % len(order) :] + order[: take % len(order)]:
        each = passages[index]
        versions: dict[Passage, list[TickNote]] = {}
        offsets, ringing_on = sources.heard.scene.offsets[index], list[TickNote]()
        earlier = list[TickNote]()
        for passage in each:
            clip, notes, context = passage.clip, list(passage.notes), SILENCE
            heard = sounding if clip.is_pitched else None
            is_in_it = heard is not None and "new harmony" not in method.departures
            if heard:
                ringing = under_pedal(from_rows(notes), clip.pedal)
                if is_in_it:
                    heard.add(ringing, offsets, -1)
                last = max(passage.end, int(ringing["end"].max()), passage.rings_until(passage.end))
                context = heard.during(passage.start - BEAT, last, offsets)
            others = _voices_near(passage, voices, index) if index in voices else None
            ringing_on = [note for note in ringing_on if note.end > passage.start - BEAT]
            laps = offsets.tolist() if clip.is_pitched and len(passages) > 1 else []
            taken = frozenset(b for b in passage.beats for lap in laps if b + lap in crowded)
            around = (*passage.around, *ringing_on)
            beside = _beside(passage, voices[index], earlier) if index in voices else ()
            source = Candidate(passage, notes, around, context, others, taken, beside)
            take_seed = passage.settings[SEED] * 100 + take
            rng = Random(f"{take_seed} {_content(passage)}")
            if version := searches[passage].best(
                source, rng, take, take_seed, leads=leader in (None, index)
            ):
                notes = versions[passage] = version.notes
                ringing_on += [note for note in notes if note not in passage.originals]
                if laps:
                    crowded.update(b + lap for b in busier_beats(passage, notes) for lap in laps)
                yield passage, version
            if heard and is_in_it:
                heard.add(under_pedal(from_rows(notes), clip.pedal), offsets)
            earlier = [*notes, *passage.around] if index in voices else []
        if versions and index in voices:
            voices[index] = outer_voices(_table(each, versions))


def _voices_near(passage: Passage, voices: dict[int, list[Table]], own: int) -> tuple[Table, ...]:
    others = (voice for index, each in voices.items() if index != own for voice in each)
    edges = [(voice, voice["start"].searchsorted([passage.start, passage.end])) for voice in others]
    return tuple(voice[max(first - 1, 0) : stop + 1] for voice, (first, stop) in edges)


def _beside(passage: Passage, own: list[Table], earlier: list[TickNote]) -> tuple[TickNote, ...]:
    """`own` are the source's outer voices, and `earlier` is the take's passage before this one."""
    edges = [(voice, *voice["start"].searchsorted([passage.start, passage.end])) for voice in own]
    before = [note for note in earlier if note.start < passage.start] or [
        note for voice, first, _ in edges for note in tick_notes(voice[:first][-1:])
    ]
    last = max((note.start for note in before), default=0)
    after = (note for voice, _, stop in edges for note in tick_notes(voice[stop:][:1]))
    return (*(note for note in before if note.start == last), *after)


def _content(passage: Passage) -> object:
    """A passage that comes round again gets the same random numbers, and so changes alike.

    In a longer take, each time round should differ.
    """
    place = passage.start if passage.first_repeat else 0
    return place, [(n.start - passage.start, n.pitch) for n in passage.notes]


def _table(passages: list[Passage], versions: dict[Passage, list[TickNote]]) -> Table:
    changed = [passage for passage in passages if passage in versions]
    replaced = [note.origin for passage in changed for note in passage.notes]
    new = from_rows(note for passage in changed for note in versions[passage])
    return in_order(joined([np.delete(passages[0].clip.table, replaced), new]))
