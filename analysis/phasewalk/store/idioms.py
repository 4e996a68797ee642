"""The user's own idioms, beside Phasewalk's."""

from functools import lru_cache

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.idioms import Idiom, own_idioms, read_idiom
from phasewalk.parameters import FEEL
from phasewalk.store.home import data_folder
from phasewalk.store.names import named_files

MOST_BYTES = 1_000_000
_read = lru_cache(maxsize=64)(read_idiom)


def load_idioms(feel: str | None = None) -> dict[str, Idiom]:
    """By the name of the feel. A user's idiom takes the place of one with its name.

    If `feel` is one of them, no other file is read, so a mistake in another does not stop it.
    """
    idioms, files = dict(own_idioms()), named_files(data_folder() / "idioms", ".toml")
    paths = {FEEL.reader(name) or name: path for name, path in files.items()}
    is_known = feel in idioms or feel in paths
    for name, path in paths.items():
        if is_known and name != feel:
            continue
        try:
            idioms[name] = _read(read_bytes(path, MOST_BYTES).decode("utf-8-sig", "replace"))
        except PhasewalkError as error:
            raise PhasewalkError(f"In {path}: {error}") from None
    return idioms
