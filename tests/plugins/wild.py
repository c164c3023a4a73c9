"""Problems that do the worst that a user's code can do to a worker."""

import ctypes
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from vuelta.service.plugins import Backtracking, Options, Trial


def hold_the_gil(seconds):
    ctypes.PyDLL(None).sleep(seconds)


def hang():
    """Hang, with one child in the same process group and one that has left it."""
    children = [subprocess.Popen(["sleep", "600"], start_new_session=new) for new in (False, True)]
    note_pids(*(child.pid for child in children))
    while True:
        hold_the_gil(600)


def hang_with_a_child():
    note_pids(subprocess.Popen(["sleep", "600"]).pid)
    while True:
        hold_the_gil(600)


def wait_for_a_child():
    child = subprocess.Popen(["sleep", "600"])
    note_pids(child.pid)
    assert child.wait() == 0


def terminate_a_fork():
    forking = multiprocessing.get_context("fork")
    running = forking.Event()
    fork = forking.Process(target=lambda: (running.set(), time.sleep(600)))
    fork.start()
    running.wait()
    fork.terminate()
    fork.join()


def note_pids(*others):
    Path("pids.tmp").write_text(" ".join(map(str, [os.getpid(), *others])))
    os.rename("pids.tmp", "pids")


def fill_the_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))
    bytearray(2**34)


def throw(error):
    raise error


class Unprintable(Exception):
    def __str__(self):
        raise self


def name_the_task():
    from celery import current_task

    Path("task").write_text(current_task.name)


ACTS = {
    "hang": hang,
    "hang with a child": hang_with_a_child,
    "wait for a child": wait_for_a_child,
    "hold the GIL": lambda: hold_the_gil(5),
    "sleep": lambda: time.sleep(0.6),
    "terminate a fork": terminate_a_fork,
    "name the task": name_the_task,
    "print": lambda: print("\udc80\0" * 1000),
    "close the output": lambda: (sys.stdout.close(), throw(ValueError("closed"))),
    "exit": lambda: sys.exit(0),
    "exit at once": lambda: os._exit(0),
    "interrupt": lambda: throw(KeyboardInterrupt()),
    "segfault": lambda: ctypes.string_at(0),
    "kill its group": lambda: os.killpg(0, 9),
    "fill the memory": fill_the_memory,
    "raise much": lambda: throw(ValueError("\udc80\0" * 10**6)),
    "raise unprintably": lambda: throw(Unprintable()),
    "return too many evaluations": lambda: {"evaluations": 10**30},
    "return an object": lambda: {"solution": [object()]},
}


class Act(Options):
    act: str


class Wild(Trial):
    name = "wild"
    options = Act

    def trial(self, options, seed):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return {"solution": [1], "fitness": 0, "evaluations": 1} | (ACTS[options.act]() or {})

    def is_solution(self, options, solution):
        return True


class Labels(Backtracking):
    """Its first moves have labels that neither database can hold."""

    name = "labels"

    def root(self, options):
        return []

    def moves(self, state):
        return ["\udc80", "b\0"]

    def play(self, state, move):
        state.append(len(move))

    def is_solution(self, state):
        return bool(state)
