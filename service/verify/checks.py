"""The rows that `verify` and `check-problem` print."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..contract.counts import CountsBy, differing

Check = dict[str, str]
FAULTS_SHOWN = 3


def verdict(check: str, faults: Iterable[str], otherwise: str) -> Check:
    """Return a mismatch that shows the first few faults or, if there is none, `ok`.

    `otherwise` is the detail of an `ok` row.
    """
    shown: list[str] = []
    more = 0
    for fault in faults:
        if len(shown) < FAULTS_SHOWN:
            shown.append(fault)
        else:
            more += 1
    detail = "; ".join(shown) + (f"; and {more:,} more" if more else "")
    return {"check": check, "outcome": "mismatch" if shown else "ok", "detail": detail or otherwise}


def agreement(check: str, found: Mapping[str, Any], expected: Mapping[str, Any]) -> Check:
    same = ", ".join(f"{key} {value:,}" for key, value in found.items() if type(value) is int)
    return verdict(check, differences(found, expected), same or "the same")


def differences(found: Mapping[str, Any], expected: Mapping[str, Any]) -> list[str]:
    """Describe each expected value that `found` does not have."""
    return [
        f"{key} is {found.get(key)!s:.60}, not {value!s:.60}"
        for key, value in expected.items()
        if found.get(key) != value
    ]


def count_differences(found: CountsBy, expected: CountsBy) -> list[str]:
    """Describe each value of a statistic whose count is not as expected."""
    return [
        f"the count for {value} is {found.get(value, 0)!s:.60}, not {expected.get(value, 0)!s:.60}"
        for value in differing(found, expected)
    ]


def skipped(check: str, reason: str) -> Check:
    return {"check": check, "outcome": "skipped", "detail": reason}


def passed(checks: Iterable[Check]) -> bool:
    return all(check["outcome"] != "mismatch" for check in checks)
