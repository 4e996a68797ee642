"""Viterbi's algorithm, against a search of every path."""

from itertools import combinations, pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phasewalk.dynamics.paths import cheapest_cuts, cheapest_path

SEEDS, SIZES = st.integers(0, 10**6), st.integers(1, 4)


def searched(costs, tables):
    def cost(path):
        steps = sum(table[move] for table, move in zip(tables, pairwise(path), strict=True))
        return costs[range(len(costs)), path].sum() + steps

    return list(min(product(range(costs.shape[1]), repeat=len(costs)), key=cost))


@given(SEEDS, SIZES, SIZES, SIZES)
def test_a_batch_gives_each_problem_its_own_cheapest_path(seed, problems, stages, choices):
    rng = np.random.default_rng(seed)
    costs = rng.random((problems, stages, choices))
    tables = rng.random((problems, stages - 1, choices, choices))
    pairs = list(zip(costs, tables, strict=True))
    expected = [searched(*pair) for pair in pairs]
    assert cheapest_path(costs, tables).tolist() == expected
    assert [cheapest_path(*pair).tolist() for pair in pairs] == expected


@given(SEEDS, SIZES, SIZES)
def test_one_cost_for_any_change_is_a_table_with_a_free_diagonal(seed, stages, choices):
    rng = np.random.default_rng(seed)
    costs, changes = rng.random((stages, choices)), rng.random(stages - 1)
    tables = changes[:, None, None] * (1 - np.eye(choices))
    assert cheapest_path(costs, changes).tolist() == searched(costs, tables)


def test_a_tie_goes_to_the_lowest_choice_of_a_table_and_is_no_reason_for_a_change():
    costs = np.array([[0.0, 0], [1, 0]])
    assert cheapest_path(costs, np.zeros((2, 2))).tolist() == [0, 1]
    assert cheapest_path(costs, np.zeros(1)).tolist() == [1, 1]


@given(SEEDS, SIZES)
def test_the_cuts_are_the_cheapest(seed, count):
    edges = np.arange(7)
    runs = np.where(edges > edges[:, None], np.random.default_rng(seed).random((7, 7)), np.inf)
    ways = [(0, *cuts, 6) for cuts in combinations(range(1, 6), count - 1)]
    best = min(ways, key=lambda way: sum(runs[run] for run in pairwise(way)))
    assert cheapest_cuts(runs, count).tolist() == list(best[:-1])
