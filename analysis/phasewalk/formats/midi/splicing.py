"""Cuts of one track of several files as one track, with each cut's controllers as it had them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import mido

from phasewalk.formats.midi.chasing import State, chase, follow
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.notes import (
    NEW_RELEASE,
    NEW_STRIKE,
    ORIGINAL,
    Played,
    Ranked,
    paired_notes,
)
from phasewalk.formats.midi.parser import Track
from phasewalk.formats.midi.switches import SUSTAIN_PEDAL
from phasewalk.music.splicing import Cut, Placed, Seam, Sound, seams_of, splice
from phasewalk.music.table import FAR

#: A message with its place in its source's track, which orders the messages of one tick.
Entry = tuple[int, Ranked]
SOSTENUTO = 66


class _Source:
    def __init__(self, track: Track, end: int, resolution: int, drums: Collection[int]) -> None:
        self.track = track
        last = max(end, track[-1][0] if track else 0)
        self.notes = paired_notes(track, last, Clock(resolution, ((0, 120),)))
        self.sounds = [
            Sound(p.start, p.stop, 128 * p.channel + p.note.pitch, p.channel in drums)
            for p in self.notes
        ]
        #: The tick and place of all but the notes.
        self.controls = [
            (tick, place)
            for place, (tick, message) in enumerate(track)
            if message.type not in ("note_on", "note_off")
        ]

    def between(self, start: int, stop: int) -> Iterator[tuple[int, int, mido.Message]]:
        first, last = (bisect_left(self.controls, (tick, 0)) for tick in (start, stop))
        return ((tick, place, self.track[place][1]) for tick, place in self.controls[first:last])

    def states(self, ticks: Collection[int]) -> dict[int, State]:
        """What is set once each of these ticks is over."""
        found, state, since = {}, State(), 0
        for tick in sorted(ticks):
            for _, _, message in self.between(since, tick + 1):
                follow(state, message)
            found[tick], since = dict(state), tick + 1
        return found


def spliced_track(
    tracks: Sequence[Track],
    ends: Sequence[int],
    cuts: Sequence[Cut],
    seam: Seam,
    resolution: int,
    drums: Collection[int] = (),
) -> list[Ranked]:
    """`tracks` and `ends` are by source. `drums` are the channels that play drums."""
    sources = [_Source(t, end, resolution, drums) for t, end in zip(tracks, ends, strict=True)]
    seams = seams_of(cuts)
    entries: list[list[Entry]] = [[] for _ in cuts]
    # A note that is early for its bar needs its own bend and program, so those come early too.
    leads = [0] * (len(cuts) + 1)
    for note in splice([source.sounds for source in sources], cuts, seam, beat=resolution):
        cut, at = cuts[note.cut], seams[note.cut]
        source = sources[cut.source]
        entries[note.cut] += _note_entries(
            note, source.notes[note.index], source.track, at - cut.start
        )
        leads[note.cut] = max(leads[note.cut], at - note.start)
    entered = defaultdict(set)
    for cut, lead in zip(cuts, leads, strict=False):
        entered[cut.source].add(cut.start - lead)
    states = {number: sources[number].states(ticks) for number, ticks in entered.items()}

    written: list[Ranked] = []
    state = State()
    for n, cut in enumerate(cuts):
        start, shift = cut.start - leads[n], seams[n] - cut.start
        stop = FAR if cut.closes and n == len(cuts) - 1 else cut.end - leads[n + 1]
        is_chased = n > 0 or not cut.opens
        if is_chased:
            # A SysEx message may be a reset, which would undo what other tracks have set.
            wanted = {
                key: messages
                for key, messages in states[cut.source][start].items()
                if n == 0 or key[0] != "sysex"
            }
            opening = [message for _, _, message in sources[cut.source].between(start, start + 1)]
            written += ((start + shift, ORIGINAL, m) for m in _entering(state, wanted, opening))
        for tick, place, message in sources[cut.source].between(start + is_chased, stop):
            follow(state, message)
            entries[n].append((place, (tick + shift, ORIGINAL, message)))
        written += (ranked for _, ranked in sorted(entries[n], key=lambda entry: entry[0]))
    if not cuts[-1].closes:
        written += ((seams[-1], ORIGINAL, message) for message in _leaving(state))
    return written


def _note_entries(note: Placed, played: Played, track: Track, shift: int) -> list[Entry]:
    strike = track[played.on][1]
    if played.off is None:
        release = mido.Message("note_off", channel=strike.channel, note=strike.note)
    else:
        release = track[played.off][1]
    is_moved = note.start != played.start + shift
    # A release that was moved must not cut the next note, nor come before its own strike.
    is_early = note.end > note.start and (played.off is None or note.end != played.stop + shift)
    return [
        (played.on, (note.start, NEW_STRIKE if is_moved else ORIGINAL, strike)),
        (played.off or played.on, (note.end, NEW_RELEASE if is_early else ORIGINAL, release)),
    ]


def _entering(state: State, wanted: State, opening: Sequence[mido.Message]) -> list[mido.Message]:
    """`opening` are the messages at the cut's first tick, which `wanted` takes account of."""
    # A change of pedal on the bar line leaves the same state, but ends the last bar's notes.
    kept = [m for m in opening if m.is_cc(SUSTAIN_PEDAL) or not follow(State(), m)]
    for message in kept:
        follow(state, message)
    return [*kept, *chase(state, wanted)]


def _leaving(state: State) -> Iterator[mido.Message]:
    """What lifts the pedals and centres the wheels, where a source is cut off."""
    left = {
        key: messages
        for key, messages in state.items()
        if not (key[0] == "level" and key[2] in ("pitchwheel", SUSTAIN_PEDAL, SOSTENUTO))
    }
    return chase(state, left)
