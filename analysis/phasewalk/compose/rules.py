"""What every take keeps. Each rule gives the steps at which a draft breaks its promise."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from phasewalk.compose.clashes import clashing_beats
from phasewalk.compose.part_writing import crossings, parallels
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones, is_wild, round_the_loop
from phasewalk.compose.trials import Surroundings, Trial
from phasewalk.compose.voicings import muddy_with
from phasewalk.parameters import COUNTERPOINT, REGISTER

#: In steps: two notes that overlap for less than this do not sound together.
OVERLAP = 0.35
#: In semitones.
SIXTH = 8
#: Putting the source back in one place can break a promise in the next.
MOST_REPAIRS = 6


def on_the_grid(trial: Trial) -> Iterator[float]:
    """A new note starts where the source plays or on an open step, or if borrowed, within one."""
    passage, (start, stop) = trial.passage, trial.passage.span
    fractions = {0, *(step % 1 for step in passage.onsets)}
    for tone in (tone for tone in trial.new if tone.step not in passage.onsets):
        is_placed = tone.step % 1 in fractions or tone.parent
        if not (is_placed and passage.open[int(tone.step)] and start <= tone.step < stop):
            yield tone.step


def no_new_ties(trial: Trial) -> Iterator[float]:
    """In a score, any bar line may be a repeat sign."""
    passage = trial.passage
    if not passage.is_score:
        return
    for line in passage.steps.firsts[1:-1].tolist():
        tied = [tone.step for tone in trial.new if tone.step < line < tone.end - 0.2]
        if tied and not any(tone.step < line < tone.end for tone in passage.notes):
            yield from tied


def in_the_scale(trial: Trial) -> Iterator[float]:
    """Or on a known pad. A bass may leap an octave, or approach its next note by a semitone."""
    passage = trial.passage
    may_borrow = passage.role == "drums" or "own notes" in trial.departures
    for tone in trial.new:
        if passage.allowed[tone.pitch] or (tone.parent and may_borrow):
            continue
        if not (tone[:2] in passage.octaves or _is_approach(trial, tone)):
            yield tone.step


def _is_approach(trial: Trial, tone: Tone) -> bool:
    passage = trial.passage
    if passage.role != "bass" or passage.has_given_scale or passage.clip.clip.host_scale:
        return False
    after = dict(round_the_loop(passage.line_of(trial.tones))).get(tone, tone)
    is_in_range = passage.scale[0] <= tone.pitch <= passage.scale[-1]
    return is_in_range and abs(tone.pitch - after.pitch) == 1 and passage.is_passing(tone)


def in_the_chord(trial: Trial) -> Iterator[float]:
    """A new long or strong note is in the chord, and a chromatic one is not made long."""
    passage = trial.passage
    if passage.role == "drums" or passage.has_given_scale or "new harmony" in trial.departures:
        return
    if "own chords" in trial.departures and not trial.around.others:
        return
    # The source's own pitch class is not new, unless it is held for longer.
    lengths = {(tone.step, tone.pitch % 12): tone.length for tone in passage.notes}
    may_hold = "longer chords" in trial.departures
    for tone in trial.new:
        length = lengths.get((tone.step, tone.pitch % 12))
        is_own = length is not None and (may_hold or tone.length <= length + 0.01)
        if not (is_own or trial.harmony.admits(tone)):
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
    for tone in every:
        by_pitch.setdefault(tone.pitch, []).append(tone)
    for a in some:
        for pitch in by_pitch.keys() & muddy_with(a.pitch):
            if any(min(a.end, b.end) - max(a.step, b.step) > OVERLAP for b in by_pitch[pitch]):
                found[min(pitch, a.pitch), max(pitch, a.pitch)] = a.step
    return found


def no_wild_leaps(trial: Trial) -> Iterator[float]:
    """A line gets no seventh or wider leap, and a tune none of a sixth out and straight back.

    Those of the source and of a second clip may come again.
    """
    passage = trial.passage
    if passage.role in ("drums", "chords") or "new harmony" in trial.departures:
        return
    # Which of a borrowed texture's notes are its tune is not known.
    line = [t for t in passage.line_of(trial.tones) if passage.is_line or not t.parent]
    line = sorted(line + passage.around)
    leaps, spikes = _wild_leaps(passage, line), _spikes(passage, line)
    if not (leaps or spikes):
        return
    models = [sorted(passage.line + passage.around)]
    models += [passage.line_of(donor) for donor, _ in passage.donors if passage.is_line]
    widest = max((leap for own in models for leap, _ in _wild_leaps(passage, own)), default=0)
    faults = [tones for leap, tones in leaps if leap > widest]
    if not any(_spikes(passage, own) for own in models):
        faults += spikes
    for tones in faults:
        yield from (tone.step for tone in tones if tone in trial.new)
        yield from (t.step for t in trial.removed if tones[0].step < t.step < tones[-1].step)


def _wild_leaps(passage: Passage, line: Tones) -> list[tuple[int, Tones]]:
    """Each one's size and notes. A bass may leap over a rest of a beat."""
    return [
        (abs(b.pitch - a.pitch), [a, b])
        for a, b in pairwise(line)
        if is_wild(b.pitch - a.pitch) and (b.step - a.end < passage.beat or passage.role != "bass")
    ]


def _spikes(passage: Passage, line: Tones) -> list[Tones]:
    """Each three notes of a tune that go out by a sixth or more, and straight back."""
    if passage.role == "bass":
        return []
    return [
        [a, b, c]
        for a, b, c in zip(line, line[1:], line[2:], strict=False)
        if abs(b.pitch - a.pitch) >= SIXTH and abs(b.pitch - c.pitch) >= SIXTH
        if (b.pitch > a.pitch) == (b.pitch > c.pitch)
    ]


def anchors_stay(trial: Trial) -> Iterator[float]:
    """So do the hits that another part shares. A new kick has a bass note if the others have."""
    passage, is_drums = trial.passage, trial.passage.role == "drums"
    kicks = passage.clip.kit.pads("kick", spare=True) if is_drums else range(128)
    for tone in passage.anchors.intersection(trial.removed):
        if not _is_made_good(trial, tone):
            yield tone.step
    if passage.shared:
        yield from passage.shared.difference(t.step for t in trial.tones if t.pitch in kicks)
    if is_drums:
        new = (t for t in trial.new if t.pitch in kicks and t[:2] not in passage.places)
        yield from (tone.step for tone in new if not passage.may_kick(tone.step))


def _is_made_good(trial: Trial, anchor: Tone) -> bool:
    """A fill may replace one in the second half of a bar, and a direction may move one a little."""
    passage, bar = trial.passage, trial.passage.bar_at(anchor.step)
    if any(tone[:2] == anchor[:2] for tone in trial.tones):
        return True
    if passage.role == "drums" and 2 * (anchor.step - bar.start) >= bar.size:
        kit = passage.clip.kit
        return not (anchor.pitch in kit.steady and anchor.pitch in kit.pads("kick", spare=True))
    near = (tone for tone in trial.new if 2 * abs(tone.step - anchor.step) <= passage.beat)
    return passage.is_steered and any((tone.pitch - anchor.pitch) % 12 == 0 for tone in near)


def lock_holds(trial: Trial) -> Iterator[float]:
    """Only the chosen pads change, and a locked rhythm or order of pitches stays."""
    passage, changed = trial.passage, trial.new + trial.removed
    if passage.pads is not None:
        yield from (tone.step for tone in changed if tone.pitch not in passage.pads)
    if passage.lock == "rhythm":
        new = [(row.start, row.end) for row in trial.new_rows]
        old = [(row.start, row.end) for row in trial.removed_rows]
        if sorted(new) != sorted(old):
            # If only their numbers differ, any of them may be at fault.
            odd = {*new} ^ {*old} or {*new}
            yield from (t.step for t, time in zip(changed, new + old, strict=True) if time in odd)
    if passage.lock == "pitch":
        now = sorted([*trial.rows.values(), *trial.around.fixed_rows])
        before = sorted([*passage.rows.values(), *trial.around.fixed_rows])
        if [row.pitch for row in now] != [row.pitch for row in before]:
            yield from (tone.step for tone in changed)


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
    is_exempt = "own notes" in trial.departures or "longer chords" in trial.departures
    if trial.new and trial.passage.role != "drums" and not is_exempt:
        worst = clashing_beats(trial)
        yield from (tone.step for tone in trial.new if tone.step // trial.passage.beat in worst)


def part_writing_holds(trial: Trial) -> Iterator[float]:
    """In a score: no new parallel fifths or octaves, and no crossed voices."""
    passage, others = trial.passage, trial.around.others
    is_exempt = passage.role == "drums" or "new harmony" in trial.departures
    if is_exempt or not passage.settings[COUNTERPOINT]:
        return
    fixed, source = trial.around.fixed_rows, list(passage.rows.values())
    times = parallels([*trial.rows.values(), *fixed], [*source, *fixed], others)
    if passage.is_line and not passage.settings[REGISTER]:
        times |= crossings(trial.new_rows, source, others)
    if times:
        yield from (tone.step for tone, row in trial.rows.items() if row.start in times)
        removed = zip(trial.removed, trial.removed_rows, strict=True)
        yield from (tone.step for tone, row in removed if min(times) < row.start < max(times))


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


def enforced(around: Surroundings, tones: Tones, before: Tones) -> tuple[Trial, int] | None:
    """The draft with `before` put back in each beat that breaks a rule, and how many those are.

    None if it cannot be mended.
    """
    passage, mended = around.harmony.passage, set[float]()
    for _ in range(MOST_REPAIRS):
        trial = Trial(around, tones)
        beats = {step // passage.beat for rule in RULES for step in rule(trial)}
        if not beats:
            return (trial, len(mended)) if trial.tones else None
        # A note that was moved over a beat goes back whole.
        moves = {(t.step // passage.beat, t.origin) for t in {*tones} ^ {*before} if not t.parent}
        origins = {origin for beat, origin in moves if beat in beats}
        beats |= {b for b, origin in moves if origin in origins and {b - 1, b + 1} & beats}
        # If putting these back did not help, their neighbours go back too.
        if beats <= mended:
            beats |= {beat + side for beat in beats for side in (-1, 1)}
        mended |= beats
        tones = [t for t in tones if t.step // passage.beat not in mended]
        tones += [t for t in before if t.step // passage.beat in mended]
    return None
