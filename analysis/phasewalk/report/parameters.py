"""What `analyze` can be told."""

from collections.abc import Mapping
from dataclasses import replace

from phasewalk import parameters as varying
from phasewalk.parameters import Integer, Settings, checked

SEED = replace(varying.SEED, help="Seeds the shuffles.")
STYLE = replace(varying.STYLE, help="A style that has a say in each note's surprise.")
MEASURES = replace(
    varying.MEASURES,
    help="The bars to analyse.",
    form="all, or bars like 17-24 or 1-2,5-6, with no letters (7 includes 7a)",
)
SAMPLE = Integer(
    "sample", 400, "How many notes of each voice, from its start, motion is measured on.", 32, 4000
)
SHUFFLES = Integer("shuffles", 19, "How many shuffles each estimate is tested against.", 19, 999)
SECTIONS = Integer("sections", 0, "How many sections to find. 0 finds their number.", 0, 26)
KEY_BARS = Integer("key_bars", 4, "About how many bars a key must hold to be listed.", 1, 64)
ANALYSIS = (SEED, MEASURES, STYLE, SAMPLE, SHUFFLES, SECTIONS, KEY_BARS)


def analysis_settings(given: Mapping[str, object]) -> Settings:
    return checked(ANALYSIS, given)
