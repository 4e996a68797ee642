"""The example client for Pure Data, against the real daemon."""

import queue
import shutil
import subprocess
import threading

import pytest

from phasewalk.history.database import History
from phasewalk.music.table import ticks
from tests.material import ROOT


@pytest.mark.skipif(not shutil.which("pd"), reason="Pure Data (pd) is not installed")
def test_pure_data_gets_the_take_that_the_daemon_made(daemon, free_port):
    options = ["-nogui", "-nosound", "-nomidi", "-nrt", "-stderr", "-noprefs"]
    options += ["-send", f"phasewalk {daemon.port} {free_port}"]
    command, lines = ["pd", *options, ROOT / "examples" / "phasewalk.pd"], queue.Queue()
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as pd:
        threading.Thread(target=lambda: [*map(lines.put, pd.stderr)], daemon=True).start()
        try:
            printed = [lines.get(timeout=120)]
            assert printed[0].startswith("note: ")
            with History(daemon.home) as history:
                job, result = history.music(history.entries(1)[0].id)
            notes = result.takes[0].parts[0].clip.notes
            printed += [lines.get(timeout=60) for _ in notes[1:]]
        finally:
            pd.kill()
    assert (len(job.clips[0].notes), len(result.takes)) == (8, 1)
    assert sorted(printed) == sorted(
        f"note: {n.pitch} {ticks(n.start)} {ticks(n.duration)} {n.velocity:g}\n" for n in notes
    )
