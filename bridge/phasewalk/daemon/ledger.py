"""The recent jobs, as monitors see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from phasewalk.errors import one_line
from phasewalk.osc.codec import Packet, text_rows
from phasewalk.osc.protocol import BIG, STATES

KEPT_JOBS = 500
#: Leaves room in one message for a remark.
LONGEST_NAME = 40


@dataclass(frozen=True)
class Entry:
    id: int
    source: str
    method: str
    notes: int
    state: str = "queued"
    takes: int = 0
    seconds: float = 0.0
    remark: str = ""


class Ledger:
    def __init__(self) -> None:
        self._ids, self._revisions = count(1), count(1)
        #: By id, in the order of their revisions.
        self._entries: dict[int, tuple[int, Entry]] = {}

    def open(self, source: str, method: str, notes: int) -> Entry:
        return self.record(Entry(next(self._ids), source, method, notes))

    def record(self, entry: Entry) -> Entry:
        self._entries.pop(entry.id, None)
        self._entries[entry.id] = next(self._revisions), entry
        if len(self._entries) > KEPT_JOBS:
            del self._entries[next(iter(self._entries))]
        return entry

    def since(self, revision: int, token: int) -> Iterator[Packet]:
        for changed, entry in self._entries.values():
            if changed > revision:
                lines = entry.source[:LONGEST_NAME], entry.method[:LONGEST_NAME], entry.remark
                values = {
                    "token": token,
                    "after": revision,
                    "revision": changed,
                    "id": entry.id,
                    "state": STATES.index(entry.state),
                    "notes": entry.notes,
                    "takes": entry.takes,
                    "milliseconds": min(round(entry.seconds * 1000), BIG),
                }
                yield Packet("job", values, text_rows("\n".join(map(one_line, lines))))
                revision = changed
