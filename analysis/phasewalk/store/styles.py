"""Styles on disk: named arrays in numpy's archive format, with no pickle."""

import io
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.prediction.experts import PITCHES
from phasewalk.prediction.gate import Gate
from phasewalk.prediction.mixture import Experts, Mixture
from phasewalk.prediction.readout import Readout
from phasewalk.prediction.reservoir import Reservoir
from phasewalk.store.home import data_folder, write_whole
from phasewalk.store.names import existing, named_files, path_for
from phasewalk.variation.parameters import STYLE
from phasewalk.variation.style import GAPS, PHASES, Style

STYLE_FORMAT = 1
SUFFIX = ".npz"


def style_names() -> list[str]:
    return list(named_files(_folder(), SUFFIX))


def place_for_style(name: str, *, replace: bool) -> Path:
    name = " ".join(name.split())
    path = path_for(_folder(), SUFFIX, name)
    if name.casefold() == STYLE.default:
        raise PhasewalkError(f"{name!r} means no style. Use another name.")
    if path.exists() and not replace:
        raise PhasewalkError(f"There is a style called {name!r}. Use another name, or --replace.")
    return path


def save_style(name: str, style: Style, *, replace: bool) -> None:
    model, experts, file = style.model, style.model.experts, io.BytesIO()
    np.savez_compressed(
        file,
        format=STYLE_FORMAT,
        learned=[style.pieces, style.notes],
        rhythms=style.rhythms,
        pitches=np.concatenate(experts.pieces).astype(np.uint8),
        lengths=[len(piece) for piece in experts.pieces],
        links=experts.network.weights,
        inputs=experts.network.inputs,
        leak=experts.network.leak,
        centre=experts.readout.centre,
        readout=experts.readout.weights,
        bias=experts.readout.bias,
        white=experts.white,
        frozen_hidden=model.frozen_gate.hidden,
        frozen_output=model.frozen_gate.output,
        online_hidden=model.online_gate.hidden,
        online_output=model.online_gate.output,
    )
    write_whole(place_for_style(name, replace=replace), file.getvalue())


def load_style(name: str) -> Style:
    path = _existing(name)
    return _read(path, path.stat().st_mtime_ns)


def delete_style(name: str) -> None:
    _existing(name).unlink()


def _folder() -> Path:
    return data_folder() / "styles"


def _existing(name: str) -> Path:
    return existing(_folder(), SUFFIX, " ".join(name.split()), "style")


@lru_cache(maxsize=1)
def _read(path: Path, _modified: int) -> Style:
    """Remembered, because its context models take a second or two to count again."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as a:
            if a["format"] > STYLE_FORMAT:
                raise PhasewalkError(f"{path} is from a newer Phasewalk. Upgrade to use it.")
            experts = Experts(
                np.split(a["pitches"].astype(np.int64), np.cumsum(a["lengths"])[:-1]),
                Reservoir(a["links"], a["inputs"].reshape(PITCHES, -1), float(a["leak"])),
                Readout(a["centre"], a["readout"], a["bias"]),
                a["white"],
            )
            gates = (Gate(a[f"{way}_hidden"], a[f"{way}_output"]) for way in ("frozen", "online"))
            rhythms = a["rhythms"].reshape(2, PHASES, GAPS)
            return Style(Mixture(experts, *gates), rhythms, *a["learned"].tolist())
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error):
        raise PhasewalkError(f"{path} is damaged. Learn it again, with --replace.") from None
