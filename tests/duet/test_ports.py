"""Through real ports: JACK's sequencer and clock play, and FluidSynth and jack_midi_dump listen.

Each step waits for a condition, and no verdict rests on when anything happened.
"""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from phasewalk import api
from phasewalk.duet.messages import strikes
from tests.duet.jack import FONT, MISSING, PATIENCE, RATE, until
from tests.duet.playing import notes_in
from tests.material import ROOT, line, midi_file

pytestmark = pytest.mark.skipif(bool(MISSING), reason=MISSING)
JAM = (sys.executable, "-m", "phasewalk.cli", "jam", "--seed", 1)
CALL = (60, 64, 67, 65, 62)


def sequencer(jack):
    """It plays the call round and round, until it is disconnected."""
    notes = [each for n, pitch in enumerate(CALL) for each in (n * RATE // 8, pitch, RATE // 200)]
    client = jack.start("jack_midiseq", "player", len(CALL) * RATE // 8, *notes)
    jack.wait_for("player:out")
    return client


def struck(dump):
    return [message[1] for _, message in dump.messages() if strikes(message)]


def all_released(dump):
    statuses = [message[0] >> 4 for _, message in dump.messages()]
    return statuses.count(8) == statuses.count(9) and notes_in(dump.messages())


def test_it_answers_a_sequencer_on_a_synth_and_keeps_the_duet_when_the_port_goes(jack):
    dump, player = jack.dump(), sequencer(jack)
    jam = jack.start(*JAM, "--in", "player", "--record", "duet.mid")
    until(lambda: "Listening" in jam.text())
    witness = jack.dump("witness")
    jack.connect("player:out", "witness:input")
    audio = ("-a", "file", "-o", "audio.file.name=synth.raw", "-o", "audio.file.type=raw")
    jack.start("fluidsynth", "-q", "-m", "jack", *audio, FONT)
    for sink in ("dump:input", "midi_00"):
        jack.connect("Phasewalk out", sink)
    until(lambda: len(struck(witness)) > len(CALL))
    jack.run("jack_disconnect", "player:out", "Phasewalk in:input")
    until(lambda: len(struck(dump)) >= 3)
    # Silence is dithered.
    until(lambda: np.abs(np.fromfile("synth.raw", "<i2")).max(initial=0) > 100)
    jack.stop(player.process)
    assert jam.process.wait(PATIENCE) == 1
    assert jam.text().splitlines()[-1].startswith("The MIDI input 'player:out' has gone.")
    call, answer = api.read("duet.mid").clips
    assert (call.name, answer.name) == ("Call", "Answer")
    assert {note.pitch for note in call.notes} <= {*CALL}
    heard = until(lambda: all_released(dump))
    assert {note.pitch for note in heard} <= {note.pitch for note in answer.notes}


def test_a_loop_follows_jacks_clock_and_ctrl_c_releases_its_note(jack):
    dump = jack.dump()
    jack.start("jack_midi_clock", "-b", 380, "-B", "-d", 0)
    jack.wait_for("mclk_out")
    # By its own clock, the second note would come after two minutes.
    loop = midi_file("loop.mid", line([60, 64, 67, 72], 8, tempos=((0, 4),)))
    jam = jack.start(*JAM, "--in", loop, "--evolve", 64, "--clock", "mclk", "--out", "dump")
    until(lambda: struck(dump))
    jack.run("jack_transport", words="play\n")
    until(lambda: {64, 67} & {*struck(dump)})
    jam.process.send_signal(signal.SIGINT)
    assert jam.process.wait(PATIENCE) == 0
    until(lambda: all_released(dump))


MONITOR = """
import asyncio, subprocess, sys
from pathlib import Path
from phasewalk.history.database import History, summary_of
from phasewalk.history.packing import pack
from phasewalk.jobs import Job, run
from tests.monitor.driving import monitor, screen
from tests.material import line

async def main(port, home):
    async def sees(text):
        while text not in screen(app):
            await asyncio.sleep(0.02)

    job = Job((line([90, 91, 93, 95, 96, 95, 93, 91], 0.25),), (0,), (), {"seed": 1, "takes": 1})
    with History(home) as history:
        result = run(job)
        history.finish(history.add(job), "done", 0, "", pack(result), summary_of(result))
    async with monitor(port, home) as (app, _):
        while not app.takes.take:
            await asyncio.sleep(0.02)
        app.simulate_key("m")
        await sees("dump:input")
        app.simulate_key("enter")
        while not (app.ports.session and app.ports.session.machine.log.recent[1]):
            await asyncio.sleep(0.02)
        app.simulate_key("j")
        await sees("player:out")
        app.simulate_key("enter")
        await sees("Answer on")
        app.simulate_key("enter")
        await sees("player:out → dump:input")
        app.simulate_key("right")
        while len(app.ports.session.machine.log.recent[0]) < 5:
            await asyncio.sleep(0.02)
        subprocess.run(["jack_disconnect", "player:out", "Phasewalk in:input"], check=True)
        await sees(" notes, ")
        assert app.ports.session.machine.settings.values["amount"] == 0.55
        assert "▀" in screen(app) or "█" in screen(app)
        app.simulate_key("escape")
        await sees("Saved")

asyncio.run(main(int(sys.argv[1]), Path(sys.argv[2])))
"""


def test_the_monitor_loops_a_take_and_shows_tunes_and_saves_a_duet(jack, free_port):
    """In a process of its own, since a process keeps to the first JACK server that it meets."""
    dump = jack.dump()
    sequencer(jack)
    jack.environment["PYTHONPATH"] = str(ROOT)
    driver = jack.start(sys.executable, "-c", MONITOR, free_port, "home")
    until(lambda: driver.process.poll() is not None)
    assert driver.process.returncode == 0, driver.text()
    assert [clip.name for clip in api.read(Path("takes", "duet.mid")).clips] == ["Call", "Answer"]
    pitches = [note.pitch for note in until(lambda: all_released(dump))]
    assert pitches[0] > 80 > pitches[-1]
