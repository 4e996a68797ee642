import pytest

from phasewalk.daemon.server import Daemon
from phasewalk.history.database import History


@pytest.fixture(scope="module")
def own_daemon(tmp_path_factory):
    with Daemon(0, tmp_path_factory.mktemp("home"), workers=1) as running:
        yield running


@pytest.fixture
def daemon(own_daemon):
    """With an empty history and nothing tuned."""
    with History(own_daemon.home) as history:
        history.delete([entry.id for entry in history.entries()])
    (own_daemon.home / "tuned.json").unlink(missing_ok=True)
    return own_daemon
