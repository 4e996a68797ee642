"""Trading bars with a real DAW. It loops, so a busy machine only makes the test wait more laps."""

from bisect import bisect_left
from collections import Counter
from itertools import pairwise

import pytest

from phasewalk import api
from phasewalk.duet.messages import releases, strikes
from phasewalk.music.clip import Clip, Note
from tests.duet.ardour import MISSING, ardour_on_jack
from tests.duet.jack import PATIENCE, until
from tests.duet.test_ports import JAM

#: Two bars, and two of rest. Without the clock it is heard at half its tempo, and never answered.
PLAYED = ((60, 0, 2), (64, 2, 1), (65, 3, 1), (67, 4, 2), (62, 6, 1.5))
CALL = Clip(tuple(Note(p, at, 0.9 * beats) for p, at, beats in PLAYED), 16, tempos=((0, 200),))
PERIOD, SLACK = 60 / 200, 0.5


def answers_in_time(dump):
    """The pitches of each answer that has its bars, from the downbeat, and is wholly released."""
    timed = dump.messages()
    laps = [time for time, message in timed if message[:2] == (0x90, 60)]
    answers = [each for each in timed if each.message[0] in (0x81, 0x91)]
    found = []
    for start, stop in pairwise(laps):
        first, last = (bisect_left(answers, (time + SLACK * PERIOD,)) for time in (start, stop))
        lap = [((time - start) / PERIOD, message) for time, message in answers[first:last]]
        struck = [message[1] for _, message in lap if strikes(message)]
        is_released = sorted(struck) == sorted(m[1] for _, m in lap if releases(m))
        if len(struck) >= 3 and is_released and abs(lap[0][0] - 8) < SLACK:
            found.append(struck)
    return found


@pytest.fixture
def daw():
    with ardour_on_jack(CALL) as running:
        yield running


@pytest.mark.skipif(bool(MISSING), reason=MISSING)
def test_it_follows_ardours_clock_round_a_loop_and_trades_two_bars(daw):
    jack, ardour = daw
    dump = jack.dump()
    ports = "--in", "Call/midi_out", "--clock", "MIDI Clock out", "--out", "Answer/midi_in"
    jam = jack.start(*JAM, *ports, "--trade", 2, "--record", "duet.mid")
    until(lambda: "Listening" in jam.text())
    for track in ("Call", "Answer"):
        jack.connect(f"{track}/midi_out", "dump:input")
    ardour.press_enter()
    until(lambda: len(answers_in_time(dump)) >= 2)
    heard = answers_in_time(dump)[:2]
    jack.stop(jam.process)
    ardour.press_enter()
    ardour.process.wait(PATIENCE)
    assert jam.process.returncode == 0, jam.text()
    call, answer = (Counter(n.pitch for n in clip.notes) for clip in api.read("duet.mid").clips)
    assert call.keys() == {pitch for pitch, _, _ in PLAYED}
    assert Counter(heard[0] + heard[1]) <= answer
