"""A record in words, for the terminal and the page."""

import re
from bisect import bisect_left, bisect_right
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

MOST_LISTED, MOST_PLACES = 8, 40
CADENCE_SIGNS = {
    "perfect authentic": "PAC",
    "imperfect authentic": "IAC",
    "half": "HC",
    "plagal": "PC",
    "deceptive": "DC",
}
NON_CHORD_SIGNS = {
    "passing": "P",
    "neighbour": "N",
    "suspension": "S",
    "appoggiatura": "App",
    "escape": "E",
}
MOTIF_COLOURS = ("#d1432b", "#1f7a4d", "#2a62c9", "#9640b8", "#b87800")
ESTIMATES = (
    "A sieve lists the pitch classes or the places in the bar that are used: 12@7 is every G, and "
    "4@0 is every fourth step. A series is orderly if it is more regular than its own values "
    "shuffled. Lag and dimension say how far apart, and how many, the values are that predict "
    "the next."
)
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


def numerals_of(record: Record) -> list[str]:
    """Each chord's numeral for people, to whom a cadential six-four is Cad64."""
    cadential = {each["start"] for each in record["six_fours"]}
    return [
        "Cad64" if chord["start"] in cadential else short_numeral(chord["numeral"])
        for chord in record["tonal"].get("chords", ())
    ]


def printed_chords(record: Record) -> list[Record]:
    """Each chord once, with its numeral for people."""
    pairs = zip(record["tonal"].get("chords", ()), numerals_of(record), strict=True)
    return unrepeated(record, [chord | {"numeral": numeral} for chord, numeral in pairs])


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
    yield "Parts", _some(f"{part['name']} ({part['role']})" for part in record["parts"])
    if record["range"]:
        yield "Range", " to ".join(map(name, record["range"]))
    if "key" in tonal:
        fits = f"{tonal['confidence']:.0%} sure; next {tonal['next_key']}"
        yield "Key", f"{tonal['key']} ({fits}, {tonal['next_confidence']:.0%})"
        yield "Keys", _some(_keys(record), MOST_PLACES)
    yield from (("Note", remark) for remark in tonal["remarks"])
    for each in record["drums"]:
        feel = f"grid {each['grid']}, swing {each['swing']:.0%}"
        yield "Drums", f"{each['part']}: {feel}, {each['hits_per_bar']:g} hits a bar"
    yield from ((label, line) for label, line in _structure(record) if line)
    yield from ((label, line) for label, line in _harmony(record) if line)
    for number, motif in enumerate(record["motifs"], 1):
        notes = " ".join(map(name, motif["pitches"]))
        yield f"Motif {number}", f"{notes}, at {_some(map(_place, motif['places']), 6)}"
    for voice in record["motion"]:
        if implied := voice["implied_voices"]:
            ranges = _some(f"{name(each['lowest'])} to {name(each['highest'])}" for each in implied)
            yield "Voices", f"{voice['voice']} implies {len(implied)}: {ranges}"
    if record["surprise"] is not None:
        peaks = _distinct(record["most_surprising"], ("bar", "beat", "pitch"))
        most = _some(f"{name(note['pitch'])} at {_place(note)}" for note in peaks)
        yield "Surprise", f"{record['surprise']:.2f} bits a note; most for {most}"


def _structure(record: Record) -> Iterator[tuple[str, str]]:
    if form := record["form"]:
        parts = dict.fromkeys(f"{part['part']} {_bars(part)}" for part in form["parts"])
        yield "Form", f"{form['name']}: {', '.join(parts)}"
    sections = unrepeated(record, record["sections"])
    yield "Sections", _some((f"{each['label']} {_bars(each)}" for each in sections), 26)
    phrases = (
        _bars(each) + (f" ({CADENCE_SIGNS[each['cadence']]})" if each["cadence"] else "")
        for each in unrepeated(record, record["phrases"], "last_downbeat")
    )
    yield "Phrases", _some(phrases, MOST_PLACES)


def _harmony(record: Record) -> Iterator[tuple[str, str]]:
    tonal = record["tonal"]
    chords = printed_chords(record)
    yield "Chords", _tally(dict(Counter(chord["numeral"] for chord in chords).most_common()))
    cadences = (
        f"{each['cadence']} in {each['key']} at {_place(each)}"
        for each in unrepeated(record, tonal.get("cadences", []))
    )
    yield "Cadences", _some(cadences, MOST_PLACES)
    if six_fours := unrepeated(record, record["six_fours"]):
        yield "Six-fours", f"cadential at {_some(map(_place, six_fours), MOST_PLACES)}"
    pedals = (
        f"{each['pedal']} ({pitch_name(each['pitch'], each['key'])}) in bars {_bars(each)}"
        for each in unrepeated(record, record["pedals"])
    )
    yield "Pedals", _some(pedals, MOST_PLACES)
    kinds = Counter(note["kind"] for note in unrepeated(record, record["non_chord_notes"]))
    yield "Non-chord", _tally(dict(kinds.most_common()))
    yield "Set classes", _tally(tonal.get("set_classes", {}))


def estimate_lines(record: Record) -> Iterator[tuple[str, str]]:
    """The sieves and each voice's motion, after what explains them."""
    name = partial(pitch_name, key=record["tonal"].get("key", ""))
    if record["motion"]:
        yield "Estimates", ESTIMATES
    if len(sieves := _distinct(record["sieves"], ("bar", "sieve"))) > 1:
        yield "Sieves", _some((f"{each['sieve']} from bar {each['bar']}" for each in sieves), 4)
    for voice in record["motion"]:
        yield from _voice(voice, name)


def _voice(voice: Record, name: Callable[[int], str]) -> Iterator[tuple[str, str]]:
    span = f"{name(voice['lowest'])} to {name(voice['highest'])}"
    yield "Voice", f"{voice['voice']}: {counted(voice['notes'], 'note')}, {span}"
    if voice["intervals"]:
        yield "  steps", _tally(voice["intervals"])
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


def unrepeated(record: Record, entries: list[Record], time: str = "start") -> list[Record]:
    """Without those that fall where a repeat plays a bar again."""
    if record["written_bars"] >= record["bars"]:
        return entries
    edges = [beat for _, start, end in record["first_playing"] for beat in (start, end)]
    # A pickup's downbeat lies before its first note.
    return [each for each in entries if bisect_right(edges, max(each[time], edges[0])) % 2]


def _keys(record: Record) -> Iterator[str]:
    """Each change of key as the score is read through once."""
    keys, last = record["tonal"]["keys"], None
    starts = [key["start"] for key in keys]
    for bar, start, end in record["first_playing"]:
        for key in keys[max(bisect_right(starts, start) - 1, 0) : bisect_left(starts, end)]:
            if key["key"] != last:
                yield f"{key['key']} from bar {bar}"
            last = key["key"]


def _distinct(entries: list[Record], names: tuple[str, ...]) -> list[Record]:
    return list({tuple(entry[name] for name in names): entry for entry in entries}.values())


def _bars(span: Record) -> str:
    first, last = span["first_bar"], span["last_bar"]
    if first is None:
        return f"to {last}"
    return str(last) if first == last else f"{first}-{last}"


def _place(place: Place) -> str:
    return f"{place['bar']}:{float(place['metre_beat']):.3g}"


def _tally(counts: dict[str, int]) -> str:
    return _some(f"{name} ({count})" for name, count in counts.items())


def _some(items: Iterable[str], most: int = MOST_LISTED) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (
        f" and {len(listed) - most} more" if len(listed) > most else ""
    )
