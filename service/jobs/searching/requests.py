"""What to ask of a kernel: how many solutions to return, and at what count to stop."""

from ...contract.tree import UNLIMITED, Allowance, Request


def tree_request(
    allowance: Allowance,
    find: str | None,
    goal: int | None,
    *,
    room: int,
    counted: int,
    floor: int | None,
) -> Request:
    """Make the request for `Tree.explore`, in an instance that has `counted` solutions already.

    `room` is how many solutions the caller can take under `all`.
    """
    wanted = goal - counted if goal else UNLIMITED
    return Request(allowance, min(_room_for(find, room, 1), wanted), wanted, floor)


def solve_many_request(
    allowance: Allowance, find: str | None, goal: int | None, *, room: int, witnesses: int
) -> Request:
    """Make the request for `Search.solve_many`. Under `first`, it asks for so many `witnesses`."""
    return Request(allowance, _room_for(find, room, witnesses), goal or UNLIMITED)


def _room_for(find: str | None, room: int, witnesses: int) -> int:
    if find == "count":
        return 0
    return room if find == "all" else witnesses
