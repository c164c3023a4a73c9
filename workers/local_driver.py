"""Without a broker, an idle process finds work by asking the database."""

from .process.loop import WorkerProcess

# An idle process asks again after a wait that doubles.
FIRST_IDLE_SECONDS = 0.02
LONGEST_IDLE_SECONDS = 0.25


def serve(process: WorkerProcess) -> None:
    idle = FIRST_IDLE_SECONDS
    while not process.link.stopping():
        if process.link.assignment.is_resting:
            process.rest()
        idle = FIRST_IDLE_SECONDS if process.drain() else min(2 * idle, LONGEST_IDLE_SECONDS)
        if process.link.sleep(idle):
            idle = FIRST_IDLE_SECONDS
