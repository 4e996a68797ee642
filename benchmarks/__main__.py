"""Measures every table that stands in the docs, and prints it.

A page asks for a table with `<!-- measured: MODULE.FUNCTION -->`, so none can be left out.
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name

from phasewalk.processes import use_one_thread
from tools.pages import PAGES, blocks, filled


def measure(name):
    return resolve_name(f"benchmarks.{name}")()


def in_fresh_process(name):
    """So that no benchmark inherits another's memory or warmth. None if it was skipped."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(measure, name).result()
        except SystemExit as reason:
            print(f"Skipped {name}: {reason}", file=sys.stderr)
            return None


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
        if text := in_fresh_process(name):
            print(f"{name}, in {pages[name].name}\n\n{text}", flush=True)
            if options.write:
                page = filled(pages[name], "measured", {name: text}.get)
                pages[name].write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
