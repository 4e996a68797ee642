"""The user's own idioms, beside Phasewalk's."""

from functools import lru_cache

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.idioms import Idiom, own_idioms, read_idiom
from phasewalk.store.home import data_folder
from phasewalk.store.names import named_files

MOST_BYTES = 1_000_000
_read = lru_cache(maxsize=64)(read_idiom)


def load_idioms() -> dict[str, Idiom]:
    """By the name of the feel. A user's idiom takes the place of one with its name."""
    idioms = dict(own_idioms())
    for name, path in named_files(data_folder() / "idioms", ".toml").items():
        try:
            idioms[name.lower()] = _read(
                read_bytes(path, MOST_BYTES).decode("utf-8-sig", "replace")
            )
        except PhasewalkError as error:
            raise PhasewalkError(f"In {path}: {error}") from None
    return idioms
