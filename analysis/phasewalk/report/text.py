"""A record in words, for the terminal and the page."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from phasewalk.errors import counted
from phasewalk.formats.sources import CORPUS, corpus_name
from phasewalk.music.spelling import fifths_near, fifths_of, name_at
from phasewalk.report.analysis import Record
from phasewalk.report.estimates import SIGNIFICANT
from phasewalk.report.subject import Place

MOST_LISTED = 8
#: From a tonic, in fifths, to the middle of the notes that a key of this mode is spelt with.
CENTRES = {
    "major": 2.5,
    "lydian": 3.5,
    "mixolydian": 1.5,
    "dorian": 0.5,
    "minor": 0.5,
    "phrygian": -1.5,
}


def pitch_name(pitch: int, key: str = "") -> str:
    """With middle C as C4, as scores have it, and spelt as is nearest the key in fifths."""
    tonic, mode = (key or "C major").split()
    fifths = fifths_near(pitch, fifths_of(tonic) + CENTRES[mode])
    sharps = (fifths + 1) // 7
    return (
        pitch_name(pitch) if abs(sharps) > 1 else f"{name_at(fifths)}{(pitch - sharps) // 12 - 1}"
    )


def short_numeral(numeral: str) -> str:
    """For people, who write a suspension more briefly than music21 does."""
    return re.sub(r"\[no3]\[add(\d)]", r"sus\1", numeral)


def source_of(record: Record) -> str:
    """As it is typed."""
    name = corpus_name(Path(record["source"]))
    return CORPUS + name if name else str(record["source"])


def corpus_folders(record: Record) -> list[str]:
    """The folders of music21's corpus that the piece is in, which name its composer and work."""
    return (corpus_name(Path(record.get("source", ""))) or "").split("/")[:-1]


def title_of(record: Record) -> str:
    if not record.get("name"):
        return source_of(record)
    return "/".join([*corpus_folders(record), record["name"]])


def error_of(record: Record) -> str:
    return str(record["error"]).replace(record["source"], source_of(record))


def bars_named(record: Record) -> str:
    return f"{'bar' if record['written_bars'] == 1 else 'bars'} {record['bar_numbers']}"


def headline(record: Record) -> str:
    facts = [counted(record["bars"], "bar"), counted(record["notes"], "note")]
    if record["written_bars"] < record["bars"]:
        facts = [f"{bars_named(record)} ({' and '.join(facts)} with repeats)"]
    key = [record["tonal"]["key"]] if "key" in record["tonal"] else []
    return ", ".join([*key, _some(record["metres"], 3), *facts])


def provenance(record: Record) -> str:
    values = " ".join(f"{name}={value}" for name, value in record["parameters"].items())
    return f"Phasewalk {record['version']}, input {record['input']}, {values}"


def summary(record: Record) -> Iterator[tuple[str, str]]:
    """Lines, each with a label."""
    tonal = record["tonal"]
    name = partial(pitch_name, key=tonal.get("key", ""))
    once = _once if record["written_bars"] < record["bars"] else list[Record]
    yield "Parts", _some(f"{part['name']} ({part['role']})" for part in record["parts"])
    if record["range"]:
        yield "Range", " to ".join(map(name, record["range"]))
    if "key" in tonal:
        fits = f"{tonal['confidence']:.0%} sure; next {tonal['next_key']}"
        yield "Key", f"{tonal['key']} ({fits}, {tonal['next_confidence']:.0%})"
        yield "Keys", _some(f"{each['key']} from bar {each['bar']}" for each in once(tonal["keys"]))
    if chords := once(tonal.get("chords", [])):
        numerals = [short_numeral(chord["numeral"]) for chord in chords]
        pairs = zip(numerals, chords, strict=True)
        yield "Opens", _some((f"{n} ({c['symbol']}) at {_place(c)}" for n, c in pairs), 12)
        yield "Chords", _tally(dict(Counter(numerals).most_common()))
    if cadences := once(tonal.get("cadences", [])):
        yield "Cadences", _some(f"{c['cadence']} in {c['key']} at {_place(c)}" for c in cadences)
    if tonal.get("set_classes"):
        yield "Set classes", _tally(tonal["set_classes"])
    yield from (("Note", remark) for remark in tonal["remarks"])
    for each in record["drums"]:
        feel = f"grid {each['grid']}, swing {each['swing']:.0%}"
        yield "Drums", f"{each['part']}: {feel}, {each['hits_per_bar']:g} hits a bar"
    spans = (f"{s['label']} {s['first_bar']}-{s['last_bar']}" for s in record["sections"])
    yield "Sections", _some(spans, 26)
    for motif in record["motifs"]:
        notes = " ".join(map(name, motif["pitches"]))
        yield "Motif", f"{notes}, at {_some(map(_place, motif['places']), 6)}"
    if len(sieves := once(record["sieves"])) > 1:
        yield "Sieves", _some((f"{each['sieve']} from bar {each['bar']}" for each in sieves), 4)
    if record["surprise"] is not None:
        peaks = _some(f"{name(n['pitch'])} at {_place(n)}" for n in once(record["most_surprising"]))
        yield "Surprise", f"{record['surprise']:.2f} bits a note; most for {peaks}"
    for voice in record["motion"]:
        yield from _voice(voice, name)


def _voice(voice: Record, name: Callable[[int], str]) -> Iterator[tuple[str, str]]:
    span = f"{name(voice['lowest'])} to {name(voice['highest'])}"
    yield "Voice", f"{voice['voice']}: {counted(voice['notes'], 'note')}, {span}"
    if voice["intervals"]:
        yield "  steps", _tally(voice["intervals"])
    if implied := voice["implied_voices"]:
        ranges = (f"{name(each['lowest'])} to {name(each['highest'])}" for each in implied)
        yield "  implies", f"{len(implied)} voices: {_some(ranges)}"
    yield "  sieves", f"pitch {voice['pitch_sieve']}, time {voice['time_sieve']}"
    for component, found in voice["components"].items():
        passed = [
            f"{estimate.replace('_', ' ')} {found[estimate]['value']}"
            for estimate in ("lag", "dimension", "recurrence")
            if found["verdict"] == "orderly" and found[estimate]["p"] <= SIGNIFICANT
        ]
        yield (
            f"  {component}",
            ", ".join([found["verdict"], *passed]) + f" ({found['sample']} values)",
        )


def _once(entries: list[Record]) -> list[Record]:
    """Without those that a repeat only plays again."""
    found: dict[object, Record] = {}
    for entry in entries:
        facts = (v for name, v in entry.items() if name not in ("start", "confidence", "bits"))
        found.setdefault(tuple(facts), entry)
    return list(found.values())


def _place(place: Place) -> str:
    return f"{place['bar']}:{float(place['metre_beat']):.3g}"


def _tally(counts: dict[str, int]) -> str:
    return _some(f"{name} ({count})" for name, count in counts.items())


def _some(items: Iterable[str], most: int = MOST_LISTED) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (
        f" and {len(listed) - most} more" if len(listed) > most else ""
    )
