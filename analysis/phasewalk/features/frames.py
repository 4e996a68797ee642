"""What the numeral network hears: each half of a beat, or each third of a dotted one."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasewalk.features.evidence import NO_BASS, by_step, eventful, least_of, one_hot, total_of
from phasewalk.features.harmony import classes_between
from phasewalk.features.rows import around, shares_of
from phasewalk.music.bars import Bars
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table

#: A note counts for this many frames at most, which bounds the memory.
LONGEST = 64
#: A note that is played this close to a frame's edge is on it.
SLACK = BEAT // 12
#: Frames either side: in which the real bass is looked for, and that make up a passage.
NEAR, PASSAGE = 4, 48


@dataclass(frozen=True)
class Frames:
    #: The tick at which each frame starts, and then the end of the last.
    edges: Ints
    #: For each frame: whether a note starts in it, a beat does, and a bar does.
    is_struck: Mask
    is_on_beat: Mask
    is_downbeat: Mask
    #: Whether a note starts in it, or sounds for more than a moment.
    is_heard: Mask
    #: The lowest pitch, or `NO_BASS`.
    basses: Ints
    #: Ticks for which each pitch class sounds. Shape (frames, 12).
    sounding: Floats
    #: Shape (frames, views, 12).
    views: Floats
    #: What has no pitch: the metre and the texture. Shape (frames, signs).
    signs: Floats


def frames_of(notes: Table, bars: Bars, home: Key) -> Frames:
    """`notes` are the pitched notes, in order, and `home` is the key finder's key for them."""
    edges, beat = _edges(notes, bars)
    starts, lengths, count = edges[:-1], np.diff(edges)[:, None], len(beat)
    bar, sounding = bars.index(starts), classes_between(notes, edges)
    note, frame, is_onset = _notes_in_frames(notes, edges)
    pitch, is_first = notes["pitch"][note], notes["start"][note] <= starts[frame] + SLACK

    def most(values: Floats | Ints | Mask) -> Floats:
        """The greatest of these values for each frame's pitch classes."""
        found = np.zeros(12 * count)
        np.maximum.at(found, 12 * frame + pitch % 12, 1.0 * values)
        return found.reshape(count, 12)

    basses = NO_BASS - most(NO_BASS - pitch).max(axis=1).astype(np.int64)
    first_basses = NO_BASS - most((NO_BASS - pitch) * is_first).max(axis=1).astype(np.int64)
    tops = most(pitch).max(axis=1).astype(np.int64)
    floor = sliding_window_view(np.pad(basses, NEAR, "edge"), 2 * NEAR + 1).min(axis=1)
    from_step, to_step = by_step(notes)
    held = np.log2(1 + 2 * (notes["end"] - notes["start"])[note] / BEAT).clip(max=4) / 2
    at_home = np.eye(len(KEYS))[KEYS.index(home.plain)].reshape(2, 12)
    views = [
        (sounding / lengths).clip(max=1),
        *(most(each) for each in (is_onset & is_first, ~is_first, ~is_onset, held * is_onset)),
        *(most(each[note]) for each in (from_step & to_step, ~to_step, ~from_step)),
        most(((84 - pitch) / 36).clip(0, 1.5)),
        most(np.exp((floor[frame] - pitch) / 5)),
        *map(one_hot, (basses, first_basses, least_of(beat, basses), least_of(bar, basses))),
        one_hot(np.where(tops, tops, NO_BASS)),
        2 * np.sqrt(shares_of(total_of(bar, sounding))),
        2 * around(shares_of(sounding), -PASSAGE, PASSAGE),
        *(np.broadcast_to(each, (count, 12)) for each in at_home),
    ]
    onsets = np.bincount(frame[is_onset], minlength=count)
    signs = [
        *_metre(starts, bars, beat),
        *(np.log1p(each) / 2 for each in (onsets, np.bincount(frame, minlength=count))),
        basses == NO_BASS,
        np.where(tops, (tops - basses) / 36, 0),
        np.where(tops, (tops - 72) / 24, 0),
        np.exp(((starts - notes["start"].max()) / (2 * BEAT)).clip(max=0)),
    ]
    stacked: list[Floats] = [np.stack(each, axis=1, dtype="f4") for each in (views, signs)]
    is_heard = (onsets > 0) | (sounding.max(axis=1) > SLACK)
    is_on_beat, is_downbeat = (np.diff(each, prepend=-1) != 0 for each in (beat, bar))
    return Frames(edges, onsets > 0, is_on_beat, is_downbeat, is_heard, basses, sounding, *stacked)


def _edges(notes: Table, bars: Bars) -> tuple[Ints, Ints]:
    """The frames' edges, and the index of each frame's beat."""
    beats = np.append(eventful(notes, bars), bars.lines[-1])
    pulses = bars.pulses[bars.index(beats[:-1])]
    size = pulses // np.where(pulses % 9 == 0, 3, 2)
    counts = -(-np.minimum(np.diff(beats), pulses) // size)
    beat, within = _spread(counts)
    return np.append(beats[beat] + within * size[beat], beats[-1]), beat


def _notes_in_frames(notes: Table, edges: Ints) -> tuple[Ints, Ints, Mask]:
    """Each note with each frame that it sounds in, and whether it is struck there."""
    first = (edges.searchsorted(notes["start"] + SLACK // 2, "right") - 1).clip(0, len(edges) - 2)
    note, within = _spread((edges[:-1].searchsorted(notes["end"] - SLACK) - first).clip(1, LONGEST))
    return note, first[note] + within, within == 0


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count, and which of those times each is."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def _metre(starts: Ints, bars: Bars, beat: Ints) -> list[Floats | Mask]:
    bar, phase = bars.index(starts), bars.phase(starts)
    lengths, pulses = np.diff(bars.lines)[bar], bars.pulses[bar]
    return [
        phase == 0,
        np.isin(starts, bars.halves()),
        np.diff(beat, prepend=-1) != 0,
        phase % (2 * pulses) == 0,
        phase / lengths,
        pulses % 9 == 0,
        lengths % (3 * pulses) == 0,
        np.log2(lengths / (3 * BEAT)).clip(-2, 2),
    ]
