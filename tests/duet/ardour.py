"""Ardour with no screen, as a client of the tests' JACK server."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from tests.duet.jack import MISSING as JACK_MISSING
from tests.duet.jack import PATIENCE, Jack, until
from tests.material import midi_file

PROGRAMS = ("ardour7-lua", "ardour7-new_empty_session")
MISSING = JACK_MISSING or ("" if all(map(shutil.which, PROGRAMS)) else "Ardour 7 is absent")
#: Ardour's ticks to a beat.
TICKS = 1920
#: As it loads, Ardour 7.3 sometimes garbles its requests to JACK and loses the connection. That is
#: before Phasewalk runs, so both are started again.
GARBLED, STARTS = ("CheckRead error", "Unknown request", "[ERROR]: JACK"), 20

ADD_TRACKS = """
AudioEngine:set_backend("None (Dummy)", "", "")
load_session(arg[1], "duet")
local midi = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
for _, name in ipairs({"Call", "Answer"}) do
    Session:new_midi_track(midi, midi, false, ARDOUR.PluginInfo(), nil, nil, 1, name,
        ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, false)
end
Session:save_state("", false, false, false, false, false)
close_session()
"""
#: It waits for a line of input before it plays, and for another before it ends.
PLAY = """
AudioEngine:set_backend("JACK", "ardour", "")
load_session(arg[1], "duet")
ARDOUR.config():set_send_midi_clock(true)
print("Loaded")
io.stdout:flush()
io.read()
Session:request_play_loop(true, true)
Session:request_roll(ARDOUR.TransportRequestSource.TRS_UI)
io.read()
close_session()
"""


@contextmanager
def ardour_on_jack(clip):
    """The track Call loops the clip. The track Answer passes its input on, on channel 2."""
    home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(Path.cwd()))
    folder = Path("duet").resolve()
    Path("tracks.lua").write_text(ADD_TRACKS, encoding="utf-8")
    Path("play.lua").write_text(PLAY, encoding="utf-8")
    for command in (("ardour7-new_empty_session", folder), ("ardour7-lua", "tracks.lua", folder)):
        subprocess.run(command, env=os.environ | home, check=True, timeout=PATIENCE)
    midi_file(folder / "interchange" / "duet" / "midifiles" / "call.mid", clip)
    _set_up(folder / "duet.ardour", clip)
    for _ in range(STARTS):
        with Jack() as jack:
            jack.environment |= home
            ardour = jack.start("ardour7-lua", "play.lua", folder)
            if _loads(jack, ardour):
                yield jack, ardour
                return
            jack.abandon()
    raise AssertionError("Ardour never started.")


def _loads(jack, ardour):
    def has_failed():
        said = jack.log.text() + ardour.text()
        return ardour.process.poll() is not None or any(text in said for text in GARBLED)

    until(lambda: "Loaded" in ardour.text() or has_failed())
    return not has_failed()


def _set_up(path, clip):
    """Only Ardour's window can import a file, so the clip is written into the project."""
    tree = ElementTree.parse(path)
    length = f"b{round(clip.length * TICKS)}"

    def add(parent, tag, number, **attributes):
        ElementTree.SubElement(tree.find(parent), tag, id=str(9000 + number), **attributes)

    add("Sources", "Source", 0, name="call.mid", type="midi", flags="", origin="")
    sources = {"source-0": "9000", "master-source-0": "9000", "type": "midi"}
    place = {"start": "b0", "length": f"{length}@b0"}
    add("Playlists/Playlist[@name='Call']", "Region", 1, name="call", **sources, **place)
    add("Locations", "Location", 2, name="Loop", start="b0", end=length, flags="IsAutoLoop")
    tempo = str(clip.tempos[0][1])
    tree.find("TempoMap/Tempos/Tempo").attrib |= {"npm": tempo, "enpm": tempo}
    tree.find("Config/Option[@name='jack-time-master']").set("value", "0")
    answer = tree.find("Routes/Route[@name='Answer']")
    answer.attrib |= {"capture-channel-mode": "ForceChannel", "capture-channel-mask": "0x2"}
    answer.find("Controllable[@name='monitor']").attrib |= {"monitoring": "MonitorInput"}
    tree.write(path, encoding="utf-8")
