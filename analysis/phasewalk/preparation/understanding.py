"""What is understood of a piece's clips, in words, for `clips` and the monitor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from phasewalk.features.listening import analyse_clip, listen
from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip
from phasewalk.preparation import Request, prepare
from phasewalk.preparation.loops import Loop, find_loop
from phasewalk.preparation.stem import Stem


class Understood(NamedTuple):
    role: Role
    #: The indexes of the clips that it doubles, makes one kit with, or is locked to.
    tied_to: tuple[int, ...]
    findings: tuple[str, ...]


def understand(clips: Sequence[Clip], request: Request) -> tuple[list[Understood], Loop]:
    """For each of the clips, which sound together. And the loop that a song would use."""
    prepared = prepare(clips, replace(request, repeats=False, is_song=False, is_raw=False))
    stems, names = (
        prepared.stems,
        [clip.name or role for clip, role in zip(clips, prepared.roles, strict=True)],
    )
    ties = {index: set(stem.members) for stem in stems for index in stem.members}
    findings: dict[int, list[str]] = {index: [] for index in ties}
    for finding in prepared.findings:
        for index in finding.clips:
            findings[index].append(finding.text)
    for lock in listen([analyse_clip(stem.clip, stem.verdict) for stem in stems]).locks:
        bass, other = stems[lock.bass].members[0], _striking(stems[lock.other])
        how = "kick locked to" if prepared.roles[other] == "drums" else "locked to"
        findings[other].append(f"{how} {names[bass]}")
        findings[bass].append(f"locked to {names[other]}")
        ties[bass].add(other)
        ties[other].add(bass)
    understood = [
        Understood(role, tuple(sorted(ties[n] - {n})), tuple(findings[n]))
        for n, role in enumerate(prepared.roles)
    ]
    return understood, find_loop([stem for stem in stems if not stem.is_band], is_song=True)


def _striking(stem: Stem) -> int:
    """The clip that has its kicks or, with none, its first."""
    kicks = [pad for pad, kind in stem.clip.pads or () if kind == "kick"]
    notes = [n for n, note in enumerate(stem.clip.notes) if note.pitch in kicks]
    return int(stem.sources[notes[0], 0]) if notes else stem.members[0]
