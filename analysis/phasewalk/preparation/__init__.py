"""Prepare: from clips as a producer has them to clean parts with roles, and the way back.

Each step gives a `Stem` a cleaner clip, and wraps its `restore` so as to undo that on a take.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from phasewalk.features.roles import Role, Verdict, detect_role
from phasewalk.music.clip import Clip
from phasewalk.preparation.choosing import clips_named, no_such_part, parts_meant
from phasewalk.preparation.free_time import on_the_played_pulse
from phasewalk.preparation.kits import with_kits_joined
from phasewalk.preparation.layers import with_layers_tied
from phasewalk.preparation.loops import Loop, cut_to, find_loop, with_one_shots_apart
from phasewalk.preparation.playing import (
    as_block_chords,
    one_slice_at_a_time,
    with_own_pitches,
    with_slides_kept,
)
from phasewalk.preparation.stem import Finding, Stem, stem_of
from phasewalk.preparation.switches import without_keyswitches
from phasewalk.preparation.tuning import at_sounding_pitch

UNSURE = "perhaps drums, so no pitch is added. Name its track for what it is, or set its role"


@dataclass(frozen=True)
class Request:
    """What the user has said of a scene."""

    #: The indexes of the clips to vary, or None for all.
    varied: Collection[int] | None = None
    #: How many of the last clips only sound along.
    band: int = 0
    #: The role of every varied clip, and the roles of single clips by their names.
    role: Role | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    #: The roles of empty clips that are to be written, by their indexes.
    added: Mapping[int, Role] = field(default_factory=dict)
    #: The roles and names of the parts that stay as they are.
    keep: Sequence[str] = ()
    #: The take goes round the loop. In a song, no lap is longer than `most_bars`, unless that is 0.
    repeats: bool = False
    is_song: bool = False
    most_bars: int = 0
    #: Whether to look for the loop, or to take all of the source for it.
    finds_loop: bool = True
    #: The published methods get the notes as they are.
    is_raw: bool = False


@dataclass(frozen=True)
class Prepared:
    stems: tuple[Stem, ...]
    #: For each clip that was given.
    roles: tuple[Role, ...]
    #: None unless the take goes round it.
    loop: Loop | None

    @property
    def findings(self) -> list[Finding]:
        """Those that say the same of several clips are one."""
        clips: dict[tuple[str, bool], list[int]] = defaultdict(list)
        found = [finding for stem in self.stems for finding in stem.findings]
        for finding in (each for each in found if each.is_remark):
            clips[finding.text, True] += finding.clips
        remarks = [Finding(tuple(sorted(own)), *key) for key, own in clips.items()]
        return [finding for finding in found if not finding.is_remark] + remarks


def prepare(clips: Sequence[Clip], request: Request) -> Prepared:
    """The clips sound together. There must be at least one."""
    verdicts = _verdicts(clips, request)
    roles = tuple(verdict.role for verdict in verdicts)
    kept = {index for word in request.keep for index in parts_meant(word, clips, roles)}
    kept -= request.added.keys()
    stems = [
        replace(
            stem_of(clip, n, verdict),
            is_varied=n not in kept and (request.varied is None or n in request.varied),
            is_kept=n in kept,
            is_band=n >= len(clips) - request.band,
        )
        for n, (clip, verdict) in enumerate(zip(clips, verdicts, strict=True))
    ]
    if request.is_raw:
        return Prepared(tuple(stems), roles, None)
    stems = [
        s.noting(UNSURE, is_remark=s.is_varied) if s.verdict.may_be_drums else s for s in stems
    ]
    stems = at_sounding_pitch([without_keyswitches(stem) for stem in stems])
    stems = on_the_played_pulse(list(map(as_block_chords, stems)), repeats=request.repeats)
    loop = None
    stems = list(map(with_own_pitches, stems)) if request.is_song else stems
    stems = with_one_shots_apart(stems) if request.repeats else stems
    if request.repeats and request.finds_loop:
        loop = find_loop(
            [s for s in stems if not s.is_band],
            is_song=request.is_song,
            most_bars=request.most_bars,
        )
        stems = [cut_to(loop, stem) for stem in stems]
    stems = [one_slice_at_a_time(with_slides_kept(stem)) for stem in stems]
    stems = with_kits_joined(
        with_layers_tied(stems, is_song=request.is_song), is_song=request.is_song
    )
    return Prepared(tuple(stems), roles, loop)


def as_they_sound(clips: Sequence[Clip]) -> Sequence[Clip]:
    """For analysis: each clip with its notes at the nearest pitches to those that they sound."""
    if not any(clip.tuning for clip in clips):
        return clips
    stems = [stem_of(clip, n, detect_role(clip)) for n, clip in enumerate(clips)]
    return [stem.clip for stem in at_sounding_pitch(stems)]


def _verdicts(clips: Sequence[Clip], request: Request) -> list[Verdict]:
    told: dict[int, Role | None] = dict.fromkeys(
        range(len(clips)) if request.varied is None else request.varied, request.role
    )
    for name, role in request.roles.items():
        if not (named := clips_named(name, clips)):
            raise no_such_part(name, clips)
        told |= dict.fromkeys(named, role)
    told |= request.added
    # The channels of one track share its name, which is then the song's or the drums'.
    shared = {clip.name for clip in clips if clip.percussion}
    return [
        detect_role(
            structs.replace(clip, name="", track="") if clip.name in shared else clip, told.get(n)
        )
        for n, clip in enumerate(clips)
    ]
