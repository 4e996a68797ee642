"""Styles on disk: named arrays in numpy's archive format, with no pickle."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.parameters import STYLE
from phasewalk.prediction.gate import Gate
from phasewalk.prediction.mixture import Experts, Mixture
from phasewalk.prediction.readout import Readout
from phasewalk.prediction.reservoir import Reservoir
from phasewalk.store.home import data_folder, write_whole
from phasewalk.store.names import existing, named_files, path_for
from phasewalk.style import MOST_NOTES, Style

STYLE_FORMAT = 1
SUFFIX = ".npz"
#: Ten times what the largest style needs, packed or not.
MOST_BYTES = 50_000_000

Shape = tuple[int, ...] | None
COUNTS, WEIGHTS = (np.int64, 0, MOST_NOTES), (np.float32, -1e6, 1e6)
#: Format 1: each array's shape, type and range. None is a row of any length.
LAYOUT: dict[str, tuple[Shape, type, float, float]] = {
    "learned": ((2,), np.int64, 0, np.inf),
    "rhythms": ((2, 24, 97), *COUNTS),
    "pitches": (None, np.uint8, 0, 127),
    "lengths": (None, np.int64, 1, MOST_NOTES),
    "links": ((400, 400), *WEIGHTS),
    "inputs": ((128, 400), *WEIGHTS),
    "leak": ((), np.float64, 0, 1),
    "centre": ((400,), *WEIGHTS),
    "readout": ((400, 128), *WEIGHTS),
    "bias": ((128,), *WEIGHTS),
    "white": ((400, 400), *WEIGHTS),
    "frozen_hidden": ((12, 24), *WEIGHTS),
    "frozen_output": ((25, 3), *WEIGHTS),
    "online_hidden": ((35, 24), *WEIGHTS),
    "online_output": ((25, 9), *WEIGHTS),
}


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


def style_or_none(name: str | None) -> Style | None:
    """For a value of the parameter `style`."""
    return load_style(name) if name and name.casefold() != STYLE.default else None


def delete_style(name: str) -> None:
    _existing(name).unlink()


def _folder() -> Path:
    return data_folder() / "styles"


def _existing(name: str) -> Path:
    return existing(_folder(), SUFFIX, " ".join(name.split()), "style")


@lru_cache(maxsize=1)
def _read(path: Path, _modified: int) -> Style:
    """Remembered, because its context models take a second or two to count again."""
    a = _arrays(path)
    experts = Experts(
        np.split(a["pitches"].astype(np.int64), np.cumsum(a["lengths"])[:-1]),
        Reservoir(a["links"], a["inputs"], float(a["leak"])),
        Readout(a["centre"], a["readout"], a["bias"]),
        a["white"],
    )
    gates = (Gate(a[f"{way}_hidden"], a[f"{way}_output"]) for way in ("frozen", "online"))
    return Style(Mixture(experts, *gates), a["rhythms"], *a["learned"].tolist())


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Every array of the layout, checked, since a style may have come from anyone."""
    data = io.BytesIO(read_bytes(path, MOST_BYTES))
    damaged = PhasewalkError(f"{path} is damaged. Learn it again, with --replace.")
    try:
        with NpzFile(data, allow_pickle=False) as file:
            if sum(member.file_size for member in ZipFile(data).infolist()) > MOST_BYTES:
                raise damaged
            if file["format"] > STYLE_FORMAT:
                raise PhasewalkError(f"{path} is from a newer Phasewalk. Upgrade to use it.")
            arrays = {name: file[name] for name in LAYOUT}
    except PhasewalkError:
        raise
    except Exception:  # zipfile and numpy raise errors of every kind on bad input.
        raise damaged from None
    fits = all(_fits(arrays[name], *layout) for name, layout in LAYOUT.items())
    if not fits or arrays["lengths"].sum() != len(arrays["pitches"]):
        raise damaged
    return arrays


def _fits(values: Any, shape: Shape, kind: type, low: float, high: float) -> bool:
    return (
        isinstance(values, np.ndarray)
        and values.dtype == kind
        and values.shape == (shape if shape is not None else (max(values.size, 1),))
        and bool(((low <= values) & (values <= high)).all())
    )
