"""The `vuelta` command in processes of its own, and the faults that can befall them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

PROGRAM = Path(sys.executable).with_name("vuelta")


class Command:
    def __init__(self, folder, quick_program=PROGRAM):
        self.folder, self.quick_program = folder, quick_program
        self.started = []

    def __call__(self, *words, code=0, input=None):
        done = subprocess.run(
            [self.quick_program, *map(str, words)],
            capture_output=True,
            text=True,
            input=input or "",
            cwd=self.folder,
            timeout=300,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *words, code=0):
        return json.loads(self(*words, "--json", code=code).stdout)

    def start(self, *words, **environment):
        """Start the command in the background, in its own process group, with its output in a
        file."""
        return self._start(PROGRAM, words, environment)

    def start_warm(self, *words, **environment):
        """Start it more quickly, for a test that does not look at the processes or signal them."""
        return self._start(self.quick_program, words, environment)

    def _start(self, program, words, environment):
        log = self.folder / f"process-{len(self.started)}.log"
        with open(log, "wb") as output:
            process = subprocess.Popen(
                [program, *map(str, words)],
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=os.environ | environment,
                start_new_session=True,
                preexec_fn=_heed_signals,
            )
        process.output = log.read_text
        self.started.append(process)
        return process

    def stop_all(self):
        for process in self.started:
            kill_whole(process)


def stats(job):
    return job.status()["stats"]


def busy(client):
    return sum(worker["busy"] for worker in client.workers())


def _heed_signals():
    """Stop ignoring signals. Tests that were started with `&` or `nohup` would pass that on."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def signal_whole(process, number):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def signal_each(pids, number):
    """Signal every process by itself, as systemd and Slurm do."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def kill_whole(process):
    if process.returncode is None:
        signal_whole(process, signal.SIGKILL)
        process.wait()


def children(pid):
    with suppress(psutil.NoSuchProcess):
        return [child.pid for child in psutil.Process(pid).children() if is_running(child.pid)]
    return []


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def worker_processes(supervisor):
    """List a worker's processes, and not those of the fork server that looks at its plug-ins."""
    for server in children(supervisor):
        with suppress(psutil.NoSuchProcess):
            if "process_main" in " ".join(psutil.Process(server).cmdline()):
                return children(server)
    return []


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
