"""The methods. Each is one file, listed here."""

from phasewalk.variation.methods.chimaera import CHIMAERA
from phasewalk.variation.methods.contour import CONTOUR
from phasewalk.variation.methods.improvise import IMPROVISE
from phasewalk.variation.methods.rotate import ROTATE
from phasewalk.variation.methods.sharpen import SHARPEN
from phasewalk.variation.methods.sieve import SIEVE
from phasewalk.variation.methods.smooth import SMOOTH
from phasewalk.variation.methods.walk import WALK

METHODS = {
    method.name: method
    for method in (WALK, ROTATE, SMOOTH, SHARPEN, CONTOUR, SIEVE, CHIMAERA, IMPROVISE)
}
