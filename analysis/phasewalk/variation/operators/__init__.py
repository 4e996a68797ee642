"""Play: the operators. Each file here lists its own `GESTURES`, and is found by itself."""

from importlib import import_module
from pkgutil import iter_modules

from phasewalk.variation.gesture import Gesture

GESTURES: tuple[Gesture, ...] = tuple(
    gesture
    for name in sorted(module.name for module in iter_modules(__path__) if module.name[0] != "_")
    for gesture in import_module(f"{__name__}.{name}").GESTURES
)
