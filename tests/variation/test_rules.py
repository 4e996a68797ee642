"""Each rule refuses a move that breaks it and no other, and lets a like move through."""

from typing import NamedTuple
from unittest.mock import patch

import pytest

from phasewalk import api
from phasewalk.compose import rules
from phasewalk.compose.gesture import EVERY_ROLE, Gesture
from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.tones import Tone
from phasewalk.music.clip import Clip, Note
from tests.material import line, played_by

KICK, SNARE, HAT, OPEN_HAT = 36, 38, 42, 46


def held(*chords):
    notes = (Note(pitch, 4 * bar, 4) for bar, chord in enumerate(chords) for pitch in chord)
    return Clip(tuple(notes), 4 * len(chords), name="chords")


TUNE = line([60, 62, 64, 65, 67, 65, 64, 62] * 2, 1, name="melody")
SCALE = line([60, 62, 64, 65, 67, 69, 71, 72, 72, 71, 69, 67, 65, 64, 62, 60], 1, name="melody")
BASS = line([36, 43, 36, 38, 40, 38, 36, 43] * 2, 1, name="bass")
C_MAJOR = held(*[(48, 52, 55)] * 4)
CHORDS = held((48, 55, 64), (45, 52, 60), (53, 57, 65), (55, 59, 62))
HITS = {KICK: (0, 2), SNARE: (1, 3), HAT: (0, 0.5, 1, 1.5, 2, 2.5, 3), OPEN_HAT: (3.5,)}
BEAT = Clip(tuple(Note(pad, at, 0.25) for pad in HITS for at in HITS[pad]), 4, name="drums")


class Move(NamedTuple):
    """The steps and pitches that go, and the steps, pitches and lengths that come."""

    gone: list
    new: list


def swap(step, old, new, length=4):
    return Move([(step, old)], [(step, new, length)])


def drop(step, pitch):
    return Move([(step, pitch)], [])


#: The rule, the clip, the options, a move that breaks the rule and one that does not.
CASES = [
    ("on_the_grid", TUNE, {}, Move([(4, 62)], [(5, 62, 2)]), Move([(4, 62)], [(6, 62, 2)])),
    ("no_new_ties", TUNE, {"counterpoint": True}, swap(12, 65, 64, 8), swap(12, 65, 64)),
    ("in_the_scale", TUNE, {}, swap(16, 67, 72), swap(16, 67, 69)),
    ("in_the_chord", TUNE, {"fit": [C_MAJOR]}, swap(16, 67, 69), swap(16, 67, 64)),
    ("no_new_mud", CHORDS, {}, Move([], [(0, 57, 16)]), Move([], [(0, 60, 16)])),
    ("no_wild_leaps", SCALE, {}, swap(4, 62, 71), swap(4, 62, 67)),
    ("no_wild_leaps", SCALE, {}, swap(4, 62, 72), swap(4, 62, 69)),
    ("anchors_stay", BASS, {}, drop(16, 40), drop(20, 38)),
    ("anchors_stay", BEAT, {}, drop(4, SNARE), drop(12, SNARE)),
    ("lock_holds", TUNE, {"lock": "rhythm"}, drop(4, 62), swap(4, 62, 64)),
    ("lock_holds", TUNE, {"lock": "pitch"}, swap(4, 62, 64), Move([(4, 62)], [(6, 62, 2)])),
    ("lock_holds", BEAT, {"pads": "snare"}, drop(2, HAT), drop(12, SNARE)),
    ("no_choked_hats", BEAT, {}, Move([], [(6, OPEN_HAT, 1)]), swap(6, HAT, OPEN_HAT, 1)),
    ("no_new_clashes", TUNE, {"fit": [C_MAJOR]}, swap(4, 62, 65), swap(4, 62, 64)),
    (
        "part_writing_holds",
        TUNE,
        {"fit": [BASS], "counterpoint": True},
        swap(4, 62, 67),
        swap(4, 62, 64),
    ),
]


def is_played(move, clip, options):
    def play(brief):
        kept = [tone for tone in brief.tones if tone[:2] not in move.gone]
        return kept + [Tone(*fields, 90, brief.tones[0].origin) for fields in move.new], "a move"

    gesture = Gesture("move", play, EVERY_ROLE, keeps=("rhythm", "pitch"))
    with patch.dict(GESTURES, move=gesture):
        try:
            return bool(played_by("move", clip, takes=1, **options))
        except api.PhasewalkError:
            return False


@pytest.mark.parametrize(
    ("name", "clip", "options", "bad", "good"), CASES, ids=[c[0] for c in CASES]
)
def test_a_rule_alone_refuses_the_move_that_breaks_it(name, clip, options, bad, good):
    assert is_played(good, clip, options)
    assert not is_played(bad, clip, options)
    with patch.object(rules, "RULES", [rule for rule in rules.RULES if rule.__name__ != name]):
        assert is_played(bad, clip, options)


def test_every_rule_has_a_case():
    assert {rule.__name__ for rule in rules.RULES} == {case[0] for case in CASES}
