"""Blind rounds on added parts, takes, songs or their contrasting sections.

    python -m tools.trial sheets FOLDER [--report]   write sheets, and their key beside the folder
    python -m tools.trial tally FOLDER [--reasons]   count the verdicts-N.tsv that judges left there
    python -m tools.trial keep FOLDER                add the verdicts of a tuning round, named
                                                     parts-N or takes-N, to verdicts/

Give each judge BRIEF and one sheet, and nothing else. A round with --report has the default takes
of the scenes that are set aside. Any other has the rest, and more daring takes.
"""

import argparse
import gzip
import json
import zlib
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from random import Random

from tests.material import DATA
from tools.trial import arrangements, makers, takes
from tools.trial.loops import ROLES
from tools.trial.scenes import is_set_aside, songs, whole_band, written_scenes
from tools.trial.sheets import LEGEND, SONG_LEGEND, item_text, song_text

VERDICTS = Path(__file__).parent / "verdicts"
BRIEF = """\
You are an experienced producer who is hard to please. Each item on the sheet is a band that lacks
one part, with options for it. Read the notes yourself, with no script, and judge each by itself.

keep: it suits this band and this genre, and you would build on it.
indifferent: it does no harm, but it is dull or goes nowhere.
bin: it has wrong notes, does not groove, or belongs to another genre.

For every option write one line: its id, such as P7a, a tab, the verdict, a tab, and a reason in
twelve words or fewer.
"""
#: One item in this many has the plain rule among its options.
RULE_EVERY, TUNING_TAKES = 4, 5


def chosen_scenes(count, is_report, rng):
    """Half written loops and half real songs."""
    loops = [scene for scene in written_scenes() if is_set_aside(scene.name) == is_report]
    salt = str(rng.random())

    def is_drawn(name):
        return is_set_aside(name) == is_report and zlib.crc32((salt + name).encode()) % 5 == 0

    bands = filter(None, map(whole_band, songs(is_drawn) if DATA.is_dir() else ()))
    return rng.sample(loops, min(count // 2, len(loops))) + list(islice(bands, count // 2))


def write_sheets(folder, options):
    rng, key = Random(folder.name), {}
    scenes = chosen_scenes(options.scenes, options.report, rng)
    letter, brief, items = KINDS[options.of]
    is_song = options.of in ("songs", "contrasts")
    items, sheets = (
        items(scenes, options, rng),
        [[LEGEND + SONG_LEGEND * is_song] for _ in range(options.judges)],
    )
    for number, (scene, role, made) in enumerate(items, 1):
        name = f"{letter}{number}"
        lettered = dict(zip("abcdefghijkl", rng.sample(made, len(made)), strict=False))
        about = {"scene": scene.name, "role": role, "kind": scene.kind}
        key |= {f"{name}{each}": about | facts for each, (_, facts) in lettered.items()}
        clips = {each: clip for each, (clip, _) in lettered.items()}
        if is_song:
            text = song_text(name, scene, clips, "B" if options.of == "contrasts" else None)
        else:
            text = item_text(name, scene, role, clips, are_takes=options.of == "takes")
        sheets[number % len(sheets)].append(text)
    folder.mkdir(parents=True)
    (folder / "brief.txt").write_text(brief, encoding="utf-8")
    for number, sheet in enumerate(sheets, 1):
        (folder / f"sheet-{number}.txt").write_text("\n".join(sheet), encoding="utf-8")
    folder.with_suffix(".key").write_text(json.dumps(key), encoding="utf-8")
    print(f"{len(key)} options on {len(sheets)} sheets.")


def part_items(scenes, options, rng):
    items = []
    for scene in (scene for scene in scenes if not (options.loops and scene.is_song)):
        items += [(scene, role) for role in rng.sample(options.roles, options.each)]
    rng.shuffle(items)
    for number, (scene, role) in enumerate(items, 1):
        seed, feel = rng.randrange(10_000), scene.feel if options.told else None
        if options.report:
            made = list(makers.shipped(scene, role, seed, feel))
            made = [rng.choice(made)] if options.alone else made
        else:
            made = list(makers.explored(scene, role, seed, TUNING_TAKES, feel))
        made.append(
            (scene.clips[role], {"maker": "musician" if scene.is_song else "loop's writer"})
        )
        if number % RULE_EVERY == 0:
            made.append((makers.by_rule(scene, role, seed), {"maker": "rule"}))
        yield scene, role, made


KINDS = {
    "parts": ("P", BRIEF, part_items),
    "takes": ("T", takes.BRIEF, takes.items),
    "songs": ("S", arrangements.BRIEF, arrangements.song_items),
    "contrasts": ("B", arrangements.CONTRAST_BRIEF, arrangements.contrast_items),
}


def verdicts_in(folder):
    key = json.loads(folder.with_suffix(".key").read_text(encoding="utf-8"))
    for path in sorted(folder.glob("verdicts-*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            name, verdict, reason, *_ = *line.split("\t"), "", ""
            if name in key and verdict in ("keep", "indifferent", "bin"):
                yield {"id": name, **key.pop(name), "verdict": verdict, "reason": reason}
    print(f"{len(key)} options have no verdict.")


def tally(folder, options):
    rows = list(verdicts_in(folder))
    ours = [row for row in rows if row["maker"] == "phasewalk"]
    tables = [
        (rows, ["maker"]),
        (rows, ["maker", "role"]),
        (ours, ["kind"]),
        (ours, ["kind", "role"]),
    ]
    tables += [(ours, ["method"])] if all("method" in row for row in ours) else []
    for some, fields in [*tables, (ours, ["role", "gesture"])]:
        counts = defaultdict(Counter)
        for row in some:
            counts[" ".join(row[field] for field in fields)][row["verdict"]] += 1
        for name, count in sorted(counts.items()):
            kept, binned = (count[each] / count.total() for each in ("keep", "bin"))
            print(f"{name:<36}{count.total():>5}  kept {kept:>4.0%}  binned {binned:>4.0%}")
        print()
    for row in (
        sorted(ours, key=lambda row: (row["role"], row["verdict"])) if options.reasons else ()
    ):
        if row["verdict"] != "keep":
            idea = row.get("feel", ""), *row.get("idea", [row["gesture"]])
            print(row["id"], row["role"], row["verdict"][:3], "/".join(idea), "::", row["reason"])


def keep(folder, _):
    """Only Phasewalk's own notes are stored. A song is named, and stays in its collection."""
    rows = (
        row | {"labelled": "by a language model"} for row in verdicts_in(folder) if "notes" in row
    )
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    VERDICTS.mkdir(exist_ok=True)
    (VERDICTS / f"{folder.name}.jsonl.gz").write_bytes(gzip.compress(text.encode("utf-8"), mtime=0))


if __name__ == "__main__":
    actions = {"sheets": write_sheets, "tally": tally, "keep": keep}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=actions)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--of", choices=KINDS, default="parts")
    parser.add_argument("--beside", help="the Python of another version's install")
    parser.add_argument("--methods", nargs="+", default=["auto"], help="for takes")
    parser.add_argument("--report", action="store_true")
    parser.add_argument("--told", action="store_true", help="give a written loop's feel")
    parser.add_argument("--alone", action="store_true", help="one take at random, for --report")
    parser.add_argument("--reasons", action="store_true")
    parser.add_argument("--loops", action="store_true", help="written loops only")
    parser.add_argument("--scenes", type=int, default=70)
    parser.add_argument("--roles", nargs="+", default=ROLES)
    parser.add_argument("--each", type=int, default=4, help="how many roles of each scene")
    parser.add_argument("--judges", type=int, default=6)
    given = parser.parse_args()
    actions[given.action](given.folder, given)
