"""Measures every table that stands in the docs, and prints it.

A page asks for a table with `<!-- measured: MODULE.FUNCTION -->`, so none can be left out.
"""

import argparse
import subprocess
import sys

from phasewalk.threads import use_one_thread
from tools.pages import PAGES, ROOT, blocks, filled

MEASURE = "import sys, pkgutil; print(pkgutil.resolve_name(sys.argv[1])(), end='')"


def measured(name):
    """In a process of its own, so that it inherits no memory or warmth. Empty if it was skipped."""
    command = [sys.executable, "-X", "utf8", "-c", MEASURE, f"benchmarks.{name}"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def main():
    pages = {
        name: page
        for page in PAGES
        for _, name in blocks("measured").findall(page.read_text(encoding="utf-8"))
    }
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only these, or modules: {', '.join(pages)}")
    parser.add_argument("--write", action="store_true", help="also put the tables in the docs")
    options = parser.parse_args()
    chosen = [
        name
        for name in pages
        if not options.names or {name, name.partition(".")[0]} & {*options.names}
    ]
    if not chosen:
        parser.error("no table has that name")
    use_one_thread()
    for name in chosen:
        if text := measured(name):
            print(f"{name}, in {pages[name].name}\n\n{text}", flush=True)
            if options.write:
                page = filled(pages[name], "measured", {name: text}.get)
                pages[name].write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
