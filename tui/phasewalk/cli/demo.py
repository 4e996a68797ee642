"""`demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from phasewalk.cli.daemon import open_monitor
from phasewalk.cli.options import DEFAULT_OUT, Out, has_terminal
from phasewalk.cli.sending import through_daemon
from phasewalk.cli.take_files import write_takes
from phasewalk.cli.take_options import Options
from phasewalk.daemon.server import Daemon
from phasewalk.examples import example_clips
from phasewalk.formats.files import write_new
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.live.startup import PATIENCE
from phasewalk.osc.client import Client

CHORDS = "Am9 Fmaj7 Dm9 Em7"


def demo(*, out: Out = DEFAULT_OUT) -> int:
    sources = [_example(out, clip.name, encode_clips([clip])) for clip in example_clips()]
    with (
        TemporaryDirectory() as home,
        Daemon(0, Path(home)) as daemon,
        Client(daemon.port) as client,
    ):
        print(f"Sending four example loops to a daemon on port {daemon.port}.\n", flush=True)
        # Or the first job's time in the monitor would be that of the daemon's start.
        client.find(PATIENCE, ready=True)
        engine = through_daemon(client, daemon.home)
        status = write_takes(sources, Options(out=out, together=False), engine)
        print("\nArranging the four loops into a song.\n", flush=True)
        band = _example(out, "band", encode_clips(example_clips()))
        status |= write_takes([band], Options(out=out, takes="1", assigned=["song=yes"]), engine)
        print(f"\nWriting a whole band from nothing but the chords {CHORDS}.\n", flush=True)
        asked = ["add=drums,bass,chords,melody", f"chords={CHORDS}", "feel=house"]
        status |= write_takes([], Options(out=out, takes="2", assigned=asked), engine)
        note = f"The loops, takes and song are in {out.resolve()}. Drag them into a DAW to listen."
        if has_terminal():
            open_monitor(daemon.port, daemon.home, out, owns_daemon=True, note=note)
    print(f"\n{note}")
    return status


def _example(folder: Path, name: str, data: bytes) -> Path:
    path = folder / f"{name}.mid"
    if path.is_file() and path.read_bytes() == data:
        return path
    return write_new(folder, name, ".mid", data)
