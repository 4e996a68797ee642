"""The methods. Each is one file, listed here."""

from phasewalk.variation.methods.chimaera import CHIMAERA
from phasewalk.variation.methods.contour import CONTOUR
from phasewalk.variation.methods.improvise import IMPROVISE
from phasewalk.variation.methods.rotate import ROTATE
from phasewalk.variation.methods.sharpen import SHARPEN
from phasewalk.variation.methods.sieve import SIEVE
from phasewalk.variation.methods.smooth import SMOOTH
from phasewalk.variation.methods.walk import WALK

# Add to the end: a Live Set stores its place in the device's menu, and not its name.
METHODS = {
    method.name: method
    for method in (WALK, ROTATE, SMOOTH, SHARPEN, CONTOUR, SIEVE, CHIMAERA, IMPROVISE)
}


def partner_use(name: str) -> str | None:
    """What the method of this name takes from a second clip, if anything."""
    return METHODS[name].partner if name in METHODS else None
