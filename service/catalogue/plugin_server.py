"""The program of a plug-in's process: import one version of users' code, and then answer calls.

`plugin_process.py` is the other end.
"""

import logging
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import count, islice
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from .. import plugins
from ..contract.input_file import FileContent
from ..errors import InputError, VueltaError
from ..inputs.stamps import Stamps
from ..plugins.code import uncarried
from ..plugins.code.errors import with_place, with_traceback
from ..plugins.code.location import Inventory, Location
from ..processes.start_and_exit import exit_now, flush_streams, restore_stop_signals
from . import loading, registry

log = logging.getLogger("vuelta")

_files: list[FileContent] = []
_streams: dict[int, Iterator[Any]] = {}
_stream_numbers = count()


def warm_up() -> None:
    for name in plugins.__all__:
        getattr(plugins, name)
    for module in ("api.problems", "submission.planning", "submission.quick_check"):
        import_module(f"vuelta.service.{module}")


def main(connection: Connection) -> NoReturn:
    restore_stop_signals()
    sys.set_int_max_str_digits(0)
    os.dup2(2, 1)  # What a plug-in prints must not spoil `--json`.
    log.addHandler(_Forwarding(connection))
    log.propagate = False
    while True:
        try:
            request = connection.recv_bytes()
        except (EOFError, OSError):
            exit_now(0)
        try:
            function, arguments = pickle.loads(request)
            answer = pickle.dumps(("value", CALLS[function](*arguments)))
        except BaseException as error:  # A plug-in may raise anything.
            answer = pickle.dumps(("error", _as_ours(error)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        flush_streams()
        connection.send_bytes(answer)


def move_to(folder: str, environment: dict[str, str]) -> None:
    """Take the caller's current folder and environment."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)


def load(
    location: Location, search_path: list[str], seconds: float
) -> tuple[Inventory | str, Stamps]:
    """Import users' code. Return its inventory or why it fails, and the stamps of its files."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    uncarried.watch_at_submission()
    stamps: Stamps = {}
    try:
        return loading.load(location, search_path, stamps).inventory(), uncarried.opened | stamps
    except (Exception, SystemExit) as error:
        return with_place(error), uncarried.opened | stamps


def hold(files: list[FileContent]) -> None:
    """Keep a job's input files, so that the references in its parameters find them."""
    _files[:] = files


def call(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(registry.plugin(name), *arguments)


def call_each(
    name: str, function: Callable[..., Any], items: Iterable[Any], seconds: float, *arguments: Any
) -> list[Any]:
    """Call a function for each item. An alarm kills a late call, even one in compiled code."""
    found, results = registry.plugin(name), []
    for item in items:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        results.append(function(found, item, *arguments))
    return results


def open_stream(name: str, function: Callable[..., Iterator[Any]], *arguments: Any) -> int:
    _streams[number := next(_stream_numbers)] = call(name, function, *arguments)
    return number


def read_stream(number: int, most: int) -> list[Any]:
    if not (items := list(islice(_streams[number], most))):
        del _streams[number]
    return items


CALLS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (move_to, load, hold, call, call_each, open_stream, read_stream)
}


class _Forwarding(logging.Handler):
    def __init__(self, connection: Connection) -> None:
        super().__init__(logging.WARNING)
        self._connection, self._pid = connection, os.getpid()

    def emit(self, record: logging.LogRecord) -> None:
        if os.getpid() == self._pid:  # A fork could be killed in the middle of its message.
            self._connection.send(("warning", record.getMessage()))


def _as_ours(error: BaseException) -> VueltaError:
    """Turn any error into one of Vuelta's. The caller could not unpickle one of the user's."""
    if type(error).__module__ == VueltaError.__module__ and isinstance(error, VueltaError):
        return error
    ours = InputError(with_place(error))
    ours.add_note(with_traceback(error))
    return ours
