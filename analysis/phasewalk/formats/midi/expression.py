"""Writing the take of an instrument that gives each note a channel, and expression of its own."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.instruments import NEAR, NOTE_CONTROLLERS, Instrument, is_expression
from phasewalk.formats.midi.notes import (
    NEW_RELEASE,
    NEW_STRIKE,
    ORIGINAL,
    Played,
    Ranked,
    note_messages,
    ticks_of,
)
from phasewalk.formats.midi.parser import Timed, Track
from phasewalk.formats.midi.piece import Lane
from phasewalk.formats.midi.switches import BEND_AT_REST
from phasewalk.music.clip import Note
from phasewalk.music.take import Part, Take

BEND, PRESSURE = "pitchwheel", "aftertouch"
#: A channel's bend, pressure and controllers, the last by their numbers.
State = dict[str | int, int]
AT_REST: State = {BEND: 0, PRESSURE: 0} | dict(NOTE_CONTROLLERS.items())
#: In beats. A note that has moved further than this is another note.
FURTHEST_MOVE = 1


@dataclass
class _Voice:
    """A note with its expression."""

    note: Note
    channel: int
    start: int
    stop: int
    #: The channel as the note starts.
    state: State = field(default_factory=dict)
    #: From those that prepare the note to those that follow its release, in order.
    messages: list[Timed] = field(default_factory=list)
    #: The places of these in the source's track. None for a note that is written afresh.
    places: list[int] | None = None


@dataclass
class Edits:
    """Of one track."""

    #: The places of the messages to remove.
    stale: set[int] = field(default_factory=set)
    added: list[Ranked] = field(default_factory=list)
    #: For the spare channels that were taken up: copies of another's program and controllers.
    setup: list[Ranked] = field(default_factory=list)


def edit_instrument(
    edits: Edits,
    track: Track,
    lane: Lane,
    instrument: Instrument,
    part: Part,
    kept: Sequence[int | None],
    take: Take,
    clock: Clock,
) -> set[int]:
    """Add the part's new notes and move its expression. Gives the channels that it then plays on.

    `kept` has, for each of its notes, the index of the source's note that stays in its place.
    """
    sources = _voices(track, lane.notes, instrument, clock)
    lines: dict[int, list[_Voice]] = {channel: [] for channel in instrument.channels}
    for index in sorted(index for index in kept if index is not None):
        if sources[index].channel in lines:
            lines[sources[index].channel].append(sources[index])
    edits.stale.update(place for voice in sources for place in voice.places or ())
    lowest = {v.channel: v.note.pitch for v in sorted(sources, key=lambda v: -v.note.pitch)}
    spare = list(lane.spare)
    for voice in sorted(_fresh(sources, part, kept, take, clock), key=lambda v: v.start):
        if voice.channel == instrument.master:
            edits.added += note_messages(voice.note, voice.channel, clock)
            continue
        channel = _free_channel(voice, lines, lowest if instrument.has_strings else None)
        if channel is None and spare:
            channel = spare.pop(0)
            lines[channel] = []
            edits.setup += _setup(track, instrument.channels[0], channel)
        if channel is None:
            # It shares the channel that is bent least, and leaves the expression to the other note.
            channel = min(lines, key=lambda c: max(map(_bend_of, _sounding(voice, lines[c]))))
            edits.added += note_messages(voice.note, channel, clock)
        else:
            voice.channel = channel
            insort(lines[channel], voice, key=lambda v: v.start)
    for channel, line in lines.items():
        _write(edits, channel, line, clock.tick(part.clip.end), clock)
    return set(lines)


def _voices(
    track: Track, notes: Sequence[Played], instrument: Instrument, clock: Clock
) -> list[_Voice]:
    """The source's notes. A message between two is the first's, unless it prepares the second."""
    voices = [_Voice(p.note, p.channel, p.start, p.stop, places=[]) for p in notes]
    expression = defaultdict(list)
    for place, (_, message) in enumerate(track):
        if is_expression(message):
            expression[message.channel].append(place)
    for channel in instrument.channels:
        own = [(p, v) for p, v in zip(notes, voices, strict=True) if p.channel == channel]
        places, at, state = expression[channel], 0, State()
        for n, (played, voice) in enumerate(own):
            following = own[n + 1][0] if n + 1 < len(own) else None
            voice.state, voice.places = dict(state), []
            while at < len(places):
                tick, message = track[places[at]]
                if following and _prepares(following, played, places[at], tick, clock):
                    break
                state |= _state_in(message)
                if tick <= voice.start:
                    voice.state = dict(state)
                voice.messages.append((tick, message))
                voice.places.append(places[at])
                at += 1
    return voices


def _prepares(played: Played, before: Played, place: int, tick: int, clock: Clock) -> bool:
    is_between = before.off is not None and place > before.off
    return tick >= played.start or (is_between and clock.beats(tick, played.start) <= NEAR)


def _fresh(
    sources: Sequence[_Voice], part: Part, kept: Sequence[int | None], take: Take, clock: Clock
) -> Iterator[_Voice]:
    """The notes to write afresh, each with the expression of the note that it came from.

    Of the notes that came from one note, only the nearest has its bends and its channel.
    """
    starts, period = [voice.note.start - take.skipped for voice in sources], take.period
    models, heirs = [], dict[tuple[int, int], tuple[bool, float, int, int]]()
    for n, (note, origin) in enumerate(zip(part.clip.notes, part.origins, strict=True)):
        if origin.parent or origin.index is None:
            place = bisect_left(starts, note.start % period if period else note.start)
            models.append(sources[min(place, len(sources) - 1)])
            continue
        models.append(model := sources[origin.index])
        lap = round((note.start - starts[origin.index]) / period) if period else 0
        moved = abs(note.start - lap * period - starts[origin.index])
        if moved <= FURTHEST_MOVE:
            claim = origin.changed, moved, abs(note.pitch - model.note.pitch), n
            heirs[origin.index, lap] = min(claim, heirs.get((origin.index, lap), claim))
    chosen = {claim[-1] for claim in heirs.values()}
    for n, (note, model) in enumerate(zip(part.clip.notes, models, strict=True)):
        if kept[n] is None:
            yield _modelled(note, model, n in chosen, clock)


def _modelled(note: Note, model: _Voice, is_heir: bool, clock: Clock) -> _Voice:
    start, stop = ticks_of(note, clock)
    voice = _Voice(note, model.channel if is_heir else -1, start, stop, {BEND: 0} | model.state)
    is_same = is_heir and note.pitch == model.note.pitch
    # A slide into the old pitch, or its tuning, would put another pitch out of tune.
    has_bends = is_same or (is_heir and abs(voice.state[BEND]) <= BEND_AT_REST)
    if not is_same:
        voice.state[BEND] = 0
    # A shorter note goes through its expression sooner.
    pace = min(1, (stop - start) / max(model.stop - model.start, 1))
    for tick, message in model.messages:
        if tick > model.start and (has_bends or message.type != BEND):
            since = max(1, round((tick - model.start) * pace))
            at = start + since if tick < model.stop else stop + tick - model.stop
            is_keyed = message.type == "polytouch"
            voice.messages.append((at, message.copy(note=note.pitch) if is_keyed else message))
    return voice


def _sounding(voice: _Voice, line: Sequence[_Voice]) -> list[_Voice]:
    """The notes of a channel that sound with this one."""
    after = bisect_left(line, voice.stop, key=lambda v: v.start)
    # A channel's notes seldom overlap, so only the last few can reach this one.
    near = line[max(after - 4, 0) : after]
    return [other for other in near if max(other.stop, other.start + 1) > voice.start]


def _free_channel(
    voice: _Voice, lines: dict[int, list[_Voice]], lowest: dict[int, int] | None
) -> int | None:
    """Its own, or else the nearest string below it or the channel that has been silent longest."""

    def order(channel: int) -> tuple[bool, bool, int]:
        if lowest:
            fret = voice.note.pitch - lowest.get(channel, 128)
            return channel != voice.channel, fret < 0, abs(fret)
        before = bisect_left(lines[channel], voice.start, key=lambda v: v.start)
        return channel != voice.channel, False, lines[channel][before - 1].stop if before else -1

    free = (channel for channel, line in lines.items() if not _sounding(voice, line))
    return min(free, key=order, default=None)


def _bend_of(voice: _Voice) -> int:
    bends = [m.pitch for _, m in voice.messages if m.type == BEND]
    return max(map(abs, [voice.state.get(BEND, 0), *bends]))


def _setup(track: Track, model: int, channel: int) -> Iterator[Ranked]:
    for tick, m in track:
        if m.type in ("control_change", "program_change") and m.channel == model:
            yield from [] if is_expression(m) else [(tick, ORIGINAL, m.copy(channel=channel))]


def _write(edits: Edits, channel: int, line: Sequence[_Voice], end: int, clock: Clock) -> None:
    """Each note finds the channel as it needs it, and no message of one reaches into another."""
    state = State()
    for n, voice in enumerate(line):
        before, after = line[n - 1] if n else None, line[n + 1] if n + 1 < len(line) else None
        since = before.stop if before and before.places is None else 0
        until = after.start if after else max(end, voice.stop) + 1
        within = [k for k, (tick, _) in enumerate(voice.messages) if since <= tick < until]
        messages = [voice.messages[k] for k in within]
        for _, message in (timed for timed in messages if timed[0] <= voice.start):
            state |= _state_in(message)
        is_fresh = voice.places is None
        for key, value in (AT_REST | voice.state).items():
            if value != state.get(key, AT_REST[key]) or (is_fresh and key in voice.state):
                rank = NEW_STRIKE if is_fresh else NEW_RELEASE
                edits.added.append((voice.start, rank, _message(channel, key, value)))
                state[key] = value
        if voice.places is None:
            strike, release = note_messages(voice.note, channel, clock)
            edits.added += [strike, release]
            edits.added += [(tick, NEW_STRIKE, m.copy(channel=channel)) for tick, m in messages]
        else:
            edits.stale -= {voice.places[k] for k in within}
        for _, message in messages:
            state |= _state_in(message)
    # Played as a loop, the channel's first note must not start under the bend of its last.
    if state.get(BEND) and not any(
        t <= line[0].start and m.type == BEND for t, m in line[0].messages
    ):
        edits.added.append((max(end, line[-1].stop), NEW_STRIKE, _message(channel, BEND, 0)))


def _state_in(message: mido.Message) -> State:
    if message.type == BEND:
        return {BEND: message.pitch}
    if message.type == PRESSURE:
        return {PRESSURE: message.value}
    return {message.control: message.value} if message.is_cc() else {}


def _message(channel: int, key: str | int, value: int) -> mido.Message:
    if isinstance(key, int):
        return mido.Message("control_change", channel=channel, control=key, value=value)
    return mido.Message(key, channel=channel, **{"pitch" if key == BEND else "value": value})
