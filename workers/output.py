"""What users' code prints, on its way from a process to the job's log.

A process puts its standard output and error on a pipe, and the supervisor reads that. Before each
run or slice the process writes a mark, which says whose the following text is.

`contextlib.redirect_stdout` would be simpler, but it misses what compiled code and programs print,
and it loses the last words of a process that hangs or crashes.
"""

import codecs
import ctypes
import faulthandler
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple, TextIO

from vuelta.service.processes.start_and_exit import flush_streams

MARK_START = b"\0\x1e"
MARK = re.compile(rb"\0\x1e((?:(?:-?[0-9]{1,19} ){3}){0,2})\0")
"""A long mark holds the six numbers of a `Tag`, and a short one the last three, if the others stay
the same. An empty one asks for all before it to be stored."""
LONGEST_MARK = 130
NO_RUN = 0
READ_BYTES = 1 << 20
"""One read takes as much as any pipe holds."""
LONGEST_LINE = 10_000


class Tag(NamedTuple):
    """The piece and the run to which some output belongs."""

    job: int
    job_token: int
    piece: int
    config: int = NO_RUN
    seed: int = 0
    is_echoed: int = True
    """The worker also prints the text. It does not print an outside program's."""


class Writer:
    """The process's end of the pipe. Making one redirects its standard output and error."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._tag: Tag | None = None
        self._flush_c_streams = ctypes.CDLL(None).fflush
        flush_streams()
        sys.stdout, sys.stderr = (_redirected(number, pipe) for number in (1, 2))
        faulthandler.enable(2, all_threads=False)

    def begin(self, tag: Tag) -> None:
        """Mark what follows as this tag's."""
        before, self._tag = self._tag, tag
        if before and before[:3] == tag[:3]:
            # Long marks alone would fill the pipe, and empty trials then take 1.1 times as long.
            self._write(b"\0\x1e%d %d %d \0" % tag[3:])
        else:
            self._write(b"\0\x1e%d %d %d %d %d %d \0" % tag)

    def add_quietly(self, text: bytes) -> None:
        """Add text to the job's log that the worker is not to print."""
        if tag := self._tag:
            self.begin(tag._replace(is_echoed=False))
            self._write(text)
            self.begin(tag)

    def ask_to_store(self) -> None:
        self._write(MARK_START + b"\0")

    def _write(self, data: bytes) -> None:
        flush_streams()
        self._flush_c_streams(None)
        try:
            while data:
                data = data[os.write(self._pipe, data) :]
        except OSError:  # The supervisor is gone, or a plug-in has closed the pipe.
            pass


def _redirected(stream: int, pipe: int) -> TextIO:
    os.dup2(pipe, stream)
    return open(stream, "w", 1, "utf-8", "backslashreplace", closefd=False)


class Reader:
    """The supervisor's end of the pipe."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._unread = pipe, b""
        self._long_mark = self._mark = b""
        self._line: tuple[Tag, str] | None = None
        """The start of a line whose end has not yet come."""
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self.is_awaited = False
        """The process waits to hear that all it has printed is stored."""
        self.bytes_read = 0
        os.set_blocking(pipe.fileno(), False)

    @property
    def has_ended(self) -> bool:
        return self._pipe.closed

    def read(self) -> Iterator[tuple[Tag, str]]:
        """Yield the whole lines that have come, and any others that can no longer go on."""
        *parts, self._unread = self._split(self._unread + self._available())
        for at, part in enumerate(parts):
            if at % 2:
                self._note_mark(part)
            elif part and self._long_mark:
                yield from self._lines_in(self._decoder.decode(part))
        if self._line:
            is_other_run = self._line[0][:-1] != self._tag[:-1]  # All but `is_echoed`.
            if is_other_run or self.is_awaited or self.has_ended:
                yield self._line
                self._line = None

    def _note_mark(self, numbers: bytes) -> None:
        if not numbers:
            self.is_awaited = True
            return
        self._mark = numbers
        if numbers.count(b" ") > 3:
            self._long_mark = numbers

    @property
    def _tag(self) -> Tag:
        return Tag(*map(int, self._long_mark.split()[:3] + self._mark.split()[-3:]))

    def _lines_in(self, text: str) -> Iterator[tuple[Tag, str]]:
        tag = self._tag
        if self._line and self._line[0] != tag:
            yield self._line
        elif self._line:
            text = self._line[1] + text
        end = text.rfind("\n") + 1
        if len(text) - end > LONGEST_LINE:
            end = len(text)
        if end:
            yield tag, text[:end]
        self._line = (tag, text[end:]) if text[end:] else None

    def _split(self, data: bytes) -> list[bytes]:
        """Return texts and marks in turn, and last what may be the beginning of a mark."""
        *parts, rest = MARK.split(data)
        start = rest.rfind(b"\0", max(0, len(rest) - LONGEST_MARK))
        is_open = start >= 0 and MARK_START.startswith(rest[start:][:2]) and not self.has_ended
        return [*parts, rest[:start], rest[start:]] if is_open else [*parts, rest, b""]

    def _available(self) -> bytes:
        data = b""
        if not self.has_ended:
            with suppress(BlockingIOError):
                data = os.read(self._pipe.fileno(), READ_BYTES)
                if not data:
                    self._pipe.close()
        self.bytes_read = len(data)
        return data
