"""How much the device asks of Live for four takes, counted in the simulated Live."""

from benchmarks.daemon import daemon_process
from phasewalk.live.build import build_device
from tests.material import long_line
from tests.simlive.live import Live
from tools.pages import table


def counts(port, notes):
    live = Live()
    try:
        device = live.load(build_device(), Port=port, Seed=1, Hold=1)
        device.wait_for_link()
        live.add_clip(device.track, long_line(notes))
        before = live.api.calls
        device.press("Vary")
        spells = [live.api.calls - before]
        while "..." in device.status:
            before = live.api.calls
            live.tick(0.001)
            spells.append(live.api.calls - before)
        return [f"{notes:,}", sum(spells), max(spells), live.api.largest_write]
    finally:
        live.close()


def calls():
    with daemon_process() as (port, *_):
        rows = [counts(port, notes) for notes in (64, 5000)]
    return table(["Notes", "API calls", "Most without a pause", "Most notes in one write"], rows)
