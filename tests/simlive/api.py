"""LiveAPI as Max's `js` object sees it, quirks included."""

import json
from functools import partial

from tests.simlive.clip import Clip, Groove
from tests.simlive.model import Application, ClipSlot, DeviceParameter, Song, Track, View
from tests.simlive.things import LiveError, Thing, require

#: In one message between Max and Live, with each quote written as an entity.
MOST_CHARACTERS = 32_767


def length_in_a_message(text):
    return len(text) + (len("&quot;") - 1) * text.count('"')


class Api:
    def __init__(self, song, version, quirks, console):
        self.song, self.version, self.quirks, self.console = song, version, quirks, console
        self.calls = self.edits = 0
        #: How many LiveAPI objects were made. Live keeps each until its device goes.
        self.objects = 0
        self.app = Application(version)
        self._known = {song.id: song, self.app.id: self.app}
        #: The device whose script is running.
        self.caller = None
        #: The most notes that one call has written.
        self.largest_write = 0
        #: Each device and id for which Live may have printed "set id: invalid id".
        self.invalid_ids = []

    def handle(self, verb, target, *arguments):
        self.calls += 1
        try:
            if verb == "construct":
                self.objects += 1
                return None
            if verb == "find":
                thing = self._find(target)
                return {"id": str(thing.id) if thing else self.quirks.missing_id}
            thing = self._alive(target)
            if verb == "describe":
                return self._describe(thing)
            require(thing, "no valid object set")
            return getattr(self, f"_{verb}")(thing, *arguments)
        except LiveError as error:
            self.console.append(f"jsliveapi: {verb} {arguments[:1]}: {error}")
            return {"id": self.quirks.missing_id} if verb == "find" else 0

    def _has(self, listed, name):
        return name in listed and listed[name] <= self.version

    def _alive(self, number):
        thing = self._known.get(int(str(number).removeprefix("id ")))
        return thing if thing and self._path(thing) else None

    def _path(self, thing):
        """The canonical path, or None for what has been deleted."""
        parent = thing.canonical_parent
        if parent is None:
            return "live_app" if thing is self.app else "live_set"
        if isinstance(thing, Groove):
            return f"live_set groove_pool grooves {parent.grooves.index(thing)}"
        above = self._path(parent)
        for name in parent.CHILDREN if above else ():
            child = getattr(parent, name)
            if child is thing:
                return f"{above} {name}"
            if isinstance(child, list) and thing in child:
                return f"{above} {name} {child.index(thing)}"
        return None

    def _find(self, path):
        words = path.split()
        if not words:
            return None
        if words[0] == "id":
            if not (thing := self._alive(words[1])):
                self.invalid_ids.append((self.caller.id, words[1]))
            return thing
        roots = {"live_set": self.song, "live_app": self.app, "this_device": self.caller}
        require(words[0] in roots, f"invalid path {path}")
        thing = roots[words[0]]
        for word in words[1:]:
            if isinstance(thing, list):
                thing = thing[int(word)] if int(word) < len(thing) else None
            else:
                require(self._has(thing.CHILDREN, word), f"invalid path {path}")
                thing = getattr(thing, word)
            if thing is None:
                return None
        require(isinstance(thing, Thing), f"invalid path {path}")
        self._known[thing.id] = thing
        return self._alive(thing.id)

    def _describe(self, thing):
        if thing is None:
            return {"path": "", "type": "unknown", "info": "No object"}
        kind = "Song.View" if isinstance(thing, View) else type(thing).__name__
        lines = [f"id {thing.id}", f"type {kind}"]
        for label, listed in (("children", thing.CHILDREN), ("property", thing.GET)):
            lines += [f"{label} {name} any" for name in listed if self._has(listed, name)]
        lines += [f"function {name}" for name in thing.CALL if self._has(thing.CALL, name)]
        return {"path": self._path(thing), "type": kind, "info": "\n".join([*lines, "done"])}

    def _atoms(self, value):
        if value is None:
            return ["id", 0]
        if isinstance(value, Thing):
            self._known[value.id] = value
            return ["id", value.id]
        if isinstance(value, list | tuple):
            return [atom for item in value for atom in self._atoms(item)]
        if isinstance(value, str) and self.quirks.names_come_in_pieces:
            return [int(word) if word.isdecimal() else word for word in value.split(" ")]
        return [value]

    def _get(self, thing, name):
        known = self._has(thing.GET, name) or self._has(thing.CHILDREN, name)
        require(known, f"'{type(thing).__name__}' object has no attribute '{name}'")
        is_group = isinstance(thing, Track) and thing.is_foldable
        require(not (is_group and name == "arrangement_clips"), "Groups have no arrangement clips")
        atoms = self._atoms(getattr(thing, name))
        return "" if atoms in ([], [""]) and self.quirks.bare_when_empty else atoms

    def _observe(self, thing, name, notify):
        require(isinstance(thing, View) and name == "detail_clip", "only this one is simulated")
        thing.observers.append(lambda clip: notify([name, *self._atoms(clip)]))

    def _getcount(self, thing, name):
        require(self._has(thing.CHILDREN, name), "invalid property name")
        return len(getattr(thing, name))

    def _set(self, thing, name, value):
        require(self._has(thing.SET, name), f"property '{name}' cannot be set")
        if name in thing.CHILDREN:
            require(self._alive(value), "no valid object id")
            if not isinstance(thing, View):
                self._edit(thing)
            return thing.assign(name, self._alive(value))
        require(isinstance(value, str) == (name == "name") and value is not None, "Invalid syntax")
        if name == "name" and self.quirks.names_need_quotes:
            value = value[1:-1] if value.startswith('"') else value.split(" ")[0]
        # The playhead is no part of the Set.
        if not isinstance(thing, Song):
            self._edit(thing)
        if name == "name":
            self.song.history.record(partial(thing.assign, name), thing.name, value)
        if isinstance(thing, DeviceParameter):
            thing.control.touch()
        return thing.assign(name, value)

    def _edit(self, thing):
        if isinstance(thing, Clip | ClipSlot):
            track = thing.track if isinstance(thing, Clip) else thing.canonical_parent
            require(not track.is_frozen, "The track is frozen")
        self.edits += 1
        self.song.history.record()

    def _call(self, thing, name, *arguments):
        require(self._has(thing.CALL, name), f"'{type(thing).__name__}' has no function '{name}'")
        flat = [atom for item in arguments for atom in (item if isinstance(item, list) else [item])]
        require(len(flat) <= 256, "too many atoms")
        require(length_in_a_message(json.dumps(flat)) <= MOST_CHARACTERS, "message too long")
        flat = [self._alive(a) if isinstance(a, str) and a.startswith("id ") else a for a in flat]
        if not name.startswith(("get_", "fire", "undo", "redo")):
            self._edit(thing)
        if name == "add_new_notes" and isinstance(flat[0], dict):
            self.largest_write = max(self.largest_write, len(flat[0].get("notes", ())))
        try:
            result = getattr(thing, name)(*flat)
        except TypeError as error:
            raise LiveError(f"Invalid arguments: {error}") from None
        if isinstance(result, dict):
            text = json.dumps(result)
            fits = length_in_a_message(text) <= MOST_CHARACTERS
            cut = not fits and self.quirks.cuts_long_answers
            return text[: MOST_CHARACTERS // 2] if cut else text
        return self._atoms(result) if isinstance(result, Thing) else result
