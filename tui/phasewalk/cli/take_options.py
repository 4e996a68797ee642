"""The options of `vary` and `send`, which `add` and `arrange` adapt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from phasewalk import api, jobs, parameters
from phasewalk.cli.options import (
    DEFAULT_OUT,
    FORMAT_HELP,
    FormatName,
    FormatOption,
    Json,
    Out,
    Roles,
    Together,
    Wav,
)
from phasewalk.cli.sources import name_flaws
from phasewalk.compose.methods import partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.piece import clips_to_vary
from phasewalk.formats.sources import FILE_AND_CLIP, flaws_in
from phasewalk.parameters import (
    ADD,
    AMOUNT,
    BARS,
    CHORDS,
    DENSITY,
    FEEL,
    KEEP,
    LOCK,
    MEASURES,
    PADS,
    RAW,
    REDO,
    REGISTER,
    SCALE,
    SEED,
    SONG,
    STYLE,
    SYNCOPATION,
    TAKES,
    TEMPO,
    assignments,
    with_roles_apart,
)
from phasewalk.pieces import pick
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset
from phasewalk.variation.settings import METHOD, PARAMETERS, PUBLISHED, resolve


def option(parameter: parameters.Parameter[Any]) -> Parameter:
    default = "" if parameter is SEED else f" Default: {parameter.default}."
    return Parameter(help=f"{parameter.help} Use {parameter.allowed}.{default}")


def reworded(parameter: parameters.Parameter[Any], help: str) -> Parameter:
    """For a command in which the parameter has another meaning."""
    return option(replace(parameter, help=help))


#: Left out of the help but still parsed, so that giving it gets a refusal with its reason.
HIDDEN = Parameter(show=False)
SceneClip = Annotated[
    list[str] | None, Parameter(help="In a Live Set, use this clip's scene: its number or name.")
]
MidiByDefault = Annotated[FormatName | None, Parameter(help=f"{FORMAT_HELP} Default: midi.")]


# Values stay text here, so that the parameter's own declaration checks them.
@Parameter(name="*")
@dataclass(frozen=True)
class Options:
    method: Annotated[str | None, option(METHOD)] = None
    amount: Annotated[str | None, option(AMOUNT)] = None
    density: Annotated[str | None, option(DENSITY)] = None
    register: Annotated[str | None, option(REGISTER)] = None
    syncopation: Annotated[str | None, option(SYNCOPATION)] = None
    takes: Annotated[str | None, option(TAKES)] = None
    seed: Annotated[str | None, option(SEED)] = None
    role: Roles = None
    keep: Annotated[list[str] | None, option(KEEP)] = None
    lock: Annotated[str | None, option(LOCK)] = None
    bars: Annotated[str | None, option(BARS)] = None
    measures: Annotated[str | None, option(MEASURES)] = None
    pads: Annotated[str | None, option(PADS)] = None
    feel: Annotated[str | None, option(FEEL)] = None
    style: Annotated[str | None, option(STYLE)] = None
    preset: Annotated[str | None, Parameter(help="Start from a saved preset.")] = None
    recipe: Annotated[Path | None, Parameter(help="Make this take again, from its source.")] = None
    liked: Annotated[
        Path | None,
        Parameter(name="--like", help="A take of the source, whose idea is to be kept."),
    ] = None
    scale: Annotated[str | None, option(SCALE)] = None
    raw: Annotated[bool | None, Parameter(help=RAW.help)] = None
    partners: Annotated[
        list[str],
        Parameter(
            name="--with",
            help="A second clip, as FILE or FILE:CLIP. Repeatable.",
            show_default=False,
        ),
    ] = field(default_factory=list)
    fit: Annotated[
        list[str],
        Parameter(
            help="A part that is heard and never changed, as FILE or FILE:CLIP. Repeatable.",
            show_default=False,
        ),
    ] = field(default_factory=list)
    clip: Annotated[
        list[str] | None, Parameter(help="Vary only this clip: its number or name. Repeatable.")
    ] = None
    together: Together = None
    assigned: Annotated[
        list[str],
        Parameter(
            name="--set",
            help="KEY=VALUE, for any of `phasewalk parameters`. Repeatable.",
            show_default=False,
        ),
    ] = field(default_factory=list)
    wav: Wav = False
    compare: Annotated[
        bool,
        Parameter(help="Write audio that plays the source and then the take.", show_default=False),
    ] = False
    format: FormatOption = None
    out: Out = DEFAULT_OUT
    as_json: Json = False

    def values(self, base: Mapping[str, object]) -> dict[str, object]:
        """The parameters that were given, checked against what they override."""
        named = {p.name: getattr(self, p.name) for p in PARAMETERS if hasattr(self, p.name)}
        given = assignments(self.assigned) | {k: v for k, v in named.items() if v is not None}
        given = {k: v for k, v in with_roles_apart(given).items() if v is not None}
        given = {**(load_preset(data_folder(), self.preset) if self.preset else {}), **given}
        if re.fullmatch(r"\d+-\d+", bars := str(given.get(BARS.name))):
            raise PhasewalkError(f"--bars is a length. To vary those bars, give --measures {bars}.")
        if METHOD.name not in base:
            given = jobs.implied_method(given, bool(self.partners)) | given
        settings = resolve({**base, **given})
        use = partner_use(settings[METHOD])
        unused = [p.name for p in PUBLISHED if p.name in given]
        if unused and not settings[RAW]:
            raise PhasewalkError(f"{unused[0]} belongs to the published methods. Add --raw.")
        if (
            settings.read(ADD)
            and not settings[SONG]
            and (self.partners or settings[RAW] or self.method or self.lock)
        ):
            raise PhasewalkError(
                "A new part has no source to vary. Drop --method, --lock, --with and --raw."
            )
        if (
            not settings.read(ADD)
            and (
                unused := [p.name for p in (CHORDS, TEMPO) if p.name in assignments(self.assigned)]
            )
            and settings[METHOD] != "reharmonize"
        ):
            raise PhasewalkError(f"{unused[0]} is for new parts. Use `phasewalk add`.")
        if self.style and (self.partners or settings[RAW] or use != "manner"):
            raise PhasewalkError("--style is for improvise, with no --with or --raw. Drop one.")
        if self.partners and not (settings[RAW] or use):
            raise PhasewalkError(
                f"{settings[METHOD]} uses no second clip. Drop --with, or use chimaera."
            )
        if settings.read(REDO) and SEED.name not in {**base, **given}:
            # With none drawn here, the engine asks for the song's.
            return {name: settings.values[name] for name in given}
        # One seed serves all the sources, so that one number repeats the whole run.
        return {name: settings.values[name] for name in (*given, *{SEED.name} - set(base))}


def partner_named(text: str, option: str = "--with") -> api.Piece:
    match = FILE_AND_CLIP.fullmatch(text)
    pieces = api.read_all(match[1] if match else text)
    if not any(piece.clips for piece in pieces):
        raise PhasewalkError(f"{text} has no notes. Give {option} a file that has some.")
    if len(pieces) > 1 and not match:
        raise PhasewalkError(
            f"{text} holds {len(pieces)} separate pieces. Name a clip, as in {option} {text}:1."
        )
    piece, index = pick(pieces, match[2] if match else None)
    name_flaws(text, flaws_in(piece))
    return piece if index is None else api.read(clips_to_vary(piece)[index])
