import pytest

from phasewalk.errors import PhasewalkError
from phasewalk.parameters import AMOUNT, SEED, TAKES, assignments
from phasewalk.variation.settings import METHOD, PARAMETERS, resolve


def test_every_default_is_legal_and_every_name_unique():
    assert all(p.parse(p.default) == p.default for p in PARAMETERS)
    assert len({p.name for p in PARAMETERS}) == len(PARAMETERS)


def test_text_and_numbers_resolve_alike():
    typed = resolve(assignments(["amount = .40004", "takes=2.0", "method=Rotate", "seed=3"]))
    assert typed == resolve({"amount": 0.4, "takes": 2, "method": "rotate", "seed": 3})
    assert (typed[AMOUNT], typed[TAKES], typed[METHOD]) == (0.4, 2, "rotate")


def test_a_seed_is_drawn_if_absent():
    assert len({resolve({"seed": None})[SEED] for _ in range(5)}) > 1


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"amount": "40"}, "a number from 0 to 1"),
        ({"amount": "nan"}, "a number from 0 to 1"),
        ({"takes": 2.5}, "a whole number from 1 to 32"),
        ({"seed": 2**24}, "from 0 to 16777215"),
        ({"method": "wobble"}, "Use auto, walk"),
        ({"amuont": 1}, "Did you mean amount"),
    ],
)
def test_a_bad_value_is_named_with_its_range(given, words):
    with pytest.raises(PhasewalkError, match=words):
        resolve(given)
