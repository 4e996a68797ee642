import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasewalk.prediction.contexts import Contexts, predict_online
from phasewalk.prediction.ensemble import member_for, play
from phasewalk.prediction.experts import adapted
from phasewalk.prediction.mixture import online_chances, train
from phasewalk.prediction.readout import bits, log_softmax, ridge, softmax
from phasewalk.prediction.reservoir import reservoir
from phasewalk.prediction.segments import by_notes, by_windows
from phasewalk.prediction.votes import VOTES
from tests.prediction.witness import reservoirpy_twin

WAVES = ((30, 3, 0), (20, 1.5, 10))


@pytest.mark.parametrize("neurons", [50, 300])
def test_states_match_reservoirpys(neurons):
    ours, rng = reservoir(neurons, 12, radius=0.7, leak=0.25, gain=0.3), np.random.default_rng(0)
    sequences = [rng.integers(12, size=size) for size in (5, 90, 1, 40)]
    states = np.split(ours.states_before(sequences), [5, 95, 96])
    theirs = reservoirpy_twin(ours).run(np.eye(12)[sequences[1]])
    assert states[1][1:] == pytest.approx(theirs[:-1], abs=1e-5)
    for found, sequence in zip(states, sequences, strict=True):
        assert not found[0].any()
        assert found[1:] == pytest.approx(ours.run(ours.inputs[sequence])[:-1], abs=1e-5)
    assert np.abs(np.linalg.eigvals(ours.weights)).max() == pytest.approx(0.7, abs=1e-3)


@pytest.mark.parametrize("count", [10, 200])
def test_ridge_matches_scikit_learns(count):
    from sklearn.linear_model import Ridge

    states, targets = np.random.default_rng(0).random((2, count, 30), np.float32)
    expected = Ridge(2).fit(states, targets).predict(states)
    assert ridge(states, targets, 2)(states) == pytest.approx(expected, abs=1e-4)


def test_a_long_ridge_on_symbols_matches_scikit_learns():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    states, targets = rng.random((9000, 30), np.float32), np.eye(40)[rng.integers(40, size=9000)]
    expected = Ridge(2).fit(states, targets).predict(states)
    assert ridge(states, targets, 2)(states) == pytest.approx(expected, abs=1e-5)


def test_ppm_gives_the_chances_worked_by_hand():
    # After 0 came 1 twice. The second was no news, so order 0 counts 0 twice and 1 once.
    chances, longest = Contexts(3, 1, 0.5).fit([bytes([0, 1, 0, 1])]).predict(bytes([0]))
    plain = np.array([1.5, 0.5, 0]) / 3 + 1 / 9
    assert (chances, longest) == (pytest.approx(np.array([0, 0.75, 0]) + plain / 4), 1)


@given(st.lists(st.integers(0, 4), max_size=40), st.sampled_from([None, 0.7]))
def test_context_chances_are_a_distribution(symbols, discount):
    chances, _ = Contexts(5, 3, discount).fit([bytes(symbols)]).predict(bytes(symbols))
    assert sum(chances) == pytest.approx(1)
    assert min(chances) > 0


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(0, 5))
def test_predicting_online_is_learning_symbol_by_symbol(symbols, order):
    model = Contexts(5, order, 0.7)
    chances, longest = predict_online(np.array(symbols), 5, order, 0.7)
    for n, symbol in enumerate(symbols):
        expected, length = model.predict(bytes(symbols[:n]))
        assert (chances[n].tolist(), longest[n]) == (expected.tolist(), length)
        model.update(bytes(symbols[:n]), symbol)


def test_adapting_in_blocks_is_adapting_note_by_note():
    rng = np.random.default_rng(0)
    states, pitches = rng.standard_normal((150, 20), np.float32), rng.integers(60, 64, 150)
    weights, expected = np.zeros((128, 20)), []
    for state, pitch in zip(states, pitches, strict=True):
        expected.append(log_softmax(weights @ state))
        error = np.eye(128)[pitch] - softmax(weights @ state)
        weights += 2 * np.outer(error, state) / (state @ state + 1e-3)
    found = adapted(states, np.zeros((150, 128), np.float32), pitches)
    assert found == pytest.approx(np.array(expected), abs=1e-2)


@pytest.fixture(scope="module")
def scales():
    climb = np.array([0, 2, 4, 5, 7, 9, 11, 12, 7, 4] * 14)
    return train([climb + root for root in range(50, 66)])


def test_the_mixture_learns_a_figure_and_hears_it_in_a_new_key(scales):
    figure = 46 + np.array([0, 2, 4, 5, 7, 9, 11, 12, 7, 4] * 2)
    assert bits(scales.chances(figure, online=False), figure)[3:].mean() < 0.5
    assert bits(scales.chances(figure[::-1], online=False), figure[::-1]).mean() > 4


def test_no_opinion_looks_ahead(scales):
    pitches = np.random.default_rng(0).integers(55, 70, 300)
    other = np.append(pitches[:270], pitches[270:] + 1)
    for model in (scales, None):
        first, second = (online_chances(each, model) for each in (pitches, other))
        assert first[:271] == pytest.approx(second[:271], abs=1e-4)
        assert first[271:] != pytest.approx(second[271:], abs=1e-4)


def test_playing_on_expects_what_scoring_does(scales):
    pitches, network = np.array([60, 62, 64, 65, 67, 69, 71, 72, 67]), scales.experts.network
    state = network.run(network.inputs[pitches[:-1]])[-1:]
    expected = scales.chances(pitches, online=False)[-1]
    assert scales.next_chances(pitches[None, :-1], state)[0] == pytest.approx(expected, abs=1e-4)


def sine(wave, times):
    height, period, centre = wave
    return height * np.sin(times / period) + centre + 30


def share_on(wave, symbols):
    """Of the runs of 20 that lie within an RMS of 3 of the wave, at its best phase."""
    runs = np.lib.stride_tricks.sliding_window_view(symbols, 20)
    ideal = sine(wave, np.arange(20) + np.linspace(0, 2 * np.pi * wave[1], 120)[:, None])
    return np.mean(((runs[:, None] - ideal) ** 2).mean(axis=2).min(axis=1) < 9)


@pytest.mark.parametrize("seed", range(3))
def test_a_weighted_vote_holds_two_sines_and_an_equal_vote_does_not(seed):
    rng = np.random.default_rng(seed)
    songs = [sine(wave, np.arange(3000)).round().astype(int) for wave in WAVES]
    members = [member_for(s, s[:, None], 61, rng, neurons=50, sharpness=None) for s in songs]

    def least_held(vote):
        played = [play(members, VOTES[vote](2), song[:50], 300, None)[0] for song in songs]
        return min(map(share_on, WAVES, played))

    assert least_held("likelihood") > 0.9
    assert least_held("equal") < 0.5


@pytest.mark.parametrize("name", ["likelihood", "logistic", "kalman"])
def test_a_weighted_vote_follows_whoever_is_right_lately(name):
    vote, opinions = VOTES[name](2), np.array([[0.8, 0.2], [0.2, 0.8]])
    for symbol in (0, 1):
        for _ in range(400):
            vote.update(opinions, symbol)
        assert vote.chances(opinions)[symbol] > 0.7


def test_cuts_fall_where_the_texture_changes():
    rng = np.random.default_rng(0)
    textures = (([60, 64, 67], 0.5, 90), ([38, 45, 42], 1, 20), ([82, 85, 89, 80], 0.25, 160))
    pitches = np.concatenate([rng.choice(notes, count) for notes, _, count in textures])
    gaps = np.concatenate([np.full(count, gap) for _, gap, count in textures])
    for cutter in (by_notes, by_windows):
        assert cutter(np.cumsum(gaps) - gaps, pitches, 3) == pytest.approx([0, 90, 110], abs=4)
