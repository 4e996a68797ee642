"""The history's tables, and every query on them."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from phasewalk.errors import MAKE_ROOM, PhasewalkError, fix_for
from phasewalk.formats.sources import SourceFile
from phasewalk.history.packing import deflate, inflate, pack, unpack
from phasewalk.parameters import SONG
from phasewalk.store.home import MAKE_WRITABLE
from phasewalk.variation.adding import METHOD_NAME, is_adding
from phasewalk.variation.job import Job, Result

HISTORY_FORMAT = 2
FILE_NAME = "history.sqlite3"
OPEN_STATES = ("queued", "running")
MEND = f"It is damaged: to start a new one, stop the daemon and rename {FILE_NAME}."
FIXES = {
    sqlite3.SQLITE_FULL: MAKE_ROOM,
    sqlite3.SQLITE_IOERR: MAKE_ROOM,
    sqlite3.SQLITE_READONLY: MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: MAKE_WRITABLE,
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
}

# Notes lie in a table of their own, so that listing jobs never reads them. Many jobs can share a
# file. Format 1 lacks the last two tables, so this also migrates it.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created REAL NOT NULL,
    port INTEGER NOT NULL,
    token INTEGER NOT NULL,
    request INTEGER NOT NULL,
    source TEXT NOT NULL,
    method TEXT NOT NULL,
    notes INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    progress REAL NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    remark TEXT NOT NULL DEFAULT '',
    starred INTEGER NOT NULL DEFAULT 0,
    summary TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE IF NOT EXISTS music (
    id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    job BLOB NOT NULL,
    result BLOB
);
CREATE TABLE IF NOT EXISTS files (
    digest TEXT PRIMARY KEY,
    data BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS job_files (
    id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    name TEXT NOT NULL,
    digest TEXT NOT NULL
);
PRAGMA user_version = {HISTORY_FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    """A job without its notes."""

    id: int
    #: Seconds since 1970.
    created: float
    #: The daemon's port, and the client's token and number for the request.
    port: int
    token: int
    request: int
    source: str
    method: str
    notes: int
    #: queued, running, done, failed or cancelled.
    state: str
    progress: float
    seconds: float
    remark: str
    starred: bool
    #: JSON: each take's method, seed and change.
    summary: str

    @property
    def takes(self) -> list[dict[str, object]]:
        return list(json.loads(self.summary))


COLUMNS = ", ".join(field.name for field in fields(Entry))


def summary_of(result: Result) -> str:
    return json.dumps(
        [{"method": t.method, "seed": t.seed, "change": t.change} for t in result.takes]
    )


class History:
    """One connection, which threads may share."""

    def __init__(self, home: Path) -> None:
        self.path, self._lock = home / FILE_NAME, threading.Lock()
        with self._explained():
            home.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=10, check_same_thread=False)
        try:
            self._prepare()
        except PhasewalkError:
            self._db.close()
            raise

    def _prepare(self) -> None:
        with self._open() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > HISTORY_FORMAT:
                raise PhasewalkError(f"{self.path} is from a newer Phasewalk. Upgrade to use it.")
            # With a write-ahead log, NORMAL survives a killed process without a flush for each job.
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
            )
            if version < HISTORY_FORMAT:
                db.executescript(SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason, fix = error.strerror, fix_for(error, MAKE_WRITABLE)
        except sqlite3.Error as error:
            # The low byte leaves out the detail, such as which kind of input or output failed.
            reason, fix = str(error), FIXES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, MEND)
        else:
            return
        raise PhasewalkError(f"The history in {self.path.parent} cannot be used ({reason}). {fix}")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._lock, self._explained(), self._db:
            yield self._db

    def add(self, job: Job, port: int = 0, token: int = 0, request: int = 0) -> int:
        clips = [job.clips[index] for index in job.varied]
        source = ", ".join(dict.fromkeys(clip.name for clip in clips))
        if job.title:
            source = job.title if source in job.title else f"{job.title}: {source}"
        is_song = False
        # A job is stored before its values are checked.
        with suppress(PhasewalkError):
            is_song = SONG.parse(job.values.get(SONG.name, False))
        method = METHOD_NAME if is_adding(job) else str(job.values.get("method", "auto"))
        about = source, "song" if is_song else method, sum(len(clip.notes) for clip in clips)
        with self._open() as db:
            added = db.execute(
                "INSERT INTO jobs (created, port, token, request, source, method, notes) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (time.time(), port, token, request, *about),
            )
            db.execute("INSERT INTO music (id, job) VALUES (?, ?)", (added.lastrowid, pack(job)))
            return added.lastrowid or 0

    def advance(self, job_id: int, progress: float) -> None:
        with self._open() as db:
            db.execute(
                "UPDATE jobs SET state = 'running', progress = ? WHERE id = ?", (progress, job_id)
            )

    def finish(
        self,
        job_id: int,
        state: str,
        seconds: float,
        remark: str,
        result: bytes | None,
        summary: str,
    ) -> None:
        with self._open() as db:
            db.execute("UPDATE music SET result = ? WHERE id = ?", (result, job_id))
            db.execute(
                "UPDATE jobs SET state = ?, progress = 1, seconds = ?, remark = ?, summary = ? "
                "WHERE id = ?",
                (state, seconds, remark, summary, job_id),
            )

    def abandon(self, port: int) -> None:
        """Close the jobs that a daemon on this port left open."""
        with self._open() as db:
            db.execute(
                "UPDATE jobs SET state = 'failed', remark = 'The daemon stopped. Run it again.' "
                "WHERE port = ? AND state IN (?, ?)",
                (port, *OPEN_STATES),
            )

    def find(self, token: int, request: int) -> int:
        """The id of the job that a client asked for with this number, or 0."""
        with self._open() as db:
            found = db.execute(
                "SELECT id FROM jobs WHERE token = ? AND request = ? ORDER BY id DESC LIMIT 1",
                (token, request),
            ).fetchone()
        return int(found[0]) if found else 0

    def hand_over(self, job_id: int, token: int, request: int) -> None:
        """Record a job as asked for by another client."""
        with self._open() as db:
            db.execute(
                "UPDATE jobs SET token = ?, request = ? WHERE id = ?", (token, request, job_id)
            )

    def attach(self, job_id: int, file: SourceFile) -> None:
        digest = hashlib.sha256(file.data).hexdigest()
        # A name that the system could not decode has halves of characters, which SQLite refuses.
        name = file.name.encode("utf-8", "replace").decode("utf-8")
        with self._open() as db:
            db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (digest, deflate(file.data)))
            db.execute("INSERT INTO job_files VALUES (?, ?, ?)", (job_id, name, digest))

    def file(self, job_id: int) -> SourceFile | None:
        with self._open() as db:
            found = db.execute(
                "SELECT name, data FROM job_files JOIN files USING (digest) WHERE id = ?", (job_id,)
            ).fetchone()
        return SourceFile(found[0], inflate(found[1])) if found else None

    def check(self) -> None:
        """Read every page, and say what to do if any is damaged."""
        with self._open() as db:
            if (found := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found.splitlines()[-1])

    def revision(self) -> int:
        """Changes whenever another connection has written."""
        with self._open() as db:
            return int(db.execute("PRAGMA data_version").fetchone()[0])

    def star(self, job_id: int, starred: bool) -> None:
        with self._open() as db:
            db.execute("UPDATE jobs SET starred = ? WHERE id = ?", (starred, job_id))

    def delete(self, job_ids: Sequence[int]) -> None:
        with self._open() as db:
            db.executemany("DELETE FROM jobs WHERE id = ?", [(job_id,) for job_id in job_ids])
            db.execute("DELETE FROM files WHERE digest NOT IN (SELECT digest FROM job_files)")

    def entries(self, limit: int = -1, words: str = "") -> list[Entry]:
        """The newest first. Each word must be in the source, method or state; `*` means starred."""

        def matches(text: str) -> bool:
            return all(word in text.casefold() for word in words.casefold().split())

        with self._open() as db:
            # SQLite's own LIKE ignores case in ASCII only.
            db.create_function("matches", 1, matches)
            found = db.execute(
                f"SELECT {COLUMNS} FROM jobs WHERE ? OR "
                "matches(source || ' ' || method || ' ' || state || iif(starred, ' *', '')) "
                "ORDER BY id DESC LIMIT ?",
                (not words.strip(), limit),
            )
            return [Entry(*row) for row in found]

    def entry(self, job_id: int) -> Entry:
        return Entry(*self._row(f"SELECT {COLUMNS} FROM jobs WHERE id = ?", job_id))

    def music(self, job_id: int) -> tuple[Job, Result | None]:
        job, result = self._row("SELECT job, result FROM music WHERE id = ?", job_id)
        return unpack(job, Job), unpack(result, Result) if result else None

    def _row(self, query: str, job_id: int) -> tuple[Any, ...]:
        with self._open() as db:
            row = db.execute(query, (job_id,)).fetchone() if 0 < job_id < 2**63 else None
        if row is None:
            raise PhasewalkError(f"There is no job {job_id}. `phasewalk history` lists them.")
        return tuple(row)
