"""The supervisor's part in the jobs' logs: reading what its processes print, and storing that."""

import socket
import sys
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress

from vuelta.service.credentials import redact
from vuelta.service.plugins.code.unpacking import without_folder
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import logs
from vuelta.service.store.jobs.logs import Entry

from ..messages import LOG_IS_STORED
from ..output import NO_RUN, Tag
from .pool import Pool

STORE_SECONDS = 0.5
LONGEST_ENTRY = 20_000
BUSY_BYTES = 16_000
"""A process that has written this much, a quarter of a pipe, is read again at once."""
BUSY_SECONDS = 0.002


class _Pending:
    """The end of what one job has printed since it was last stored."""

    def __init__(self) -> None:
        self.entries = deque[Entry]()
        self.size = self.dropped = 0

    def add(self, entry: Entry) -> None:
        """Add an entry, or join it to the last of its run. Past the limit, drop the oldest."""
        last = self.entries[-1] if self.entries else None
        goes_on = last and last[:-1] == entry[:-1] and last.text.endswith("\n")
        if last and goes_on and len(last.text) + len(entry.text) <= LONGEST_ENTRY:
            self.size -= self.entries.pop().size
            entry = entry._replace(text=last.text + entry.text)
        self.entries.append(entry)
        self.size += entry.size
        while self.size > logs.MOST_CHARACTERS:
            gone = self.entries.popleft().size
            self.size, self.dropped = self.size - gone, self.dropped + gone


class JobLogs:
    def __init__(self, database: Database, pool: Pool) -> None:
        self._database, self._pool = database, pool
        self._pending = defaultdict[tuple[int, int], _Pending](_Pending)
        self._stored_at, self._is_over, self._lock = 0.0, False, threading.Lock()

    def round(self) -> None:
        """Read and store, and go on while much is printed: a full pipe would hold a process up."""
        while self._read_and_store() > BUSY_BYTES and not self._is_over:
            time.sleep(BUSY_SECONDS)

    def finish(self) -> None:
        """Store what is left."""
        self._is_over = True
        self._read_and_store()

    def _read_and_store(self) -> int:
        """Read each process's pipe, and store if that is due. Return the most bytes from any."""
        with self._lock:
            readers = self._pool.outputs.copy()
            for child, reader in readers.items():
                for tag, text in reader.read():
                    self._take(tag, text)
                if reader.has_ended:
                    self._pool.outputs.pop(child, None)
            waiting = [child for child, reader in readers.items() if reader.is_awaited]
            try:
                if waiting or self._is_over or time.monotonic() - self._stored_at >= STORE_SECONDS:
                    self._store()
            finally:
                for child in waiting:
                    readers[child].is_awaited = False
                    child.send(LOG_IS_STORED)
            return max((each.bytes_read for each in readers.values()), default=0)

    def _take(self, tag: Tag, text: str) -> None:
        if tag.is_echoed:
            with suppress(OSError, ValueError):  # Nobody reads the worker's output any more.
                sys.stdout.buffer.write(text.encode())
                sys.stdout.buffer.flush()
        config, seed = (None, None) if tag.config == NO_RUN else (tag.config, tag.seed)
        text = redact(without_folder(text))
        while text:
            end = text.rfind("\n", 0, LONGEST_ENTRY) + 1 or LONGEST_ENTRY
            self._pending[tag.job, tag.job_token].add(Entry(tag.piece, config, seed, text[:end]))
            text = text[end:]

    def _store(self) -> None:
        self._stored_at = time.monotonic()
        for job, pending in list(self._pending.items()):
            logs.append(
                self._database, *job, socket.gethostname(), pending.entries, pending.dropped
            )
            del self._pending[job]
