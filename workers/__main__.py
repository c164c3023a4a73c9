"""`python -m vuelta.workers SLOTS [one-job]`: how the service starts a worker.

Settings come from the environment. A one-job worker serves one `run`: it reads the job's id from
standard input, and leaves when that closes.
"""

import gc
import logging
import sys

from vuelta.service.errors import VueltaError
from vuelta.service.settings import Settings, redact

OBJECTS_PER_COLLECTION = 100_000
"""A slice holds many rows and no cycles, and Python's default would scan them over and over."""


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def main(processes: int, one_job: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(message)s" if one_job else "%(asctime)s %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("vuelta").setLevel(logging.WARNING if one_job else logging.INFO)
    settings = Settings.load()
    _warm_up()
    if settings.broker and not one_job:
        from . import celery_driver

        celery_driver.serve(settings, processes)
        return
    from . import local_driver

    if not one_job:
        local_driver.serve(settings, processes)
        return
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as control:
        if job := control.readline().strip():
            local_driver.serve(settings, processes, int(job), control)


def _warm_up() -> None:
    """Load the libraries once, before the fork, and not in every process."""
    gc.disable()
    from vuelta.service.problems.kernels import decorators

    from . import process  # noqa: F401

    decorators.warm_up()
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    gc.enable()


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), "one-job" in sys.argv)
    except VueltaError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
