"""A run over files. Finished records are kept in the data folder, so that a run can resume."""

import multiprocessing
import os
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec

from phasewalk.corpus.tasks import Request, digest_of, records_of
from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.processes import spawning, start_worker
from phasewalk.report.analysis import Record
from phasewalk.store.home import data_folder, write_whole

#: Files under way for each worker. They are handed back in order, so a slow one must not idle all.
AHEAD = 4
MOST_BYTES_SENT = 200_000_000
CONNECT_SECONDS = 10
KEPT_DAYS = 30
Outcome = Callable[[], list[Record]]


def run_files(
    files: Sequence[tuple[Path, Request]], scheduler: str | None = None
) -> Iterator[list[Record]]:
    """Each file's records, in order. One that fails has a record with an `error`."""
    with _workers(len(files), scheduler) as (executor, count):
        # Only such a run adds records, so one file does not wait for the folder to be swept.
        if executor:
            _forget_old_records()
        waiting: deque[Outcome] = deque()
        for path, request in files:
            waiting.append(_started(path, request, executor, remote=scheduler is not None))
            if len(waiting) > AHEAD * count:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()


def _forget_old_records() -> None:
    with suppress(OSError):
        for kept in (data_folder() / "analyses").iterdir():
            if time.time() - kept.stat().st_mtime > KEPT_DAYS * 86_400:
                kept.unlink()


def _started(path: Path, request: Request, executor: Executor | None, *, remote: bool) -> Outcome:
    try:
        digest = digest_of(path)
        contents = read_bytes(path, MOST_BYTES_SENT) if remote else None
    except PhasewalkError as error:
        return partial(list, [{"source": str(path), "error": str(error)}])
    kept = data_folder() / "analyses" / request.key(path, digest)[:32]

    def labelled(records: list[Record]) -> list[Record]:
        return [{"source": str(path), "input": digest, **record} for record in records]

    with suppress(OSError, zlib.error, msgspec.DecodeError):
        packed = zlib.decompress(kept.read_bytes())
        return partial(labelled, msgspec.msgpack.decode(packed, type=list[Record]))
    work: Outcome = partial(records_of, path, request, contents)
    if executor:
        with spawning():
            work = executor.submit(records_of, path, request, contents).result

    def outcome() -> list[Record]:
        try:
            records = work()
        except Exception as error:
            records = [{"error": f"The analysis of {path} stopped ({error!r}). Please report it."}]
        # One file is quick to do again, and so is one that failed. A failed write loses nothing.
        if executor and not any("error" in record for record in records):
            with suppress(PhasewalkError):
                write_whole(kept, zlib.compress(msgspec.msgpack.encode(records), 1))
        return labelled(records)

    return outcome


@contextmanager
def _workers(files: int, scheduler: str | None) -> Iterator[tuple[Executor | None, int]]:
    if scheduler is not None:
        try:
            client = import_module("distributed").Client(scheduler, timeout=CONNECT_SECONDS)
        except ImportError:
            raise PhasewalkError("--scheduler needs Dask. Install the `cluster` extra.") from None
        except (OSError, ValueError):
            raise PhasewalkError(
                f"No Dask scheduler answers at {scheduler}. Check the address."
            ) from None
        with client:
            yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 1)
    elif files > 1:
        # Windows can wait on 61 processes at most.
        count, spawn = min(os.cpu_count() or 1, files, 60), multiprocessing.get_context("spawn")
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(count, spawn, start_worker)
        try:
            yield pool, count
        finally:
            # After Ctrl-C, the files under way are not waited for.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            pool.shutdown(cancel_futures=True)
    else:
        yield None, 1
