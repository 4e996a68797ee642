"""All three models, in the order in which they depend on each other."""

from tools.fitting import chords, keys, sections


def fit(pieces):
    for_chords = chords.fit(pieces)
    return {
        "chords": for_chords,
        "keys": keys.fit(pieces, for_chords),
        "sections": sections.fit(pieces),
    }
