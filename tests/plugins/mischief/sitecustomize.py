"""With this folder in PYTHONPATH, each process of a worker imports `mischief`."""

import os
import sys


def _import_in_a_process():
    if "vuelta.workers.process_main" in sys.modules:
        import mischief  # noqa: F401


os.register_at_fork(after_in_child=_import_in_a_process)
