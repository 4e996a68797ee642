"""The text by which a recipe says what a verdict on its take is about."""

import re
from collections.abc import Mapping

from phasewalk.errors import one_line

MOST_MOVES, LONGEST_WORDS = 4, 30
#: A role and a gesture, as in "drums/ride".
MOVE = r"[a-z]{1,8}/[\w-]{1,24}"


def moves_text(moves: Mapping[str, str]) -> str:
    """From each role and gesture to a producer's words for it. It fits in one OSC message.

    >>> moves_text({"drums/top": "galloping hats", "drums/fill": "tom run, short"})
    'drums/top:galloping hats,drums/fill:tom run  short'
    """
    texts = [f"{move}:{words[:LONGEST_WORDS].replace(',', ' ')}" for move, words in moves.items()]
    while len(",".join(texts)) > 190 or len(texts) > MOST_MOVES:
        texts.pop()
    return ",".join(texts)


def read_moves(text: str) -> dict[str, str]:
    """What cannot be read is left out."""
    found = (re.fullmatch(rf"({MOVE}):(.{{0,60}})", item) for item in text.split(","))
    return {each[1]: one_line(each[2]) for each in [*found][:MOST_MOVES] if each}
