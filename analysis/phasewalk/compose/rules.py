"""What every take keeps. Each rule gives the steps at which a draft breaks its promise."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from phasewalk.compose.lines import Harmony
from phasewalk.compose.part_writing import crossings, parallels
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones, is_wild
from phasewalk.compose.voicings import are_muddy
from phasewalk.features.harmony import CLASHES, under_pedal
from phasewalk.features.steps import ON_BEAT
from phasewalk.music.table import Floats, Table, TickNote, from_rows, spans_in_ticks, tick_notes
from phasewalk.parameters import COUNTERPOINT, REGISTER, SCALE

MIDDLE_C = 60
#: Putting the source back in one place can break a promise in the next.
MOST_REPAIRS = 6


class Trial:
    """A draft in its take. `others` are the other pitched parts, as the take has them so far."""

    def __init__(self, harmony: Harmony, tones: Tones, fixed: Table, others: list[Table]) -> None:
        self.harmony, self.passage, self.fixed, self.others = (
            harmony,
            harmony.passage,
            fixed,
            others,
        )
        self.departures = self.passage.method.departures
        self.rows = _tidied(self.passage, tones, fixed)
        self.tones = list(self.rows)
        self.new = [tone for tone in self.tones if tone not in self.passage.originals]
        self.removed = [tone for tone in self.passage.notes if tone not in self.rows]

    @cached_property
    def repitched(self) -> Tones:
        """The new notes whose pitch class the source does not have there for as long."""
        old = {(tone.step, tone.pitch % 12): tone.length for tone in self.passage.notes}
        more = 1e9 if "longer chords" in self.departures else 0.01
        return [t for t in self.new if t.length > old.get((t.step, t.pitch % 12), -more) + more]


def _playable(passage: Passage, tone: Tone) -> Tone:
    length, velocity = tone.length, min(max(tone.velocity, 1), 127)
    if passage.has_whole_lengths and not (tone.step % 1 or tone.parent):
        length = max(int(length + 0.35), 1)
    is_same = (length, velocity) == (tone.length, tone.velocity)
    return tone if is_same else tone._replace(length=length, velocity=velocity)


def _tidied(passage: Passage, tones: Tones, fixed: Table) -> dict[Tone, TickNote]:
    """In order, with their rows. A new note gives way to the next on its pitch, or in its line."""
    own, rows, count = passage.originals, dict[Tone, TickNote](), len(passage.steps)
    for tone in sorted(set(tones)):
        if tone in own:
            rows[tone] = passage.rows[tone.origin]
        elif 0 <= tone.step < count and 0 <= tone.pitch < 128 and tone.length > 0:
            new = _playable(passage, tone)
            rows[new] = passage.row(new)
    staying = [row for tone, row in rows.items() if tone in own] + tick_notes(fixed)
    by_pitch = dict[int, list[TickNote]]()
    for row in staying:
        by_pitch.setdefault(row.pitch, []).append(row)
    onsets = {tone.step: passage.time(tone.step) for tone in passage.around}
    onsets |= {tone.step: row.start for tone, row in rows.items()}
    following = {a: onsets[b] for a, b in pairwise(sorted(onsets))}
    bends = spans_in_ticks(passage.clip.clip.bends).tolist()
    for tone in reversed([tone for tone in rows if tone not in own]):
        row, model = rows[tone], None if tone.parent else passage.rows.get(tone.origin)
        near = [*((each.start, each.end) for each in by_pitch.get(tone.pitch, ())), *bends]
        end = min([row.end, *(start for start, stop in near if stop > row.start)])
        is_in_place = model is not None and (model.start, model.end) == (row.start, row.end)
        if passage.is_line and not is_in_place and following.get(tone.step, 0) > row.start:
            end = min(end, following[tone.step])
        rows[tone] = row._replace(end=end)
        if end > row.start:
            by_pitch.setdefault(tone.pitch, []).append(rows[tone])
        else:
            del rows[tone]
    return rows


def on_the_grid(trial: Trial) -> Iterator[float]:
    """A new note starts where the source plays, or on an open step. Borrowed ones need no step."""
    passage, (start, stop) = trial.passage, trial.passage.span
    fractions = {0, *(step % 1 for step in passage.onsets)}
    for tone in (tone for tone in trial.new if tone.step not in passage.onsets):
        is_placed = tone.step % 1 in fractions or tone.parent
        if not (is_placed and passage.open[int(tone.step)] and start <= tone.step < stop):
            yield tone.step


def no_new_ties(trial: Trial) -> Iterator[float]:
    """In a score, any bar line may be a repeat sign."""
    passage = trial.passage
    for line in passage.steps.firsts[1:-1].tolist() if passage.is_score else ():
        tied = [tone.step for tone in trial.new if tone.step < line < tone.end - 0.2]
        if tied and not any(tone.step < line < tone.end for tone in passage.notes):
            yield from tied


def in_the_scale(trial: Trial) -> Iterator[float]:
    """Or on a known pad. A bass may leap an octave, or approach its next note by a semitone."""
    passage, line = trial.passage, trial.passage.line_of(trial.tones)
    low, high = passage.ladder[[0, -1]].tolist() if passage.role == "bass" else (0, -1)
    may_approach = passage.settings.read(SCALE) is None and not passage.clip.clip.host_scale
    approaches = {
        a
        for a, b in zip(line, line[1:] + line[:1], strict=True)
        if low <= a.pitch <= high and abs(a.pitch - b.pitch) == 1 and may_approach
        if 2 * a.length <= passage.beat and passage.strength[int(a.step)] < ON_BEAT
    }
    for tone in (tone for tone in trial.new if not passage.allowed[tone.pitch]):
        is_borrowed = tone.parent and (passage.role == "drums" or "own notes" in trial.departures)
        if not (is_borrowed or tone in approaches or tone[:2] in passage.octaves):
            yield tone.step


def in_the_chord(trial: Trial) -> Iterator[float]:
    """A new long or strong note is in the chord, and a chromatic one is not made long."""
    passage, harmony = trial.passage, trial.harmony
    if passage.role == "drums" or "new harmony" in trial.departures:
        return
    is_alone = "own chords" in trial.departures and not trial.others
    for tone in () if is_alone or passage.settings.read(SCALE) is not None else trial.repitched:
        step, own = int(tone.step), tone.pitch % 12
        chord = passage.chord_of[step]
        is_own_chord = passage.role == "chords" and harmony.own_chords[chord, own]
        is_chromatic = not (passage.context.scales[chord, own] or is_own_chord)
        is_chromatic &= len(passage.scale) > 1
        if is_chromatic and (2 * tone.length > passage.beat or passage.strength[step] >= ON_BEAT):
            yield tone.step
        elif harmony.is_exposed(tone) and not harmony.chordal[step, own]:
            # A chord that comes early belongs to the beat that it is held into.
            early = min(step + passage.beat // 2, len(passage.steps) - 1)
            if passage.strength[step] >= ON_BEAT or not harmony.chordal[early, own]:
                yield tone.step


def no_new_mud(trial: Trial) -> Iterator[float]:
    """In a texture, no new second sounds below middle C, and no new third an octave lower."""
    passage = trial.passage
    if passage.role not in ("chords", "piano") or "new harmony" in trial.departures:
        return

    if new := _muddy_pairs(trial.new, trial.tones):
        own = _muddy_pairs(passage.notes, passage.notes)
        yield from (step for pair, step in new.items() if pair not in own)


def _muddy_pairs(some: Tones, every: Tones) -> dict[tuple[int, int], float]:
    """For each pair of pitches, a step at which one of `some` has it."""
    by_pitch, found = dict[int, Tones](), dict[tuple[int, int], float]()
    for tone in (tone for tone in every if tone.pitch < MIDDLE_C):
        by_pitch.setdefault(tone.pitch, []).append(tone)
    for a in (tone for tone in some if tone.pitch < MIDDLE_C):
        for pitch, own in by_pitch.items():
            pair = (pitch, a.pitch) if pitch < a.pitch else (a.pitch, pitch)
            is_muddy = pitch != a.pitch and are_muddy(*pair)
            if is_muddy and any(min(a.end, b.end) - max(a.step, b.step) > 0.35 for b in own):
                found[pair] = a.step
    return found


def no_wild_leaps(trial: Trial) -> Iterator[float]:
    """A line gets no seventh or wider leap, and a tune none of a sixth out and straight back."""
    passage = trial.passage
    if passage.role in ("drums", "chords") or "new harmony" in trial.departures:
        return

    def wild(line: Tones) -> Iterator[tuple[int, Tones]]:
        for a, b in pairwise(line):
            leap = abs(b.pitch - a.pitch)
            if is_wild(leap) and (b.step - a.end < passage.beat or passage.role != "bass"):
                yield leap, [a, b]
        for a, b, c in zip(line, line[1:], line[2:], strict=False):
            there, back = b.pitch - a.pitch, b.pitch - c.pitch
            if passage.role != "bass" and (min(there, back) >= 8 or max(there, back) <= -8):
                yield 0, [a, b, c]

    # Which of a borrowed texture's notes are its tune is not known.
    line = [t for t in passage.line_of(trial.tones) if passage.is_line or not t.parent]
    if found := list(wild(sorted(line + passage.around))):
        lines = [sorted(passage.line + passage.around)]
        lines += [passage.line_of(donor) for donor, _ in passage.donors if passage.is_line]
        own = {leap for each in lines for leap, _ in wild(each)}
        for leap, tones in found:
            if leap > max(own, default=0) or (not leap and 0 not in own):
                yield from (tone.step for tone in tones if tone in trial.new)
                yield from (
                    t.step for t in trial.removed if tones[0].step < t.step < tones[-1].step
                )


def anchors_stay(trial: Trial) -> Iterator[float]:
    """A fill may replace those in the second half of a bar, and a direction may move one a little.

    Hits that another part shares stay, and a new kick has a bass note if the others have.
    """
    passage, is_drums = trial.passage, trial.passage.role == "drums"
    kit = passage.clip.kit if is_drums else None
    kicks = kit.pads("kick", spare=True) if kit else range(128)
    places = {(tone.step, tone.pitch) for tone in trial.tones}
    for tone in passage.anchors.intersection(trial.removed):
        bar = passage.bars[passage.bar_of[int(tone.step)]]
        if kit and 2 * (tone.step - bar.start) >= bar.size:
            is_kept = tone.pitch not in kit.steady or tone.pitch not in kicks
        elif passage.is_steered:
            near = (t for t in trial.new if 2 * abs(t.step - tone.step) <= passage.beat)
            is_kept = any((t.pitch - tone.pitch) % 12 == 0 for t in near)
        else:
            is_kept = False
        if not (is_kept or tone[:2] in places):
            yield tone.step
    yield from passage.shared.difference(t.step for t in trial.tones if t.pitch in kicks)
    if kit and passage.kick_steps is not None:
        own = {tone[:2] for tone in passage.notes}
        new = (tone for tone in trial.new if tone.pitch in kicks and tone[:2] not in own)
        yield from (tone.step for tone in new if not passage.may_kick(tone.step))


def lock_holds(trial: Trial) -> Iterator[float]:
    passage = trial.passage
    if passage.pads is not None:
        yield from (t.step for t in (*trial.new, *trial.removed) if t.pitch not in passage.pads)
    sides = (
        [trial.rows[tone] for tone in trial.new],
        [passage.rows[t.origin] for t in trial.removed],
    )
    if passage.lock == "rhythm":
        new, old = (sorted((row.start, row.end) for row in side) for side in sides)
        odd = {*new} ^ {*old} or ({*new} if new != old else set())
        pairs = zip((*trial.new, *trial.removed), (*sides[0], *sides[1]), strict=True)
        yield from (tone.step for tone, row in pairs if (row.start, row.end) in odd)
    if passage.lock == "pitch":
        now, before = (
            [row.pitch for row in sorted([*rows, *tick_notes(trial.fixed)])]
            for rows in (trial.rows.values(), passage.rows.values())
        )
        yield from (tone.step for tone in (*trial.new, *trial.removed) if now != before)


def no_choked_hats(trial: Trial) -> Iterator[float]:
    """An open hat and a closed one are not newly struck together."""
    if trial.passage.role == "drums":
        hats = trial.passage.clip.kit.pads("hat", "open hat", spare=True)
        steps = [tone.step for tone in trial.tones if tone.pitch in hats]
        own = [tone.step for tone in trial.passage.notes if tone.pitch in hats]
        new = {tone.step for tone in trial.new if tone.pitch in hats}
        yield from (step for step in new if steps.count(step) > max(own.count(step), 1))


def no_new_clashes(trial: Trial) -> Iterator[float]:
    """Notes a semitone, a tritone or a major seventh apart sound for no longer than they did."""
    passage, pedal = trial.passage, trial.passage.clip.pedal
    if (
        passage.role == "drums"
        or not trial.new
        or {"own notes", "longer chords"} & {*trial.departures}
    ):
        return
    is_alone = not trial.others and passage.is_alone
    is_own_affair = "new harmony" in trial.departures or (
        is_alone and "own chords" in trial.departures
    )
    # A chord part that is alone may strike its own sevenths more often.
    own_pairs = np.zeros((12, 12), bool)
    for event in passage.events if is_alone and passage.role == "chords" else ():
        classes = [tone.pitch % 12 for tone in event]
        own_pairs[np.ix_(classes, classes)] = True
    kept = [row for tone, row in trial.rows.items() if tone in passage.originals]
    heard = trial.fixed[~np.isin(trial.fixed["origin"], passage.clip.unheard["origin"])]
    within = (
        [] if is_own_affair else [under_pedal(from_rows(kept), pedal), under_pedal(heard, pedal)]
    )

    def ticks(rows: Iterable[TickNote]) -> Floats:
        own = under_pedal(from_rows(rows), pedal)
        every = np.concatenate([*trial.others, *within, own])
        starts, ends, classes = (
            own["start"][:, None],
            own["end"][:, None],
            own["pitch"][:, None] % 12,
        )
        together = (np.minimum(ends, every["end"]) - np.maximum(starts, every["start"])).clip(min=0)
        shares = np.repeat([1, 0 if is_own_affair else 0.5], [len(every) - len(own), len(own)])
        return np.asarray(
            (together * (CLASHES & ~own_pairs)[classes, every["pitch"] % 12]) @ shares
        )

    if (gained := ticks(map(trial.rows.__getitem__, trial.new))).any():
        lost = ticks(passage.rows[tone.origin] for tone in trial.removed)
        new, old = (
            np.array([t.step // passage.beat for t in tones], np.int64)
            for tones in (trial.new, trial.removed)
        )
        size = len(passage.steps) + 1
        excess = np.bincount(new, gained, size) - np.bincount(old, lost, size)
        # The worst beats go first, until what is left clashes no more than the source.
        order = np.argsort(-excess, kind="stable")
        left = excess.sum() - excess[order].cumsum() + excess[order]
        worst = set(order[(left > 1e-6) & (excess[order] > 0)].tolist())
        yield from (
            t.step for t, beat in zip(trial.new, new.tolist(), strict=True) if beat in worst
        )


def part_writing_holds(trial: Trial) -> Iterator[float]:
    """In a score: no new parallel fifths or octaves, and no crossed voices."""
    passage = trial.passage
    is_exempt = passage.role == "drums" or "new harmony" in trial.departures
    if passage.settings[COUNTERPOINT] and not is_exempt:
        fixed, source = tick_notes(trial.fixed), list(passage.rows.values())
        times = parallels([*trial.rows.values(), *fixed], [*source, *fixed], trial.others)
        if passage.is_line and not passage.settings[REGISTER]:
            times |= crossings([trial.rows[tone] for tone in trial.new], source, trial.others)
        yield from (tone.step for tone, row in trial.rows.items() if row.start in times)
        starts = [passage.rows[tone.origin].start for tone in trial.removed]
        pairs = zip(trial.removed, starts, strict=True)
        yield from (t.step for t, start in pairs if times and min(times) < start < max(times))


RULES: tuple[Callable[[Trial], Iterable[float]], ...] = (
    on_the_grid,
    no_new_ties,
    in_the_scale,
    in_the_chord,
    no_new_mud,
    no_wild_leaps,
    anchors_stay,
    lock_holds,
    no_choked_hats,
    no_new_clashes,
    part_writing_holds,
)


def enforced(
    harmony: Harmony, tones: Tones, fixed: Table, others: list[Table], before: Tones
) -> tuple[Trial, int] | None:
    """The draft with `before` put back in each beat that breaks a rule, and how many those are.

    None if it cannot be mended.
    """
    passage, mended = harmony.passage, set[float]()
    for _ in range(MOST_REPAIRS):
        trial = Trial(harmony, tones, fixed, others)
        beats = {step // passage.beat for rule in RULES for step in rule(trial)}
        if not beats:
            return (trial, len(mended)) if trial.tones else None
        # A note that was moved over a beat goes back whole.
        moves = {(t.step // passage.beat, t.origin) for t in {*tones} ^ {*before} if not t.parent}
        origins = {origin for beat, origin in moves if beat in beats}
        beats |= {b for b, origin in moves if origin in origins and {b - 1, b + 1} & beats}
        if beats <= mended:
            beats |= {beat + side for beat in beats for side in (-1, 1)}
        mended |= beats
        tones = [t for t in tones if t.step // passage.beat not in mended]
        tones += [t for t in before if t.step // passage.beat in mended]
    return None
