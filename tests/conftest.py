import os
import socket
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers
from threadpoolctl import threadpool_limits

from phasewalk.daemon.server import Daemon
from phasewalk.live.build import build_device
from phasewalk.store.presets import save_tuned
from phasewalk.store.taste import Taste, save_taste
from phasewalk.threads import use_one_thread
from tests.simlive import script
from tests.simlive.live import Live

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    # Shrinking a clip can take minutes.
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whatever has been imported, so that its examples would
# depend on which tests a worker ran before.
providers._get_local_constants = lambda: providers._local_constants
# The tests already run on every core.
use_one_thread()
threadpool_limits(1)


@pytest.fixture(autouse=True)
def _scratch_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PHASEWALK_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def _repeatable_seeds(request, monkeypatch):
    """This does not reach a command in another process, so give that one a `--seed`."""
    seed = os.environ.get("PHASEWALK_TEST_SEED", "") + request.node.nodeid
    script.MATH_RANDOM.seed(seed)
    drawing = SimpleNamespace(randbelow=Random(seed).randrange)
    monkeypatch.setattr("phasewalk.variation.settings.secrets", drawing)


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """It learns no taste, or one test's Keep would change the takes of the next."""
    save_taste(folder := tmp_path_factory.mktemp("home"), Taste(is_on=False))
    with Daemon(0, folder, workers=1) as running:
        yield running


@pytest.fixture
def home(daemon, monkeypatch):
    """The shared daemon's data folder, as this test's own. It is left untuned."""
    monkeypatch.setenv("PHASEWALK_HOME", str(daemon.home))
    # A monitor would open on the take that an earlier test's device played.
    daemon._following.latest = None
    yield daemon.home
    save_tuned(daemon.home, {})


@pytest.fixture
def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def amxd():
    return build_device()


@pytest.fixture
def open_live():
    opened = []

    def open_one(**options):
        opened.append(Live(**options))
        return opened[-1]

    yield open_one
    for live in opened:
        live.close()


@pytest.fixture
def live(open_live):
    """Anything printed to the Max console fails the test."""
    running = open_live()
    yield running
    assert running.console == []
    assert running.symbols == set()
    assert len(set(running.api.invalid_ids)) == len(running.api.invalid_ids)


@pytest.fixture
def device(live, amxd, daemon):
    loaded = live.load(amxd, Port=daemon.port)
    loaded.wait_for_link()
    loaded.press("Window")
    return loaded
