"""Taking turns, exactly: the state machine in simulated time."""

import math
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk.duet.answers import Answer
from phasewalk.duet.channels import Source
from phasewalk.duet.log import Log
from phasewalk.duet.loopback import Loopback
from phasewalk.duet.loops import Evolution, Loop
from phasewalk.duet.messages import CONTINUE, POSITION, START, STOP, TICK, Timed, strikes
from phasewalk.duet.settings import duet_settings
from phasewalk.music.clip import Note, Piece
from tests.duet.playing import QUESTION, Driver, duet, notes_in, performed, ticking
from tests.material import MELODY, line

near = partial(pytest.approx, abs=1e-6)


class OctaveUp:
    """A composer whose answer is known, so that its timing can be told exactly."""

    def __init__(self):
        self.learned = []

    def answer(self, call, settings, **_):
        notes = tuple(replace(note, pitch=note.pitch % 116 + 12) for note in call.notes)
        return Answer(replace(call, notes=notes), "an octave up", "")

    def learn(self, call, answer, settings):
        self.learned.append(len(call.notes))


def driver(echo=None, seconds=0.0, **values):
    return Driver(duet(composer=OctaveUp(), **values), lambda task: task.run() or seconds, echo)


def starts(timed, period=0.5):
    return [note.start for note in notes_in(timed, period)]


def later(beats, notes=QUESTION):
    return [note.start + beats for note in notes]


SHORT = QUESTION[:-1]


@pytest.mark.parametrize(
    ("call", "delay"), [(SHORT, 8), (QUESTION, 8), ((*QUESTION, Note(67, 7, 1)), 10)]
)
def test_with_a_clock_the_answer_keeps_the_calls_place_in_the_bar_or_the_half_bar(call, delay):
    sent = driver().play(ticking(24) + performed(call))
    assert starts(sent) == pytest.approx(later(delay, call), abs=1e-3)


@pytest.mark.parametrize("bpm", [76, 97, 132])
def test_with_no_clock_it_finds_the_tempo_of_loose_playing_and_comes_in_on_a_beat(bpm):
    playing = driver()
    sent = playing.play(performed(QUESTION, 0.3, 60 / bpm, jitter=0.012))
    assert 60 / playing.machine.found == pytest.approx(bpm, rel=0.03)
    first = starts(sent, 60 / bpm)[0] - 0.3 * bpm / 60
    assert round(first) in (8, 9, 10)
    assert first == pytest.approx(round(first), abs=0.1)


def test_with_no_clock_a_waltz_is_answered_on_its_own_downbeat():
    bars = [Note(60 + n + 4 * (at == 2), 3 * n + at, 2 - at / 2) for n in range(4) for at in (0, 2)]
    assert starts(driver().play(performed(bars, 0, 0.45)), 0.45)[0] == pytest.approx(15, abs=0.01)


def test_the_answer_is_made_in_the_pause_and_a_late_one_still_comes_on_a_beat():
    quick, slow = driver(seconds=0.3), driver(seconds=1.2)
    for each, delay in ((quick, 8), (slow, 10)):
        assert starts(each.play(ticking(24) + performed(QUESTION)))[0] == near(delay)
    assert quick.machine.lateness == 0
    assert slow.machine.lateness > 0.5


def test_it_yields_at_the_players_first_note_and_answers_the_new_call():
    playing, back = driver(), 0.5 * 11.2
    sent = playing.play(ticking(40) + performed(QUESTION) + performed(SHORT[:3], back))
    first = [note for note in notes_in(sent) if note.start < 12]
    assert first[-1].end == near(11.2)
    assert [note.pitch for note in notes_in(sent)[len(first) :]] == [72, 74, 76]
    assert playing.machine.composer.learned == [10, 3]


def test_a_player_who_had_only_taken_a_breath_is_answered_whole_and_then_given_longer():
    playing, call = driver(), performed(QUESTION) + performed(QUESTION, 4.2)
    playing.play(call)
    again = notes_in(playing.play([Timed(time + 20, message) for time, message in call]))
    assert playing.machine.composer.learned == [20, 20]
    assert len(again) == 20


def test_an_answer_is_shortened_to_the_room_that_the_player_left_for_the_last():
    call = (*QUESTION, Note(67, 7, 1))
    sent = driver().play(ticking(40) + performed(call) + performed(call, 8))
    second = [note for note in notes_in(sent) if note.start > 24]
    assert (second[0].start, len(second)) == (near(26), 9)


def test_a_player_who_keeps_leaving_little_room_gets_answers_that_end_in_it():
    call = (*QUESTION, Note(67, 7, 1))
    calls = [each for at in (0, 7, 14) for each in performed(call, at)]
    answers = starts(driver().play(ticking(60) + calls))
    assert [round(answers[-1] - 38, 1), len([start for start in answers if start > 37])] == [3, 6]


def test_a_held_key_delays_the_answer_but_not_for_ever_and_a_held_pedal_not_at_all():
    held = driver().play([*ticking(40), *performed(SHORT), Timed(3, (0x90, 50, 80))])
    assert starts(held)[0] == near(16)
    pedalled = driver().play([*ticking(24), Timed(0, (0xB0, 64, 127)), *performed(SHORT)])
    assert starts(pedalled)[0] == near(8)
    assert [message for _, message in pedalled if message[0] == 0xB0] == [(0xB0, 64, 0)]


def test_bars_are_traded_on_the_bar_lines_though_the_player_plays_up_to_them_and_lands():
    full = [Note(60 + n, n / 2, 0.5) for n in range(17)]
    calls = performed(full, 2) + performed(QUESTION, 10)
    sent = driver(trade=2, seconds=0.2).play(ticking(40) + calls)
    assert starts(sent) == pytest.approx([*later(12, full[:15]), *later(28)], abs=1e-3)


def test_a_pickup_belongs_to_the_next_bar_and_a_late_start_keeps_the_form():
    calls = performed([Note(55, -0.5, 0.5), *QUESTION], 2) + performed(SHORT[:3], 12)
    sent = driver(trade=2).play(ticking(40) + calls)
    assert starts(sent) == pytest.approx([*later(12), *later(32, SHORT[:3])], abs=1e-3)


@pytest.mark.parametrize("tempo", [0, 100])
def test_bars_are_traded_with_no_clock(tempo):
    calls = [
        each for at in (1, 1 + 16 * 0.6) for each in performed(QUESTION, at, 0.6, jitter=0.008)
    ]
    found = [start - 1 / 0.6 for start in starts(driver(trade=2, tempo=tempo).play(calls), 0.6)]
    assert found == pytest.approx([*later(8), *later(24)], abs=0.2)


def test_the_answer_follows_a_change_of_tempo():
    clock = ticking(9) + ticking(12, 4.5, 0.8, first=None)
    last = notes_in(driver().play(clock + performed(QUESTION)), 1)[-1]
    assert last.start == pytest.approx(4.5 + 0.8 * (QUESTION[-1].start - 1), abs=1e-3)


def test_stop_ends_the_answer_and_a_lost_clock_does_not():
    stopped = notes_in(driver().play([*ticking(9.5), Timed(4.75, (STOP,)), *performed(QUESTION)]))
    assert (len(stopped), stopped[-1].end) == (3, near(9.5))
    assert starts(driver().play(ticking(9.5) + performed(QUESTION))) == pytest.approx(
        later(8), abs=1e-3
    )


def test_a_daw_that_goes_round_its_loop_does_not_cut_the_answer():
    seam = [Timed(5.999, message) for message in ((STOP,), (POSITION, 0, 0))]
    clock = ticking(12) + seam + ticking(12, 6, first=CONTINUE)
    assert starts(driver().play(clock + performed(QUESTION))) == pytest.approx(later(8), abs=1e-3)


def test_ticks_with_no_start_give_the_tempo_and_the_playing_gives_the_beat():
    sent = driver().play(ticking(40, period=0.3, first=None) + performed(QUESTION, 1.13, 0.3))
    found = [start - 1.13 / 0.3 for start in starts(sent, 0.3)]
    assert found == pytest.approx(later(10), abs=0.02)


@pytest.mark.parametrize("delay", [0.001, 0.05, 0.3])
@pytest.mark.parametrize("trade", [0, 2])
def test_it_does_not_answer_or_yield_to_its_own_notes_coming_back(delay, trade):
    timed = ticking(60) + performed(QUESTION) + performed(SHORT, 5.6)
    assert driver(delay, trade=trade).play(timed) == driver(trade=trade).play(timed)


def test_a_loopback_that_drops_some_notes_is_still_known():
    loopback = Loopback()
    for n, pitch in enumerate([60, 62, 64, 30, 65, 31, 67, 69]):
        loopback.sent(n / 4, (0x90, pitch, 90))
        assert pitch < 36 or loopback.is_own(n / 4 + 0.1, (0x95, pitch, 90))
    assert not loopback.is_own(2, (0x90, 69, 90))


def test_with_no_loopback_it_yields_even_to_the_very_note_that_it_is_playing():
    same = performed([replace(QUESTION[5], pitch=QUESTION[5].pitch + 12, start=0)], 5.6)
    first = notes_in(driver().play(ticking(24) + performed(QUESTION) + same))[:6]
    assert first[-1].end == near(11.2)


BYTE = st.sampled_from([0, 36, 60, 61, 64, 66, 123, 127])
MESSAGES = st.one_of(
    st.tuples(st.sampled_from([0x90, 0x90, 0x91, 0x99, 0x80, 0xB0, 0xE0]), BYTE, BYTE),
    st.sampled_from(
        [
            (START,),
            (STOP,),
            (CONTINUE,),
            (TICK,),
            (POSITION, 9, 0),
            (0x90, 60),
            (0xC0, 5),
            (0xFE,),
            (),
        ]
    ),
    st.just("ticks"),
)
GAPS = st.sampled_from([0, 0, 0.001, 0.02, 0.125, 0.25, 0.5, 0.7, 1.5, 3, 7])
STREAMS = st.lists(st.tuples(GAPS, MESSAGES), min_size=4, max_size=30)


def assert_nothing_sticks(playing, stream, more):
    timed, now = [], 0.0
    for gap, message in stream:
        now += gap
        timed += ticking(3, now, first=None) if message == "ticks" else [Timed(now, message)]
    playing.play(timed, until=now + more)
    sent = playing.sent + [Timed(math.inf, m) for m in playing.machine.close(playing.now)]
    for channel in range(16):
        for pedal in (64, 66):
            assert [m[2] for _, m in sent if m[:2] == (0xB0 | channel, pedal)][-1:] in ([], [0])
    assert playing.machine.advance(playing.now + 60) == []
    return sent


@settings(max_examples=100)
@given(STREAMS, GAPS, st.sampled_from([0, 1]), st.booleans(), st.sampled_from([0, 0.9]))
def test_no_note_sticks_whatever_comes_in_and_whenever_it_ends(stream, more, trade, thru, seconds):
    playing = driver(seconds=seconds, trade=trade, thru=thru)
    notes_in(assert_nothing_sticks(playing, stream, more))


@settings(max_examples=25)
@given(STREAMS, st.sampled_from([0, 1]))
def test_real_answers_to_any_input_end_by_themselves(stream, trade):
    playing = Driver(duet(trade=trade))
    assert_nothing_sticks(playing, stream, 200)
    notes_in(playing.sent)


@settings(max_examples=40)
@given(STREAMS, GAPS)
def test_no_note_of_a_loop_sticks(stream, more):
    loop = Loop(Source(Piece("", (MELODY,))).channels(), duet_settings({}), Log())
    notes_in(assert_nothing_sticks(Driver(loop), stream, more))


SCALE = line([60, 62, 64, 65, 67, 69, 71, 72], 1)


def test_a_loop_keeps_its_own_time_until_a_clock_starts_stops_and_moves_it():
    playing = Driver(Loop(Source(Piece("", (SCALE,))).channels(), duet_settings({}), Log()))
    clock = [*ticking(2.5, 1.2, 0.8), Timed(3.2, (STOP,)), Timed(4, (POSITION, 24, 0))]
    sent = playing.play(clock + ticking(3, 5, 0.8, CONTINUE), until=7)
    struck = [(round(time, 3), message[1]) for time, message in sent if strikes(message)]
    own, started = [(0, 60), (0.5, 62), (1, 64)], [(1.2, 60), (2, 62), (2.8, 64)]
    assert struck == [*own, *started, (5, 71), (5.8, 72), (6.6, 60)]
    assert Timed(3.2, (0x80, 64, 0)) in sent


def test_a_new_take_comes_in_after_so_many_bars_or_on_the_next_bar_line_once_it_is_ready():
    for seconds, first in ((0, "Bar 5"), (10, "Bar 6")):
        source, log = Source(Piece("", (SCALE, SCALE, MELODY)), [2]), Log()
        loop = Evolution(source, duet_settings({"evolve": 4, "seed": 1}), log, 12, None)
        sent = Driver(loop, lambda task, seconds=seconds: task.run() or seconds).play([])
        laps = [
            [
                (round(n.start - 16 * lap, 2), n.pitch)
                for n in notes_in(sent, 0.6)
                if (n.start + 0.01) // 16 == lap
            ]
            for lap in range(4)
        ]
        assert laps[0] == [(round(note.start, 2), note.pitch) for note in MELODY.notes]
        assert laps[0] != laps[1] != laps[2]
        assert not laps[3]
        assert log.lines[0][1].startswith(first)
        assert {message[0] for _, message in sent} == {0x82, 0x92}
