"""The list of commands."""

import atexit
import gc
import sys
from typing import TYPE_CHECKING

from phasewalk.errors import one_line
from phasewalk.formats.files import with_home
from phasewalk.version import RELEASE

if TYPE_CHECKING:
    from cyclopts import App

SUMMARY = "Variations of your own MIDI clips."
# Commands are named, not imported, so that each loads only what it needs.
COMMANDS = (
    (
        "demo",
        "demo:demo",
        "Vary and arrange the example clips, write a new band, and open the monitor.",
    ),
    ("vary", "takes:vary", "Write takes of MIDI files, Live Sets, scores or folders."),
    ("add", "adding:add", "Write a bass, drums, chords or a melody for a band."),
    ("comp", "comping:comp", "Join bars of several takes, as in A.mid:1-2 B.mid:3-4."),
    ("arrange", "takes:arrange", "Turn a loop or a scene into a sketch of a song."),
    ("jam", "jam:jam", "Play along: answer your playing, or evolve a loop, over MIDI ports."),
    ("clips", "listings:clips", "List the clips in files."),
    ("parameters", "listings:parameters", "List the methods, and what --set can set."),
    ("analyze", "analysis:analyze", "Analyse a piece, or a folder of them."),
    ("learn", "styles:learn", "Learn a style from your own music."),
    ("styles", "styles:app", "List and delete styles."),
    ("presets", "presets:app", "List, save and delete presets, and tune the daemon."),
    ("taste", "taste:app", "Show, teach, reset or switch off what is learned from Keep."),
    ("history", "history:app", "List, export, replay and delete the daemon's past jobs."),
    ("install", "device:install", "Put the device in Live's User Library."),
    ("doctor", "device:doctor", "Check the set-up, and name the fix for what is wrong."),
    ("uninstall", "device:uninstall", "Remove the device and stop the daemon. Keeps the history."),
    ("serve", "daemon:serve", "Run the daemon that the device talks to."),
    ("stop", "daemon:stop", "Stop the daemon."),
    ("send", "sending:send", "Write takes as vary does, but through the daemon."),
    ("tui", "daemon:tui", "Open the monitor, and start a daemon if there is none."),
)
#: These go on for hours, and must not stall while the collector walks a backlog.
LASTING = ("demo", "jam", "serve", "tui")


def build_app() -> "App":
    from cyclopts import App, Parameter

    app = App(
        name="phasewalk",
        help=SUMMARY,
        version=RELEASE,
        default_parameter=Parameter(negative=()),
        help_format="plaintext",
        result_action="return_value",
    )
    for order, (name, target, summary) in enumerate(COMMANDS):
        app.command(f"phasewalk.cli.{target}", name=name, help=summary, sort_key=order)
    return app


def run(arguments: list[str] | None) -> int:
    words = [_with_home(word) for word in (sys.argv[1:] if arguments is None else arguments)]
    # The parser takes four times as long to load as the list does to print.
    if words in ([], ["--help"], ["-h"]):
        print(f"Usage: phasewalk COMMAND\n\n{SUMMARY}\n")
        print(*(f"  {name:<12}{summary}" for name, _, summary in COMMANDS), sep="\n")
        print("\n`phasewalk COMMAND --help` lists its options. --version gives the version.")
        return 0
    if words[0] not in LASTING:
        _collect_rarely()
    from cyclopts import CycloptsError, UnusedCliTokensError

    try:
        return int(build_app()(words, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        problem = one_line(str(error))
        if "--key" in words:
            problem = "There is no --key. Give --scale, with --method sieve to move every note."
        elif isinstance(error, UnusedCliTokensError):
            is_jam = words[0] == "jam" and "--in" not in words
            problem += " Give a file as --in." if is_jam else " Put a value with spaces in quotes."
        print(f"{problem} Add --help to see what is possible.", file=sys.stderr)
        return 2


def _collect_rarely() -> None:
    """Loading and composing make many objects and next to no garbage."""
    gc.set_threshold(200_000)
    # Python would walk them all several times on its way out.
    atexit.register(gc.freeze)


def _with_home(word: str) -> str:
    option, equals, value = word.partition("=")
    return option + equals + with_home(value) if word.startswith("--") else with_home(word)
