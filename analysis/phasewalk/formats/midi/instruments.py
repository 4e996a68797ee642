"""Which channels of a track are one instrument, as in MPE or on a guitar with one to a string."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.formats.midi.notes import Played
from phasewalk.formats.midi.parser import Timed, Track, strikes

#: Starts a text event that lists an instrument's channels, since a take may play them otherwise.
CHANNELS_MARK = "phasewalk-channels "
#: The controllers that a note can have to itself, with their values at rest.
NOTE_CONTROLLERS = {1: 0, 2: 0, 11: 127, 74: 64}
TIMBRE = 74
#: In beats. Notes that start this close are one chord, and an overlap this short is legato.
NEAR = 1 / 8
#: The share of notes or chords for which a trait must hold.
NEARLY_ALL = 0.85
#: A line that changes channel less often than this is parts that answer each other.
OFTEN = 0.2
GUITAR_PROGRAMS, GUITAR_NAME = range(24, 38), re.compile("gu?itar|gtr", re.I)
#: Guitar, dropped D, seven strings and five-string bass.
TUNINGS = (
    (40, 45, 50, 55, 59, 64),
    (38, 45, 50, 55, 59, 64),
    (35, 40, 45, 50, 55, 59, 64),
    (23, 28, 33, 38, 43),
)
HAND_SPAN, FRETS = 4, 24


class Instrument(NamedTuple):
    """One that gives each sounding note a channel to itself."""

    channels: tuple[int, ...]
    #: The channel whose wheel and pedal act on all of them.
    master: int | None = None
    #: An MPE zone's channels, if the file declares one.
    zone: tuple[int, ...] = ()
    #: Each channel is a string, with a range of its own.
    has_strings: bool = False


def is_expression(message: mido.Message) -> bool:
    return message.type in ("pitchwheel", "aftertouch", "polytouch") or (
        message.type == "control_change" and message.control in NOTE_CONTROLLERS
    )


def mark_of(instrument: Instrument, channels: Iterable[int]) -> mido.MetaMessage:
    words = [str(c + 1) for c in sorted(channels)] + ["strings"] * instrument.has_strings
    return mido.MetaMessage("text", text=CHANNELS_MARK + " ".join(words))


def marked_channels(message: mido.Message) -> set[int]:
    is_mark = message.type == "text" and message.text.startswith(CHANNELS_MARK)
    return {c for c in range(16) if str(c + 1) in message.text.split()} if is_mark else set()


def instruments_in(
    track: Track, setup: Sequence[Timed], notes: Sequence[Played], drums: set[int], clock: Clock
) -> list[Instrument]:
    """`setup` has the messages that act on the track, and `drums` are its drum channels."""
    left: dict[int, list[Played]] = defaultdict(list)
    for played in notes:
        left[played.channel].append(played)
    if len(left) < 2 and not _zones(track):
        return []
    found, sounding = [], set(left)

    def add(channels: Iterable[int], has_strings: bool) -> None:
        own = tuple(sorted(channels))
        master = 0 if own[0] == 1 else 15 if own[-1] == 14 else None
        found.append(Instrument(own, None if master in sounding else master, (), has_strings))
        for channel in own:
            del left[channel]

    for master, zone in _zones(setup).items():
        if members := tuple(channel for channel in zone if left.pop(channel, None)):
            left.pop(master, None)
            found.append(Instrument(members, master, zone))
    for _, message in track:
        if marked := marked_channels(message) & left.keys():
            add(marked, message.text.endswith("strings"))

    programs: dict[int, set[int]] = defaultdict(set)
    for _, message in setup:
        if message.type == "program_change":
            programs[message.channel].add(message.program)
    alike: dict[frozenset[int], set[int]] = defaultdict(set)
    for channel, own in left.items():
        # Channel 10 alone may be a drum channel by chance.
        if _is_one_line(own) and channel not in drums - {DRUM_CHANNEL}:
            alike[frozenset(programs[channel])].add(channel)
    prepared = _prepared_channels(track, left, clock)
    is_named = any(m.type == "track_name" and GUITAR_NAME.search(m.name) for _, m in track)
    for sound, channels in alike.items():
        is_guitar = sound.issubset(GUITAR_PROGRAMS) if sound else is_named
        for group in _groups(channels, prepared, drums):
            own = [played for played in notes if played.channel in group]
            has_strings = not group & drums and _has_strings(own, is_guitar)
            is_mpe = len(group) > 2 and group <= prepared
            if has_strings or is_mpe or _takes_turns(own) or _is_one_passing_line(own):
                add(group, has_strings)
                break
    return found


def split_zones(tracks: dict[int, Track]) -> list[tuple[int, ...]]:
    """Of one port's tracks, those that share out the channels of an MPE zone, one to a track."""
    channels = {n: {m.channel for _, m in track if strikes(m)} for n, track in tracks.items()}
    declared = (timed for n, track in tracks.items() if len(channels[n]) < 2 for timed in track)
    found, single = [], {n: min(own) for n, own in channels.items() if len(own) == 1}
    for zone in _zones(declared).values():
        group = tuple(n for n, channel in single.items() if channel in zone)
        programs = {m.program for n in group for _, m in tracks[n] if m.type == "program_change"}
        if len({single.pop(n) for n in group}) == len(group) > 1 and len(programs) < 2:
            found.append(group)
    return found


def _zones(setup: Iterable[Timed]) -> dict[int, tuple[int, ...]]:
    """The member channels of each master, from MPE configuration messages: RPN 6."""
    chosen: dict[int, dict[int, int]] = {0: {}, 15: {}}
    zones = {}
    for _, m in setup:
        if m.type != "control_change" or m.channel not in chosen:
            continue
        if m.control in (100, 101):
            chosen[m.channel][m.control] = m.value
        elif m.control in (98, 99):
            chosen[m.channel].clear()
        elif m.control == 6 and m.value and chosen[m.channel] == {101: 0, 100: 6}:
            zones[m.channel] = tuple(c for c in range(16) if 0 < abs(c - m.channel) <= m.value)
    return zones


def _groups(channels: set[int], prepared: set[int], drums: set[int]) -> Iterator[set[int]]:
    """The sets of channels that may be one instrument, the largest first."""
    for group in (channels, channels & prepared):
        if group & drums and len(group) > 3 and group & {DRUM_CHANNEL - 1, DRUM_CHANNEL + 1}:
            yield group
        if len(group - drums) > 1:
            yield group - drums


def _prepared_channels(track: Track, notes: dict[int, list[Played]], clock: Clock) -> set[int]:
    """Those that set a bend, pressure or timbre as each note starts, as MPE controllers do."""
    latest: dict[int, int] = {}
    counts = Counter[int]()
    starts = [played for own in notes.values() for played in own]
    sets = [
        (tick, False, m.channel)
        for tick, m in track
        if m.type in ("pitchwheel", "aftertouch") or m.is_cc(TIMBRE)
    ]
    for tick, is_note, channel in sorted(sets + [(p.start, True, p.channel) for p in starts]):
        if not is_note:
            latest[channel] = tick
        elif channel in latest:
            counts[channel] += clock.beats(latest.pop(channel), tick) <= NEAR
    return {channel for channel, own in notes.items() if counts[channel] >= NEARLY_ALL * len(own)}


def _is_one_line(notes: Sequence[Played]) -> bool:
    apart = [
        a.start < b.start and a.note.end - b.note.start <= NEAR for a, b in pairwise(notes)
    ] or [True]
    return fmean(apart) >= NEARLY_ALL


def _is_one_passing_line(notes: Sequence[Played]) -> bool:
    """One line, which moves among channels whose ranges meet."""
    moves = fmean(a.channel != b.channel for a, b in pairwise(notes))
    gaps = (above[0] - below[1] for below, above in pairwise(sorted(_ranges(notes).values())))
    in_turn = len(_chords(notes)) >= NEARLY_ALL * len(notes) and _is_one_line(notes)
    return moves >= OFTEN and in_turn and max(gaps) <= 7


def _takes_turns(notes: Sequence[Played]) -> bool:
    """Each note goes to the channel that has waited longest, or to the next one round."""
    channels = sorted({played.channel for played in notes})
    if len(channels) < 3:
        return False
    chords = [{played.channel for played in chord} for chord in _chords(notes)]
    counts = Counter(played.channel for played in notes).values()
    # Only if there are too few channels do two chords in a row share any.
    fresh = [len(a | b) == min(len(a) + len(b), len(channels)) for a, b in pairwise(chords)]
    fills_all = fmean(len(chord) == len(channels) for chord in chords)
    return (
        fills_all < 1 - NEARLY_ALL
        and fmean(fresh) >= NEARLY_ALL
        and max(counts) <= 1.25 * min(counts) + 1
    )


def _has_strings(notes: Sequence[Played], is_guitar: bool) -> bool:
    """The channels rise or fall in pitch, and a guitar is named or a hand could play them."""
    ranges = _ranges(notes)
    strings = sorted(ranges)
    if ranges[strings[0]] > ranges[strings[-1]]:
        strings.reverse()
    if not 3 < len(strings) <= 8 or abs(strings[0] - strings[-1]) > 7:
        return False
    if is_guitar:
        return ranges[strings[-1]][0] - ranges[strings[0]][0] >= 2 * len(strings)
    chords = [chord for chord in _chords(notes) if len(chord) > 1]
    # Four parts in close harmony fit a hand too.
    for tuning in TUNINGS if len(strings) > 4 else ():
        for pitches in combinations(tuning, len(strings)):
            opens = dict(zip(strings, pitches, strict=True))
            if all(opens[c] <= ranges[c][0] <= ranges[c][1] <= opens[c] + FRETS for c in strings):
                shapes = [{p.note.pitch - opens[p.channel] for p in c} - {0} for c in chords]
                fits = [max(s, default=0) - min(s, default=0) <= HAND_SPAN for s in shapes]
                if fmean(fits or [True]) >= NEARLY_ALL:
                    return True
    return False


def _ranges(notes: Iterable[Played]) -> dict[int, tuple[int, int]]:
    pitches = defaultdict(list)
    for played in notes:
        pitches[played.channel].append(played.note.pitch)
    return {channel: (min(own), max(own)) for channel, own in pitches.items()}


def _chords(notes: Iterable[Played]) -> list[list[Played]]:
    chords: list[list[Played]] = []
    for played in notes:
        if not chords or played.note.start - chords[-1][0].note.start >= NEAR:
            chords.append([])
        chords[-1].append(played)
    return chords
