"""Jobs as requests and results as replies, and back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import ROLES, Role
from phasewalk.music.clip import Clip, Metre, Note, Span
from phasewalk.music.looping import loop_lengths, repeated_sources, resized
from phasewalk.music.pads import Kind, kind_named
from phasewalk.music.table import BEAT, NO_ORIGIN, from_rows, rounded, ticks, whole
from phasewalk.music.take import Take, realise
from phasewalk.osc.codec import Packet, Row, text_of, text_rows
from phasewalk.osc.protocol import (
    FIRST_PARTNER,
    HEARD,
    MOST_BEATS,
    MOST_NOTES,
    VARIED,
    VERSION,
)
from phasewalk.parameters import BARS, assignments
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import decode_recipe

#: A take may have more notes than its source.
MOST_NOTES_IN_A_TAKE = 2 * MOST_NOTES


def check_size(clips: Sequence[Clip], most_notes: int = MOST_NOTES) -> None:
    fix = "Split the clip, or run `phasewalk vary` on its file."
    if sum(len(clip.notes) for clip in clips) > most_notes:
        raise PhasewalkError(f"The daemon takes up to {MOST_NOTES:,} notes. {fix}")
    if any(max(-clip.start, clip.end, clip.length) > MOST_BEATS for clip in clips):
        raise PhasewalkError(f"The daemon takes up to {MOST_BEATS:,} beats. {fix}")


def check_size_of_takes(job: Job) -> None:
    """Refuse a length that no reply could carry, before any take is made."""
    bars = BARS.parse(job.values.get(BARS.name, BARS.default))
    if not (bars and job.clips):
        return
    notes = 0.0
    fix = "Ask for fewer bars, or run `phasewalk vary` on a file."
    for clip, period in zip(job.clips, loop_lengths(job.clips), strict=True):
        longer, _ = resized(replace(clip, notes=()), bars, period)
        if max(longer.end, longer.length) > MOST_BEATS:
            raise PhasewalkError(f"The takes would run past {MOST_BEATS:,} beats. {fix}")
        played = sum(clip.start <= note.start < clip.end for note in clip.notes)
        notes += played * longer.length / period
    if notes > MOST_NOTES_IN_A_TAKE:
        raise PhasewalkError(f"The takes would have over {MOST_NOTES_IN_A_TAKE:,} notes. {fix}")


def request_of(job: Job, keep: bool = True) -> Iterator[Packet]:
    check_size(job.clips)
    check_size(job.partner_clips)
    yield Packet("vary", {"version": VERSION, "keep": int(keep)})
    yield _text("title", job.title)
    lines = [f"{name}={value}" for name, value in job.values.items() if value is not None]
    yield _text("settings", "\n".join(lines))
    for index, clip in enumerate(job.clips):
        yield from _clip_packets(clip, VARIED if index in job.varied else HEARD)
    for clip in job.band:
        yield from (*_clip_packets(clip, HEARD), Packet("band", {}))
    for use, piece in enumerate(job.partners, FIRST_PARTNER):
        for clip in piece:
            yield from _clip_packets(clip, use)


def job_from(request: Sequence[Packet]) -> Job:
    if request[0].name != "vary":
        raise PhasewalkError("The request does not open with /phasewalk/vary. Send that as part 0.")
    if request[0]["version"] != VERSION:
        raise PhasewalkError(
            "The device and the daemon are from different versions. "
            "Run `phasewalk install`, then restart the daemon."
        )
    uses, band = list[tuple[int, Clip]](), list[Clip]()
    for head, rest in _groups(request, "clip"):
        rows = _rows(rest)
        if head["use"] == HEARD and "band" in rows:
            band.append(_clip_from(head, rows))
        else:
            uses.append((head["use"], _clip_from(head, rows)))
    own = [(use, clip) for use, clip in uses if use < FIRST_PARTNER]
    partners: dict[int, list[Clip]] = defaultdict(list)
    for use, clip in uses:
        if use >= FIRST_PARTNER:
            partners[use].append(clip)
    if [use for use, _ in uses if use >= FIRST_PARTNER] != [
        u for u in partners for _ in partners[u]
    ]:
        raise PhasewalkError("Clips of one partner are apart. Send them one after another.")
    rows = _rows(request)
    lines = text_of(rows["settings"]).splitlines()
    job = Job(
        tuple(clip for _, clip in own),
        tuple(index for index, (use, _) in enumerate(own) if use == VARIED),
        tuple(map(tuple, partners.values())),
        assignments(line for line in lines if line.strip()),
        text_of(rows["title"]),
        tuple(band),
    )
    check_size(job.band)
    check_size(job.clips)
    check_size(job.partner_clips)
    return job


def reply_of(result: Result) -> Iterator[Packet]:
    for take in result.takes:
        check_size([part.clip for part in take.parts], MOST_NOTES_IN_A_TAKE)
    yield Packet("result", {"seed": result.takes[0].seed})
    yield _text("key", result.key)
    yield _text("remarks", "\n".join(result.remarks))
    for take in result.takes:
        yield Packet("take", {"change": whole(take.change * 1000), "period": ticks(take.period)})
        yield _text("method", take.method)
        yield _text("recipe", take.recipe)
        for part, role in zip(take.parts, result.roles, strict=True):
            yield Packet("part", {"role": ROLES.index(role), "end": ticks(part.clip.end)})
            rows = [
                (
                    *_note_row(note),
                    o.parent,
                    NO_ORIGIN if o.index is None else o.index,
                    int(o.changed),
                )
                for note, o in zip(part.clip.notes, part.origins, strict=True)
            ]
            yield Packet("played", {}, rows)


def offer_of(job: Job, result: Result, number: int, index: int, request: int) -> Iterator[Packet]:
    """A reply that holds one part of one take, for a device that did not ask."""
    take = result.takes[number - 1]
    clip, metre = job.clips[index], job.clips[index].metres[0]
    single = replace(take, parts=(take.parts[index],))
    opening, *rest = reply_of(Result((single,), (result.roles[index],), (), result.key))
    source = {"request": request, "number": number, "start": ticks(clip.start)}
    signature = {"numerator": metre.numerator, "denominator": metre.denominator}
    yield from (opening, Packet("source", source | signature), _text("label", clip.name), *rest)


def result_from(reply: Sequence[Packet], job: Job) -> Result:
    """The takes, with all that they left alone copied from the job's own exact notes."""
    try:
        return _result_from(reply, job)
    except (LookupError, ValueError):
        # A part is missing, out of its place, or names a note that was not sent.
        raise PhasewalkError("The daemon's answer is damaged. Run `phasewalk doctor`.") from None


def _result_from(reply: Sequence[Packet], job: Job) -> Result:
    takes = []
    roles: list[Role] = []
    for head, rest in _groups(reply, "take"):
        parts, roles, rows = [], [], _rows(rest)
        recipe = decode_recipe(text_of(rows["recipe"]))
        sources = repeated_sources(job.clips, head["period"] / BEAT, recipe.skipped)
        for (clip, period), (opening, notes) in zip(sources, _groups(rest, "part"), strict=True):
            played = _rows(notes)["played"]
            table = from_rows(
                (start, pitch, start + duration, velocity, parent, origin)
                for pitch, start, duration, velocity, *_, parent, origin, _ in played
            )
            changed = [bool(row[-1]) for row in played]
            end, partners = opening["end"], job.partner_clips
            parts.append(realise(table, changed, clip, partners, end, period, recipe.sections))
            roles.append(ROLES[opening["role"]])
        takes.append(
            Take(
                tuple(parts),
                text_of(rows["method"]),
                reply[0]["seed"],
                head["change"] / 1000,
                text_of(rows["recipe"]),
                head["period"] / BEAT,
                recipe.idea,
                recipe.sections,
                recipe.skipped,
            )
        )
    rows = _rows(reply)
    remarks = tuple(text_of(rows["remarks"]).splitlines())
    return Result(tuple(takes), tuple(roles), remarks, text_of(rows["key"]))


def _text(name: str, text: str) -> Packet:
    return Packet(name, {}, text_rows(text))


def _groups(packets: Sequence[Packet], name: str) -> list[tuple[Packet, Sequence[Packet]]]:
    """Each packet of this name, with those that follow it up to the next."""
    places = [place for place, packet in enumerate(packets) if packet.name == name]
    return [(packets[a], packets[a + 1 : b]) for a, b in pairwise([*places, len(packets)])]


def _rows(packets: Iterable[Packet]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for packet in packets:
        rows[packet.name] += packet.rows
    return rows


def _note_row(note: Note) -> Row:
    start, pitch, end, velocity = rounded(note)
    chance, deviation = whole(note.probability * 1000), whole(note.velocity_deviation)
    release = whole(note.release_velocity)
    return pitch, start, end - start, velocity, int(note.mute), chance, deviation, release


def _clip_packets(clip: Clip, use: int) -> Iterator[Packet]:
    scale = sum(1 << pitch_class for pitch_class in set(clip.host_scale))
    region = {"start": ticks(clip.start), "end": ticks(clip.end)}
    yield Packet(
        "clip",
        {
            "use": use,
            **region,
            "percussion": int(clip.percussion),
            "loops": int(clip.loops),
            "scale": scale,
        },
    )
    yield _text("name", clip.name)
    yield _text("track", clip.track)
    yield Packet("metres", {}, [(m.numerator, m.denominator, ticks(m.start)) for m in clip.metres])
    yield Packet("tempos", {}, [(ticks(start), whole(60e6 / bpm)) for start, bpm in clip.tempos])
    yield Packet("pedal", {}, [(ticks(start), ticks(end)) for start, end in clip.pedal])
    yield Packet("bends", {}, [(ticks(start), ticks(end)) for start, end in clip.bends])
    if clip.pads is not None:
        # A blank name says that there is a rack, even if no pad's kind is known.
        named = ((0, " "), *clip.pads)
        yield Packet("pads", {}, [(pad, ord(letter)) for pad, kind in named for letter in kind])
    yield Packet("tuning", {}, [(cents,) for cents in clip.tuning])
    if clip.once:
        yield Packet("once", {})
    yield Packet("notes", {}, [_note_row(note) for note in clip.notes])
    yield Packet("selection", {}, [(index,) for index in clip.selection])


def _clip_from(head: Packet, rows: dict[str, list[Row]]) -> Clip:
    if head["end"] < head["start"]:
        raise PhasewalkError("The clip ends before it starts. Send its start, then its end.")
    notes = tuple(
        Note(
            pitch, start / BEAT, length / BEAT, velocity, bool(mute), chance / 1000, spread, release
        )
        for pitch, start, length, velocity, mute, chance, spread, release in rows["notes"]
    )
    signatures = {start: (above, below) for above, below, start in rows["metres"]}
    if any(below.bit_count() != 1 for _, below in signatures.values()):
        raise PhasewalkError("A time signature cannot have that lower number. Send a power of two.")
    if len(rows["tuning"]) not in (0, 128):
        raise PhasewalkError("A tuning has cents for all 128 keys. Send them all, or none.")
    metres = tuple(Metre(*signatures[start], start / BEAT) for start in sorted(signatures))
    return Clip(
        notes,
        (head["end"] - head["start"]) / BEAT,
        head["start"] / BEAT,
        metres or (Metre(),),
        text_of(rows["name"]),
        bool(head["percussion"]),
        bool(head["loops"]),
        tuple(pitch_class for pitch_class in range(12) if head["scale"] >> pitch_class & 1),
        _spans(rows["pedal"]),
        _spans(rows["bends"]),
        tuple(
            (start / BEAT, 60e6 / pace) for start, pace in sorted(rows["tempos"]) or [(0, 500_000)]
        ),
        tuple(index for (index,) in rows["selection"]),
        _pads(rows["pads"]),
        tuple(cents for (cents,) in rows["tuning"]),
        "once" in rows,
        text_of(rows["track"]),
    )


def _pads(rows: list[Row]) -> tuple[tuple[int, Kind], ...] | None:
    letters: dict[int, list[Row]] = defaultdict(list)
    for pitch, character in rows:
        letters[pitch].append((character,))
    kinds = ((pitch, kind_named(text_of(letters[pitch]))) for pitch in sorted(letters))
    return tuple((pitch, kind) for pitch, kind in kinds if kind) if rows else None


def _spans(rows: Iterable[Row]) -> tuple[Span, ...]:
    spans = sorted(rows)
    if any(start > end for start, end in spans):
        raise PhasewalkError("A pedal or bend runs backwards. Send its start, then its end.")
    return tuple((start / BEAT, end / BEAT) for start, end in spans)
