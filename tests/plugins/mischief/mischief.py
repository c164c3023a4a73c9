"""Imported by a worker's process, this doubles its messages and loses replies to its commits."""

import random
from copy import deepcopy
from pathlib import Path

from kombu.transport.virtual import Transport

from vuelta.service import UnreachableError
from vuelta.service.store.queue import commits

deliver, commit_if_held = Transport._deliver, commits.commit_if_held
rng = random.Random(1)


def deliver_twice(transport, message, queue):
    Path("doubled").touch()
    deliver(transport, deepcopy(message), queue)
    deliver(transport, message, queue)


def commit_unanswered(*arguments):
    answer = commit_if_held(*arguments)
    if rng.random() < 0.5:
        Path("unanswered").touch()
        raise UnreachableError("the reply was lost")
    return answer


Transport._deliver, commits.commit_if_held = deliver_twice, commit_unanswered
