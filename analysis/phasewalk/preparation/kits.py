"""A kit that is split over tracks is varied as one, and each pad's hits go back to their track."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from phasewalk.features.kit import known_pads
from phasewalk.features.listening import analyse_clip
from phasewalk.features.names import name_of
from phasewalk.features.pad_maps import are_slices
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, repeated
from phasewalk.music.pads import PADS, Kind, group_of
from phasewalk.music.table import Ints, Table, shifted, ticks
from phasewalk.preparation.stem import Finding, Layout, Stem, is_own

Kinds = dict[int, Kind]


def with_kits_joined(stems: Sequence[Stem], *, is_song: bool) -> list[Stem]:
    drums = [stem for stem in stems if not stem.is_pitched and len(stem.heard)]
    is_split = len(drums) > 1
    if not (is_split or any(name_of(stem.clip).kinds for stem in drums)):
        return [_with_pads(s, known_pads(s.clip, s.heard)) if s in drums else s for s in stems]
    played = {stem: analyse_clip(stem.clip, stem.verdict).kit.kinds for stem in drums}
    known = {stem: _spare(stem, played) | played[stem] for stem in drums}
    groups: dict[object, list[Stem]] = defaultdict(list)
    for stem in sorted(drums, key=lambda stem: not _is_whole(played[stem])):
        region = None if is_song else (stem.clip.start, stem.clip.length, stem.is_varied)
        key: object = region, stem.is_kept, stem.is_band, stem.clip.metres
        # Two whole kits are two drummers.
        is_apart = (
            stem.clip.selection
            or stem.clip.bends
            or (stem.clip.once and is_song)
            or are_slices(stem.heard)
        )
        groups[stem if is_apart or (groups.get(key) and _is_whole(played[stem])) else key].append(
            stem
        )
    kits = [
        _joined(group, known, played) if len(group) > 1 else _with_pads(group[0], known[group[0]])
        for group in groups.values()
    ]
    return sorted([*kits, *(s for s in stems if s not in drums)], key=lambda s: min(s.members))


def _is_whole(kinds: Kinds) -> bool:
    return {"kick", "snare"} <= set(kinds.values())


def _with_pads(stem: Stem, known: Kinds) -> Stem:
    """Settled now, so that a thinned-out version of the part is not read otherwise."""
    return replace(stem, clip=structs.replace(stem.clip, pads=tuple(sorted(known.items()))))


def _spare(stem: Stem, played: dict[Stem, Kinds]) -> Kinds:
    """The pads that a track may add: beside its own drums or, in a whole kit, any that none has."""
    own = set(map(group_of, played[stem].values()))
    taken = {group_of(kind) for kinds in played.values() for kind in kinds.values()}
    return {
        pad: kind
        for pad, kind in known_pads(stem.clip, stem.heard).items()
        if group_of(kind) in own or (_is_whole(played[stem]) and group_of(kind) not in taken)
    }


def _joined(stems: list[Stem], known: dict[Stem, Kinds], played: dict[Stem, Kinds]) -> Stem:
    first, lengths = stems[0].clip, loop_lengths([stem.clip for stem in stems])
    pads = _pads(stems, known, played)
    notes, tracks, indexes = [], list[int](), list[int]()
    for number, (stem, length) in enumerate(zip(stems, lengths, strict=True)):
        clip, origins = stem.clip, list(range(len(stem.clip.notes)))
        if length < max(lengths):
            clip, origins = repeated(clip, length, max(lengths))
        by = first.start - clip.start
        notes += [
            structs.replace(note, pitch=pads.get((number, note.pitch), 0), start=note.start + by)
            for note in clip.notes
        ]
        tracks += [number] * len(origins)
        indexes += origins
    track_of, index_of = np.array(tracks), np.array(indexes)
    # For each pad: its track, its key there, and a note of that track to take after.
    homes = np.array([(0, pad, stems[0].heard["origin"][0]) for pad in range(128)])
    for (number, key), pad in pads.items():
        heard = stems[number].heard
        homes[pad] = number, key, heard["origin"][np.argmax(heard["pitch"] == key)]
    keys, joined_keys = _keys(stems, track_of, index_of), np.array([note.pitch for note in notes])

    def restore(take: Table, layout: Layout) -> dict[int, Table]:
        own, origins = is_own(take), take["origin"] * is_own(take)
        track, key, model = homes[take["pitch"]].T
        is_same = own & (joined_keys[origins] == take["pitch"])
        track, take = np.where(is_same, track_of[origins], track), take.copy()
        take["pitch"] = np.where(is_same, keys[origins], key)
        model = np.where(track_of[origins] == track, index_of[origins], model)
        take["origin"] = np.where(own, model, take["origin"])
        restored: dict[int, Table] = {}
        for number, stem in enumerate(stems):
            by = ticks(stem.clip.start) - ticks(first.start)
            own_layout = replace(layout, laps=layout.laps + by, end=layout.end + by)
            restored |= stem.restore(shifted(take[track == number], by), own_layout)
        return restored

    kinds = tuple(sorted((pad, known[stems[n]][key]) for (n, key), pad in pads.items()))
    length = first.length if min(lengths) == max(lengths) else max(lengths)
    clip = Clip(tuple(notes), length, first.start, first.metres, first.name, True, first.loops)
    members = tuple(member for stem in stems for member in stem.members)
    sources = np.array([stems[n].sources[index] for n, index in zip(tracks, indexes, strict=True)])
    return replace(
        stems[0],
        clip=structs.replace(clip, tempos=first.tempos, pads=kinds),
        members=members,
        restore=restore,
        is_plain=False,
        sources=sources,
        is_varied=any(stem.is_varied for stem in stems),
        findings=(*(f for stem in stems for f in stem.findings), *_findings(stems)),
    )


def _findings(stems: list[Stem]) -> list[Finding]:
    others = ((stem, [s.clip.name or "drums" for s in stems if s is not stem]) for stem in stems)
    return [Finding(stem.members[:1], f"one kit with {', '.join(names)}") for stem, names in others]


def _keys(stems: list[Stem], tracks: Ints, indexes: Ints) -> Ints:
    pairs = zip(tracks.tolist(), indexes.tolist(), strict=True)
    return np.array([stems[track].clip.notes[index].pitch for track, index in pairs])


def _pads(
    stems: list[Stem], known: dict[Stem, Kinds], played: dict[Stem, Kinds]
) -> dict[tuple[int, int], int]:
    """A pad of the joined kit for each track's key: the same number, unless another has it."""
    pads: dict[tuple[int, int], int] = {}
    free = set(range(128))
    for is_spare in (False, True):
        for number, stem in enumerate(stems):
            for key, kind in known[stem].items():
                choices = [key] if is_spare else [key, *PADS.get(kind, ()), *range(127, -1, -1)]
                pad = next((pad for pad in choices if pad in free), None)
                if is_spare == (key not in played[stem]) and pad is not None:
                    free.remove(pad)
                    pads[number, key] = pad
    return pads
