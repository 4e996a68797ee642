import pytest

from tests.duet.jack import Jack


@pytest.fixture
def jack():
    with Jack() as running:
        yield running
