"""Names of pitches, by the line of fifths, on which C is 0, G is 1 and F is -1."""

LETTERS = "FCGDAEB"


def fifths_near(pitch: int, centre: float) -> int:
    """The spelling of a pitch that lies nearest to `centre`.

    >>> [name_at(fifths_near(61, centre)) for centre in (-2, 4)]
    ['Db', 'C#']
    """
    return min(range(7 * pitch % 12 - 24, 24, 12), key=lambda fifths: abs(fifths - centre))


def name_at(fifths: int) -> str:
    sharps, letter = divmod(fifths + 1, 7)
    return LETTERS[letter] + "#" * sharps + "b" * -sharps


def fifths_of(name: str) -> int:
    return LETTERS.index(name[0]) - 1 + 7 * (name.count("#") - name[1:].count("b"))
