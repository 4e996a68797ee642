"""What a track's or a file's name says of its part."""

import re
from functools import lru_cache
from typing import NamedTuple

from phasewalk.music.clip import Clip
from phasewalk.music.pads import Kind, kinds_named, words_of

BASS = r"\b(\w*bass(line)?|sub|reese)\b(?! ?drum)"
PITCHED = (
    r"lead|melod|\btune|vocal|\bvox|voice|chord|\bkeys\b|piano|rhodes|organ|string|guitar|\barp"
    r"|synth(?! ?(kick|drum|tom))|pluck|stab|brass|(?<!drum )\bpads?\b|steel|timpani|kettle|tubular"
    r"|marimba|chromatic|tuned"
)
ROLE_WORDS = {
    "melody": r"lead|melod|\btune|vocal|\bvox|hook|solo|flute",
    "chords": r"chord|\bkeys\b|piano|rhodes|organ|string|guitar|stab|(?<!drum )\bpads?\b",
}
KIT = r"drum|\bdrms?\b|\bkit\b|\bperc"
SLICES = r"break|amen|slice|chop|\bbeats?\b|\brex\b|\bloop"
#: These name pitched sounds too, and a drum only if the track has one key.
DOUBTFUL = r"\bbells?\b|triangle|block|\btom s\b"


class Named(NamedTuple):
    #: The drums that it names, as "Kick and snare" does.
    kinds: tuple[Kind, ...]
    is_kit: bool
    is_bass: bool
    #: It names an instrument with pitches.
    is_pitched: bool
    #: It may be a sampled break, with a slice on each key.
    may_be_slices: bool
    #: What a new part on such a track should be, if the name tells.
    role: str | None

    @property
    def is_telling(self) -> bool:
        return bool(self.kinds) or self.is_kit or self.is_pitched


def name_of(clip: Clip) -> Named:
    """Its own name's, if that tells its part, and else its track's."""
    own = read_name(clip.name)
    return own if own.is_telling or not clip.track else read_name(clip.track)


@lru_cache(maxsize=1024)
def read_name(name: str) -> Named:
    """
    >>> [read_name(name).kinds for name in ("808 Kick", "BassDrum", "Bells", "HH_open")]
    [('kick',), ('kick',), (), ('open hat',)]
    >>> [read_name(name).is_bass for name in ("808", "808 Kick", "Sub 2", "Bass drum")]
    [True, False, True, False]
    """
    words = words_of(name)
    kinds = kinds_named(re.sub(DOUBTFUL, "", words))
    is_kit = bool(re.search(KIT, words))
    is_808 = "808" in name and not (kinds or is_kit)
    is_bass = is_808 or (bool(re.search(BASS, words)) and "kick" not in kinds)
    is_pitched = is_bass or bool(re.search(PITCHED, words))
    role = next((role for role, pattern in ROLE_WORDS.items() if re.search(pattern, words)), None)
    role = "bass" if is_bass else role or ("drums" if kinds or is_kit else None)
    return Named(kinds, is_kit, is_bass, is_pitched, bool(re.search(SLICES, words)), role)
