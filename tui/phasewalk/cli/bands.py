"""Which of a command's files are one band."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from phasewalk.cli.sources import Found, Source, sources_in
from phasewalk.errors import PhasewalkError
from phasewalk.features.names import name_of
from phasewalk.formats.bands import MOST_FILES, band_name, join, metres_agree, states
from phasewalk.formats.sources import is_folder
from phasewalk.preparation import Request, prepare

SEPARATE = "Each file is taken by itself"
#: A folder with more pitched files of one role than this is a library.
MOST_ALIKE = 3


def bands_in(paths: list[Path], together: bool | None, by_default: bool) -> Iterator[Found]:
    """`together` is what the user said, if anything. A folder's subfolders are bands apart."""
    if together is False or not (together or by_default):
        yield from _apart(paths, together)
        return
    groups: dict[Path | None, list[Source]] = defaultdict(list)
    failed = set[Path | None]()
    for given in paths:
        for path, source in sources_in([given]):
            group = path.parent if is_folder(given) else None
            if isinstance(source, PhasewalkError):
                failed.add(group)
                yield path, source
            else:
                groups[group].append(source)
    for folder, sources in groups.items():
        if folder in failed and folder is None and len(paths) > 1:
            reason = "The band is not whole without that file. Mend it, or leave it out."
            yield sources[0].path, PhasewalkError(reason)
        else:
            yield from _grouped(sources, is_asked=bool(together), is_listed=folder is None)


def _apart(paths: list[Path], together: bool | None) -> Iterator[Found]:
    """Only files that were listed one by one may have been meant as a band."""
    is_doubtful = together is None and len(paths) > 1
    for path, source in sources_in(paths):
        if is_doubtful and isinstance(source, Source) and len(_roles(source)) == 1:
            is_doubtful = False
            yield path, source._replace(remarks=(f"{SEPARATE}. For one band, add --together.",))
        else:
            yield path, source


def _roles(source: Source) -> list[str]:
    """Of its parts. Layers are one part, and so is a kit on several tracks."""
    if len(source.pieces) > 1 or not any(clip.notes for clip in source.pieces[0].clips):
        return []
    return [stem.verdict.role for stem in prepare(source.pieces[0].clips, Request()).stems]


def _grouped(sources: list[Source], *, is_asked: bool, is_listed: bool) -> Iterator[Found]:
    roles = {source.path: _roles(source) for source in sources} if len(sources) > 1 else {}
    members = [s for s in sources if len(roles.get(s.path, ())) == 1]
    bands = [s for s in sources if len(roles.get(s.path, ())) > 1]
    # Two files that have the same roles are two songs. Drums and bass with keys and a lead are one.
    if is_asked and all(len({*roles[s.path]} & {*roles[bands[0].path]}) < 2 for s in bands[1:]):
        members = [s for s in sources if roles.get(s.path)]
    reason = "some hold a whole band, or several pieces"
    if not (is_asked or is_listed or _look_like_parts(members, roles)):
        members, reason = (
            [],
            "their tempos, metres or roles are not those of one song. For one band, add --together",
        )
    members = members if len(members) > 1 else []
    if members:
        yield members[0].path, _band(members)
    for n, source in enumerate(s for s in sources if s not in members):
        remark = (
            f"{source.path.name} is not part of that band" if members else f"{SEPARATE}: {reason}"
        )
        is_told = len(sources) > 1 and (members or not n)
        yield source.path, source._replace(remarks=(f"{remark}.",) if is_told else ())


def _look_like_parts(members: list[Source], roles: dict[Path, list[str]]) -> bool:
    """A folder may as well be a library of loops."""
    pieces = [source.pieces[0] for source in members]
    played = [roles[source.path][0] for source in members]
    return (
        1 < len(pieces) <= MOST_FILES
        and metres_agree([p for p in pieces if states(p, "time_signature")] or pieces)
        and len({round(p.clips[0].tempo) for p in pieces if states(p, "set_tempo")}) <= 1
        and (len(set(played)) > 1 or all(len(name_of(p.clips[0]).kinds) == 1 for p in pieces))
        and all(played.count(role) <= MOST_ALIKE for role in played if role != "drums")
    )


def _band(members: list[Source]) -> Source | PhasewalkError:
    paths = tuple(source.path for source in members)
    try:
        band = join([source.pieces[0] for source in members], band_name(paths))
    except PhasewalkError as error:
        return error
    said = f"The {len(paths)} files are one band. To take each by itself, use --each."
    return Source(paths[0], [band], members[0].subfolder, paths, (said, *band.remarks))
