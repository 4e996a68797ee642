"""The collections on which prediction is measured."""

import mido
import numpy as np

from benchmarks.tools import require_collection
from tests.material import DATA


def chopin_pieces():
    """Each piece's rows of onset in beats and pitch, by onset and then by pitch."""
    require_collection()
    pieces = []
    for path in sorted((DATA / "chopin").glob("*.mid"), key=lambda path: path.name.encode()):
        file, notes = mido.MidiFile(path), []
        for track in file.tracks:
            ticks = np.cumsum([message.time for message in track]) / file.ticks_per_beat
            struck = zip(ticks, track, strict=True)
            notes += [(t, m.note) for t, m in struck if m.type == "note_on" and m.velocity]
        pieces.append(np.array(sorted(notes)))
    return pieces


def split(pieces):
    """For training, and for testing: files 3, 6 and so on."""
    return [p for n, p in enumerate(pieces) if n % 3 != 2], pieces[2::3]


def pitches(pieces):
    return [piece[:, 1].astype(np.int64) for piece in pieces]


def folk_tunes():
    """The pitches of the children's songs of the Essen collection, from music21's corpus."""
    from music21 import corpus

    scores = corpus.parse("essenFolksong/kinder0").scores
    return [np.array([n.pitch.midi for n in s.stripTies().flatten().notes]) for s in scores]
