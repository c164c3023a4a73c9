"""Loaded into a worker as a plug-in, this doubles its messages and loses replies to its commits."""

import random
from pathlib import Path

from kombu.transport.redis import Channel

from vuelta.service import UnreachableError
from vuelta.service.plugins import Backtracking
from vuelta.service.store import commits

put, commit_if_held = Channel._put, commits.commit_if_held
rng = random.Random(1)


def put_twice(*arguments, **named):
    Path("doubled").touch()
    put(*arguments, **named)
    put(*arguments, **named)


def commit_unanswered(*arguments):
    answer = commit_if_held(*arguments)
    if rng.random() < 0.5:
        Path("unanswered").touch()
        raise UnreachableError("the reply was lost")
    return answer


Channel._put, commits.commit_if_held = put_twice, commit_unanswered


class Mischief(Backtracking):
    name = "mischief"
    root = moves = play = is_solution = None
