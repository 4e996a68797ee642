"""What answers are like, and what a duet learns."""

from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
from msgspec.structs import replace

from phasewalk.duet import memory
from phasewalk.duet.answers import Composer
from phasewalk.duet.calls import between
from phasewalk.duet.settings import duet_settings
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.music.key import C_MAJOR
from phasewalk.music.table import playing, tick_notes
from phasewalk.prediction.readout import bits
from phasewalk.style import learn
from tests.duet.likeness import echo, events_of, shared_figures
from tests.duet.playing import QUESTION, Driver, duet, notes_in, performed
from tests.material import BASS, CHORDS, DRUMS, MELODY, line, long_line, some

SETTINGS = duet_settings({"seed": 1})
WHITE = set(C_MAJOR.classes)


def rows(clip):
    return tick_notes(playing(clip))


def answers(call, count=3, **values):
    return [Composer().answer(call, duet_settings({"seed": n, **values})) for n in range(count)]


@pytest.mark.parametrize("call", [MELODY, BASS, CHORDS], ids=lambda clip: clip.name)
def test_an_answer_is_akin_to_the_call_in_its_key_and_closes_on_the_tonic_chord(call):
    found = answers(call)
    assert len({answer.clip.notes for answer in found}) == len(found)
    for answer in found:
        notes, close = rows(answer.clip), events_of(rows(answer.clip))[-1]
        assert echo(rows(call), notes) < 0.65
        assert shared_figures(rows(call), notes, pitched=True) > 0.3
        assert 0.7 < len(notes) / len(call.notes) < 1.4
        assert {note.pitch % 12 for note in notes} <= WHITE
        triad = {"A minor": {9, 0, 4}, "C major": {0, 4, 7}}[answer.key]
        assert {note.pitch % 12 for note in close} <= triad
        assert close[0].end - close[0].start >= 3840
        assert (len(close) >= 3) == (len(notes) > 2.5 * len(events_of(notes))) == (call is CHORDS)


@pytest.mark.parametrize("call", [MELODY, BASS, CHORDS, DRUMS], ids=lambda clip: clip.name)
def test_a_traded_answer_ends_within_its_turn(call):
    for seed in range(4):
        clip = Composer().answer(call, duet_settings({"seed": seed}), is_turn=True).clip
        assert call.end - 4 <= clip.notes[-1].start < max(n.end for n in clip.notes) <= call.end


def test_a_tune_comes_to_its_last_note_by_step():
    for answer in answers(MELODY, 8):
        assert 0 < abs(answer.clip.notes[-1].pitch - answer.clip.notes[-2].pitch) <= 2


def test_chords_keep_their_rhythm_and_end_with_a_cadence():
    for answer in answers(CHORDS, 8):
        *body, close = events_of(rows(answer.clip))
        tonic, last = close[0].pitch % 12, {note.pitch % 12 for note in body[-1]}
        assert tonic == {"A minor": 9, "C major": 0}[answer.key]
        assert any({(tonic + up) % 12, (tonic + up + 7) % 12} <= last for up in (5, 7, 10))
        assert [e[0].start for e in body] == [e[0].start for e in events_of(rows(CHORDS))][
            : len(body)
        ]


def test_power_chords_get_no_third():
    roots = (45, 45, 48, 48, 50, 50, 43, 43)
    notes = tuple(Note(root + up, n, 0.9) for n, root in enumerate(roots) for up in (0, 7, 12))
    for answer in answers(Clip(notes, 8), role="chords"):
        for event in some(events_of(rows(answer.clip))):
            assert {(note.pitch - event[0].pitch) % 12 for note in event} == {0, 7}


def test_the_pedal_comes_up_for_each_new_chord():
    for answer in answers(replace(CHORDS, pedal=((0, CHORDS.end),))):
        assert answer.clip.pedal
        for down, up in answer.clip.pedal:
            held = {note.pitch % 12 for note in answer.clip.notes if down <= note.start < up}
            assert len(held) <= 4


def test_two_answers_in_a_row_develop_a_tune_differently():
    composer, gestures = Composer(), []
    for _ in range(8):
        composer.learn(MELODY, answer := composer.answer(MELODY, SETTINGS), SETTINGS)
        gestures.append(answer.gesture)
    assert all(a != b for a, b in pairwise(gestures))


def test_a_drum_answer_says_what_changed_and_where():
    for answer in answers(DRUMS):
        assert answer.idea.count(", ") == 1
        assert answer.idea.endswith(f" in bar {DRUMS.length / 4:.0f}")


def test_a_few_hits_go_round_the_kit_unless_it_has_one_pad():
    call = Clip(tuple(Note(38, n / 2, 0.25) for n in range(3)), 2, percussion=True)
    assert [note.pitch for note in answers(call)[0].clip.notes] == [50, 47, 43, 36, 49]
    alone = answers(replace(call, percussion=False), role="drums")[0]
    assert {note.pitch for note in alone.clip.notes} == {38}


@pytest.mark.parametrize("role", ["melody", "bass", "chords", "piano", "drums"])
@pytest.mark.parametrize("pitches", [[0, 1], [127], [127, 125, 126, 120, 127], [0, 127] * 4])
def test_a_call_at_either_end_of_the_keyboard_is_answered(role, pitches):
    for answer in answers(line(pitches), role=role, density=1):
        assert {note.pitch for note in answer.clip.notes} <= {*range(128)}
        assert answer.idea


def test_drums_get_drums_on_their_channel_with_a_hit_to_land_on():
    sent = Driver(duet()).play(performed(between(DRUMS, 0, 8).notes, 0, 0.6, channel=9))
    assert {message[0] for _, message in sent} == {0x89, 0x99}
    notes = notes_in(sent, 0.6)
    assert {note.pitch for note in notes[-2:]} == {36, 49}
    assert notes[-1].start - notes[0].start == pytest.approx(8, abs=0.1)


def test_a_kit_on_another_channel_gets_only_pads_that_were_played():
    for answer in answers(replace(DRUMS, percussion=False)):
        assert answer.clip.notes != DRUMS.notes
        assert {note.pitch for note in answer.clip.notes} <= {note.pitch for note in DRUMS.notes}


@pytest.mark.parametrize("velocity", [35, 115])
def test_swing_and_dynamics_are_kept_with_no_clock(velocity):
    pitches = [60, 63, 65, 67, 70, 67, 65, 63, 65, 67, 63, 60, 58, 60, 63]
    call = [
        Note(p, n // 2 + n % 2 * 0.66, 0.3, velocity - 10 * (n % 2)) for n, p in enumerate(pitches)
    ]
    notes = notes_in(Driver(duet()).play(performed(call, 1, 0.45, jitter=0.008)), 0.45)
    phases = np.array([(note.start - notes[0].start + 0.15) % 1 - 0.15 for note in notes])
    assert np.median(phases[phases > 0.2]) == pytest.approx(0.66, abs=0.05)
    assert not ((phases > 0.42) & (phases < 0.56)).any()
    assert fmean(note.velocity for note in notes) == pytest.approx(velocity - 5, abs=6)
    assert {note.pitch % 12 for note in notes} <= {pitch % 12 for pitch in pitches}


def test_a_note_or_two_get_a_short_answer_in_the_key_heard_so_far():
    composer = Composer()
    composer.learn(line([62, 65, 69, 70, 69, 67, 65, 64, 62, 60, 62, 62]), None, SETTINGS)
    for pitches in ([67], [69, 67]):
        answer = composer.answer(line(pitches), SETTINGS)
        assert answer.key == "D minor"
        assert len(answer.clip.notes) == len(pitches) + 1
        assert answer.clip.notes[-1].pitch % 12 in (2, 5, 9)


@pytest.mark.parametrize("up", [2, 4])
def test_a_call_in_another_key_is_answered_in_that_key(up):
    composer, call = Composer(), Clip(tuple(replace(n, pitch=n.pitch + up) for n in QUESTION), 8)
    composer.learn(MELODY, None, SETTINGS)
    pitches = {note.pitch for note in composer.answer(call, SETTINGS).clip.notes}
    assert {(pitch - up) % 12 for pitch in pitches} <= WHITE


def test_a_very_long_call_gets_sixteen_bars_and_all_of_it_is_learned():
    driver = Driver(duet(tempo=120))
    notes = notes_in(driver.play(performed(long_line(480).notes)))
    assert 56 <= notes[-1].end - notes[0].start <= 68
    assert driver.machine.composer.memory.notes == 480


def test_amount_density_and_register_steer_the_answer():
    def mean(measure, **values):
        return fmean(measure(rows(answer.clip)) for answer in answers(MELODY, 2, **values))

    def kinship(notes):
        return echo(rows(MELODY), notes) + shared_figures(rows(MELODY), notes, pitched=True)

    assert mean(kinship, amount=0) > mean(kinship, amount=1) + 0.3
    assert mean(len, density=1) > 1.3 * mean(len, density=-1)
    assert mean(lambda notes: fmean(note.pitch for note in notes), register=-1) < 66


THIRDS, STEPS = [60, 64, 67, 71, 67, 64] * 4, [60, 62, 64, 65, 64, 62] * 4


def surprise(composer, pitches):
    """In bits a note, for a line in C major."""
    line = np.array(pitches)
    return bits(composer.memory.style.model.chances(line, online=False), line)[1:].mean()


def test_what_was_played_before_shapes_the_answer_and_the_memory_stays_bounded(monkeypatch):
    monkeypatch.setattr(memory, "COUNTED", 30)
    composers = Composer(), Composer()
    for composer, habit in zip(composers, (THIRDS, STEPS), strict=True):
        for _ in range(6):
            composer.learn(line(habit), None, SETTINGS)
        assert sum(map(len, composer.memory.style.model.experts.pieces)) <= 30
    thirds, steps = ([surprise(c, h) for h in (THIRDS, STEPS)] for c in composers)
    assert thirds[0] + 2 < thirds[1]
    assert steps[1] + 2 < steps[0]
    seeds = [duet_settings({"seed": n}) for n in range(12)]
    first, second = ([c.answer(MELODY, each) for each in seeds] for c in composers)
    assert any(
        a != b and "new ending" in a.idea + b.idea for a, b in zip(first, second, strict=True)
    )


def test_it_starts_from_a_style_and_leaves_that_as_it_was():
    style = learn([Piece("", (line(THIRDS),))])
    weights, composer = style.model.experts.readout.weights.copy(), Composer(style)
    for _ in range(2):
        surprises = [surprise(composer, h) for h in (THIRDS, [60, 69, 62, 72] * 4)]
        assert surprises[0] + 2 < surprises[1]
        assert composer.answer(MELODY, SETTINGS).clip.notes
        composer.learn(line(STEPS * 2), None, SETTINGS)
    assert (style.model.experts.readout.weights == weights).all()
