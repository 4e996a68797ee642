"""What is said about the chords and the tune: phrases, pedals, non-chord notes and the form."""

from typing import Any

import numpy as np

from phasewalk.music.table import ticks
from phasewalk.report.harmonies import Entry, cadential_six_fours
from phasewalk.report.named_forms import named_form
from phasewalk.report.non_chord import non_chord_notes
from phasewalk.report.pedals import pedals
from phasewalk.report.phrases import phrases
from phasewalk.report.subject import Subject
from phasewalk.report.tune import Tune

#: A shorter piece is one phrase or two, and its phrases are not looked for.
LEAST_BARS = 8


def commentary(subject: Subject, tune: Tune, tonal: dict[str, Any]) -> dict[str, Any]:
    """Of a whole piece."""
    chords = tonal.get("chords")
    has_phrases = "key" in tonal and len(subject.played_bars) >= LEAST_BARS
    return {
        "form": named_form(subject, tune) if has_phrases else None,
        "phrases": phrases(subject, tune, tonal.get("cadences", [])) if has_phrases else [],
        "pedals": pedals(subject, tonal["keys"]) if chords else [],
        "six_fours": cadential_six_fours(chords) if chords else [],
        "non_chord_notes": non_chord_notes(subject, chords) if chords else [],
    }


def in_excerpt(found: dict[str, Any], excerpt: Subject) -> dict[str, Any]:
    """What the whole piece's commentary has in the excerpt's bars. An excerpt has no form."""
    ruler = excerpt.ruler

    def is_shown(entry: Entry) -> bool:
        start = ticks(entry["start"] if "start" in entry else entry["last_downbeat"])
        last = ticks(entry["end"]) - 1 if "end" in entry else start
        first_bar, last_bar = ruler.index(np.array([start, last]))
        return bool(ruler.is_chosen[first_bar : last_bar + 1].any())

    return {
        name: None if name == "form" else list(filter(is_shown, entries))
        for name, entries in found.items()
    }
