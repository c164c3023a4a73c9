"""A `python` that starts with the big libraries already imported.

The tests start several hundred commands and workers, and importing Numba, SQLAlchemy and the rest
would be most of their time. So `server.py` imports those once and forks for each command, and
`launcher.py` stands in for the interpreter: it hands the server its arguments, environment and open
files, passes signals on, and exits as the command did. Vuelta's own modules are imported afresh.

The command is then the server's child and not the launcher's. So tests of signals and of families
of processes start the real program, with `Command.start`, and so does the README's test.
"""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent


@contextmanager
def warm_programs(folder, vuelta):
    """Put a warm `python` and a warm `vuelta` in the folder."""
    launch = shlex.join([sys.executable, "-IS", str(HERE / "launcher.py"), str(folder / "socket")])
    for name, command in {
        "python": launch,
        "vuelta": f"{launch} {shlex.quote(str(vuelta))}",
    }.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    server = subprocess.Popen(
        [sys.executable, "-P", HERE / "server.py", folder],
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Threads do not survive a fork.
    )
    with server:
        try:
            assert server.stdout.readline() == b"ready\n"
            yield folder
        finally:
            server.kill()
