"""Named presets, and the tuned values that the daemon puts under every request."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.parameters import Value
from phasewalk.store.home import write_whole
from phasewalk.store.names import existing, named_files, path_for
from phasewalk.variation.settings import resolve

PRESET_FORMAT = 1
SUFFIX = ".json"
Values = dict[str, Value]


class Stored(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    values: Values


def preset_names(home: Path) -> list[str]:
    return list(named_files(home / "presets", SUFFIX))


def load_preset(home: Path, name: str) -> Values:
    return _read(existing(home / "presets", SUFFIX, name, "preset"))


def save_preset(home: Path, name: str, values: Mapping[str, object], *, replace: bool) -> None:
    path = path_for(home / "presets", SUFFIX, name)
    if path.exists() and not replace:
        raise PhasewalkError(f"There is a preset called {name!r}. Use another name, or --replace.")
    _write(path, values)


def delete_preset(home: Path, name: str) -> None:
    existing(home / "presets", SUFFIX, name, "preset").unlink()


def load_tuned(home: Path) -> Values:
    path = home / "tuned.json"
    return _read(path) if path.exists() else {}


def save_tuned(home: Path, values: Mapping[str, object]) -> None:
    _write(home / "tuned.json", values)


def _checked(values: Mapping[str, object]) -> Values:
    settings = resolve(values)
    return {name: settings.values[name] for name, value in values.items() if value is not None}


def _read(path: Path) -> Values:
    text = read_bytes(path, 1_000_000).decode("utf-8-sig", "replace")
    try:
        stored = msgspec.json.decode(text, type=Stored)
        if stored.format > PRESET_FORMAT:
            raise PhasewalkError("It is from a newer Phasewalk. Upgrade to use it.")
        return _checked(stored.values)
    except msgspec.DecodeError as error:
        raise PhasewalkError(
            f"{path} is damaged ({error}). Mend it as UTF-8 JSON, or delete it."
        ) from None
    except PhasewalkError as error:
        raise PhasewalkError(f"In {path}: {error}") from None


def _write(path: Path, values: Mapping[str, object]) -> None:
    encoded = msgspec.json.encode(Stored(PRESET_FORMAT, _checked(values)))
    write_whole(path, msgspec.json.format(encoded) + b"\n")
