"""The worker's own log, on its standard error."""

import logging
import os
import sys

from vuelta.service.credentials import redact

OUR_LOGGERS = "vuelta", "celery", "kombu"


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def log_to_standard_error(*, quiet: bool) -> None:
    """Log to a copy of the stream, since the stream itself may later go to a job's log."""
    copy = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="backslashreplace")
    handler = logging.StreamHandler(copy)
    handler.setFormatter(_Redacting("%(message)s" if quiet else "%(asctime)s %(message)s"))
    for logger in map(logging.getLogger, OUR_LOGGERS):
        logger.addHandler(handler)
        logger.setLevel(logging.WARNING)
        logger.propagate = False
    logging.getLogger("vuelta").setLevel(logging.WARNING if quiet else logging.INFO)
