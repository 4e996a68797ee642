"""What all of Live's objects share.

GET, SET, CHILDREN and CALL list what Max sees of each class, with the version that brought it.
"""

from itertools import count

ALWAYS = (11, 0)
ids = count(1)


class LiveError(Exception):
    """Live refuses. Max prints this to its console, and the script carries on."""


def require(condition, message):
    if not condition:
        raise LiveError(message)


def members(names, **newer):
    return dict.fromkeys(names.split(), ALWAYS) | newer


class Thing:
    GET = SET = CHILDREN = CALL = members("")

    def __init__(self, parent):
        self.id, self.canonical_parent = next(ids), parent

    @property
    def song(self):
        return self if self.canonical_parent is None else self.canonical_parent.song

    def assign(self, name, value):
        setattr(self, name, value)


def renumber(thing):
    thing.id = next(ids)
    for note in getattr(thing, "notes", ()):
        note["note_id"] = next(ids)
    for name in thing.CHILDREN:
        children = getattr(thing, name)
        for child in children if isinstance(children, list | tuple) else [children]:
            if child and child.canonical_parent is thing:
                renumber(child)
