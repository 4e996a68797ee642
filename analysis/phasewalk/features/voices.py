"""Voices within a clip: the highest and lowest note of each event, and the top line."""

from itertools import pairwise

import numpy as np

from phasewalk.features.events import event_numbers, run_starts
from phasewalk.music.bars import Bars
from phasewalk.music.table import BEAT, Ints, Mask, Table, during, tick_notes

#: In a texture, a top note this many semitones below another nearby belongs to the accompaniment.
TUNE_REACH = 9
NEARBY = 2 * BEAT
#: A clip in which a smaller share of the notes than this overlap is one voice.
MOST_OVERLAPS = 0.1
#: A legato note may lap over the next of its voice by this much.
LAP = BEAT // 8
MOST_VOICES = 8
#: A line implies voices if they move by this many semitones at most on average, and it by this many
#: at least; and if a note's place in the bar tells its voice this often.
IMPLIED_STEP, COMPOUND_LEAP, REGULAR = 2.0, 3.5, 0.8
#: That is asked of each phrase of this many bars.
PHRASE_BARS = 4
#: Top notes are judged this many at a time, or memory would grow with the square of the notes.
BLOCK = 256


def skyline(notes: Table) -> Table:
    """The highest note of each event. `notes` must be in order."""
    return _outermost(notes, -notes["pitch"])


def bass_line(notes: Table) -> Table:
    """The lowest note of each event. `notes` must be in order."""
    return _outermost(notes, notes["pitch"])


def outer_voices(notes: Table) -> list[Table]:
    """The highest and the lowest, or the only one."""
    return [skyline(notes)] if is_one_voice(notes) else [skyline(notes), bass_line(notes)]


def is_one_voice(notes: Table) -> bool:
    held_over = np.maximum.accumulate(notes["end"])[:-1] - notes["start"][1:] > BEAT // 4
    together = np.diff(event_numbers(notes["start"])) == 0
    return bool(np.count_nonzero(held_over | together) <= MOST_OVERLAPS * len(notes))


def top_line(notes: Table) -> Table:
    """All of a single voice, or the tune of a texture: its skyline less what fills the rests."""
    tops = skyline(notes)
    if is_one_voice(notes):
        return tops
    hidden = [_hidden(notes, tops[n : n + BLOCK]) for n in range(0, len(tops), BLOCK)]
    return tops[~np.concatenate(hidden)]


def separated(notes: Table) -> list[Table]:
    """Voices that each play one note at a time. A note joins the free voice that is nearest."""
    if len(notes) == 0 or is_one_voice(notes):
        return [skyline(notes)] if len(notes) else []
    rows, voices = tick_notes(notes), list[list[int]]()
    for first, stop in pairwise([*run_starts(event_numbers(notes["start"])).tolist(), len(rows)]):
        onset, waiting = rows[first].start, list(range(first, stop))[-MOST_VOICES:]
        lasts = {
            v: rows[each[-1]] for v, each in enumerate(voices) if rows[each[-1]].end <= onset + LAP
        }
        # A voice that has been resting is less likely to go on than one that has just played.
        pairs = sorted(
            (abs(rows[n].pitch - last.pitch) + 4 * min((onset - last.end) / (BEAT / 4), 2), n, v)
            for n in waiting
            for v, last in lasts.items()
        )
        for _, n, voice in pairs:
            if n in waiting and voice in lasts:
                del lasts[voice]
                voices[voice].append(n)
                waiting.remove(n)
        voices += [[n] for n in waiting[: MOST_VOICES - len(voices)]]
    return [notes[voice] for voice in voices]


def implied_voices(line: Table, bars: Bars) -> list[Table]:
    """The two or three voices that a single line leaps between, from the highest. Or none.

    Each bar's pitches are split at their widest gaps. Only the phrases that do so are included.
    """
    bar = bars.index(line["start"])
    firsts, found = run_starts((bar - bar[0]) // PHRASE_BARS), list[list[Table]]()
    for count in (2, 3):
        split = (_implied(phrase, bars, count) for phrase in np.split(line, firsts[1:]))
        found = max(found, [voices for voices in split if voices], key=len)
    return [np.concatenate(voice) for voice in zip(*found, strict=True)]


def _implied(phrase: Table, bars: Bars, count: int) -> list[Table]:
    pitches, firsts = phrase["pitch"], run_starts(bars.index(phrase["start"]))
    if len(firsts) < PHRASE_BARS or np.abs(np.diff(pitches)).mean() < COMPOUND_LEAP:
        return []
    voice = np.concatenate([_registers(each, count) for each in np.split(pitches, firsts[1:])])
    places = np.unique(bars.phase(phrase["start"]), return_inverse=True)[1]
    table = np.bincount(places * count + voice, None, (places.max() + 1) * count)
    # One note at each place would always tell its own voice, so it is left out.
    told = (table.reshape(-1, count).max(axis=1) - 1).sum() / max(len(phrase) - places.max() - 1, 1)
    voices = [phrase[voice == n] for n in reversed(range(count))]
    steps = np.concatenate([np.abs(np.diff(each["pitch"])) for each in voices])
    is_split = told >= REGULAR and steps.mean() <= IMPLIED_STEP
    return voices if is_split and min(map(len, voices)) >= len(phrase) / 10 else []


def _registers(pitches: Ints, count: int) -> Ints:
    used = np.unique(pitches)
    widest = np.sort(np.argsort(-np.diff(used), kind="stable")[: count - 1])
    return used[widest].searchsorted(pitches)


def _outermost(notes: Table, ranks: Ints) -> Table:
    events = event_numbers(notes["start"])
    return notes[np.lexsort((ranks, events))[run_starts(events)]]


def _hidden(notes: Table, tops: Table) -> Mask:
    """Which of these top notes lie under a held note, or far below one nearby."""
    starts, pitches = tops["start"][:, None], tops["pitch"][:, None]
    notes = during(notes, int(starts.min()) - NEARBY, int(starts.max()) + NEARBY + 1)
    higher_by = notes["pitch"] - pitches
    covered = (higher_by > 0) & (notes["start"] < starts) & (notes["end"] > starts + BEAT // 6)
    near = np.abs(notes["start"] - starts) <= NEARBY
    # A voice that is alone may leap as it likes.
    overlaps = np.append(False, np.maximum.accumulate(notes["end"])[:-1] - notes["start"][1:] > LAP)
    out_of_reach = (higher_by > TUNE_REACH) & near & (near & overlaps).any(axis=1, keepdims=True)
    return np.asarray((covered | out_of_reach).any(axis=1))
