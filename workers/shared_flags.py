"""What the processes of one worker share: memory without locks, which a killed one would keep."""

import logging
import os
from multiprocessing import RawValue

from vuelta.service.problems.contract import clock

log = logging.getLogger("vuelta")


class SharedFlags:
    """Made before the worker forks."""

    def __init__(self) -> None:
        self._stop = RawValue("b", 0)
        self._compiling = RawValue("b", 0)
        self._parent = os.getpid()
        clock.on_compile = self._announce_compiling

    def stop(self, *signal_arguments: object, **named: object) -> None:
        self._stop.value = 1

    def stopping(self) -> bool:
        """Whether to commit and leave: on request, or because the worker's parent was killed."""
        return bool(self._stop.value) or self._parent not in (os.getpid(), os.getppid())

    def _announce_compiling(self) -> None:
        if not self._compiling.value:
            self._compiling.value = 1
            log.warning(clock.COMPILING)
