"""Measures the tables, and prints each under its method.

`--write` also fills each `<!-- measured: MODULE.FUNCTION -->` block that the docs have.
"""

import argparse
import inspect
import pkgutil
import subprocess
import sys

from phasewalk.threads import use_one_thread
from tools.pages import PAGES, ROOT, filled

#: Each is a function that returns a table. Its docstring gives the method.
TABLES = (
    "adding.cost",
    "adding.nearness",
    "adding.scaling",
    "analysis.accuracy",
    "analysis.false_alarms",
    "analysis.figures",
    "analysis.numerals",
    "commentary.agreement",
    "comping.exactness",
    "comping.times",
    "daemon.figures",
    "device.calls",
    "device.evolving",
    "device.rubs",
    "device.tidying",
    "device.writes",
    "directions.morph",
    "directions.steady",
    "dynamics.estimators",
    "favourites.like",
    "favourites.taste",
    "improvising.one_clip",
    "jam.answers",
    "jam.readiness",
    "jam.timing",
    "latency.round_trips",
    "monitor.times",
    "prediction.chopin",
    "prediction.folk",
    "prediction.speed",
    "prediction.splices",
    "quality.auto",
    "quality.chimaera",
    "songs.contrasts",
    "songs.cost",
    "songs.giveaways",
    "songs.whole_songs",
    "speed.engine",
    "speed.other_sizes",
    "speed.scaling",
    "speed.songs",
    "speed.start_up",
    "speed.tracks",
)
MEASURE = "import sys, pkgutil; print(pkgutil.resolve_name(sys.argv[1])(), end='')"


def measured(name):
    """In a process of its own, so that it inherits no memory or warmth. Empty if it was skipped."""
    command = [sys.executable, "-X", "utf8", "-c", MEASURE, f"benchmarks.{name}"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def write(name, text):
    for page in PAGES:
        new = filled(page, "measured", {name: text}.get)
        if new != page.read_text(encoding="utf-8"):
            page.write_text(new, encoding="utf-8", newline="\n")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only these, or modules: {', '.join(TABLES)}")
    parser.add_argument("--write", action="store_true", help="also fill the docs' marked blocks")
    options = parser.parse_args()
    chosen = [
        name
        for name in TABLES
        if not options.names or {name, name.partition(".")[0]} & {*options.names}
    ]
    if not chosen:
        parser.error("no table has that name")
    use_one_thread()
    for name in chosen:
        if text := measured(name):
            method = inspect.getdoc(pkgutil.resolve_name(f"benchmarks.{name}"))
            print(f"## {name}\n\n{method}\n\n{text}", flush=True)
            if options.write:
                write(name, text)


if __name__ == "__main__":
    main()
