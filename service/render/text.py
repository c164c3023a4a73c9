"""Numbers and jobs in words, for terminals and reports alike. A `job` here is its status record."""

import math
import re
import shlex
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from itertools import dropwhile
from typing import Any

from ..contract.input_file import is_reference
from ..jobs.records import Record
from ..jobs.results.exactness import has_searched_everything
from ..jobs.spec import DEFAULT_KEEP, State
from ..option_names import flag, our_name
from ..sequences import run_text, runs_of

UNITS = (("years", 31_557_600), ("days", 86400), ("h", 3600), ("min", 60))
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def duration(seconds: float) -> str:
    for unit, size in UNITS:
        if seconds >= 999 * size:
            return f"{roughly(int(seconds) // size)} {unit}"
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds >= 0.01 else f"{seconds * 1000:.2g} ms"


def size(in_bytes: int) -> str:
    for unit, power in (("GB", 9), ("MB", 6), ("kB", 3)):
        if in_bytes >= 0.9995 * 10**power:
            return f"{in_bytes / 10**power:,.{0 if in_bytes >= 10 ** (power + 1) else 1}f} {unit}"
    return f"{in_bytes} B"


def sizes(usage: Record) -> Record:
    """A job's row in `disk`."""
    parts = {f"{part}s": size(usage[f"{part}_bytes"]) for part in ("input", "result", "solution")}
    return {"job": usage["job"], "size": size(usage["bytes"])} | parts


def number(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if 1e-6 <= abs(value) < 1e-4:
            return f"{value:.6f}"
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def precisely(value: float | None, digits: int = 6) -> str:
    """A fitness, whose differences may lie in its later digits."""
    if not isinstance(value, float):
        return number(value)
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def roughly(value: int, digits: int = 3) -> str:
    """It may be far too large for a float."""
    rounded = f"{Decimal(value):.{digits - 1}e}"
    return number(int(Decimal(rounded))) if value < 10**15 else rounded


def estimated(value: Any, ends: Sequence[Any] | None, show: Any = roughly) -> str:
    """A figure with its interval, or what can be said in place of that."""
    if ends is None:
        return "unknown"
    if ends[1] is None:
        return f"at least {show(ends[0])}"
    return f"{show(value)} ({interval(ends, show)})"


def interval(ends: Sequence[Any] | None, show: Any = number) -> str:
    return "–" if ends is None else " to ".join("∞" if end is None else show(end) for end in ends)


def plural(count: int, noun: str, separator: str = "") -> str:
    return f"{count:{separator}} {noun}" + "s" * (count != 1)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def job_list(ids: Sequence[int], *, quoted: bool = False) -> str:
    """As they are typed, with ranges: `3-9 12`. Quoted, they are arguments in Python."""
    words = list(map(run_text, runs_of(ids)))
    return ", ".join(f'"{word}"' for word in words) if quoted else " ".join(words)


def resume_command(job_ids: Sequence[int], db: str | None) -> str:
    return f"vuelta resume {job_list(job_ids)} " + shlex.join(
        ["--here", *(["--db", db] if db else [])]
    )


def typed(value: Any) -> Any:
    """A parameter as it was typed: an input file by its path."""
    if isinstance(value, list):
        return list(map(typed, value))
    return value["file"] if is_reference(value) else value


def is_experiment(job: Record) -> bool:
    return job["find"] is None


def time_left(job: Record) -> str:
    left = job["seconds_left"]
    if left is None and job["state"] == State.RUNNING and job["stats"]["slices"]:
        return "time left unknown"
    return "" if left is None else f"{duration(max(1, round(left)))} left"


def heading(job: Record) -> str:
    return f"Job {job['id']}: {title(job)}" + (f" ({job['name']})" if job["name"] else "")


def remarks(job: Record) -> list[str]:
    """The sentences between a job's heading and its outcome."""
    lines = list(job["notes"])
    if job["state"] != State.DONE:
        left = sentence(time_left(job))
        lines.append(f"{job['state'].capitalize()} at {job['progress']:.1%}. {left}".strip())
    return lines + ([f"Waiting for {job['waiting_for']}."] if job["waiting_for"] else [])


def cost(job: Record) -> str:
    """Empty for a job that needed no search."""
    stats = job["stats"]
    figures = [
        plural(stats["nodes"], "evaluation" if is_experiment(job) else "node", ","),
        f"{duration(stats['cpu_seconds'])} CPU",
        f"{duration(stats['wall_seconds'])} wall",
        plural(stats["workers"], "worker"),
        plural(stats["pieces"], "piece"),
        *[f"{stats['retries']} retried"] * bool(stats["retries"]),
    ]
    return ", ".join(figures) if stats["pieces"] else ""


def progress(job: Record) -> str:
    """The words beside a progress bar."""
    words = outcome(job) if job["state"] == State.RUNNING else job["state"]
    words = f"waiting for {job['waiting_for']}" if job["waiting_for"] else words
    return " · ".join(filter(None, [shorten(title(job), 30), time_left(job), words]))


def brief(job: Record) -> Record:
    """A job's row in a list of jobs."""
    share = "" if job["state"] == State.DONE else f" {job['progress']:.0%}"
    return {
        "id": job["id"],
        "name": job["name"],
        "owner": job["owner"],
        "job": shorten(title(job), 40),
        "state": job["state"] + share,
        "result": shorten(outcome(job), 60),
    }


def cause(error: str) -> str:
    """A job's error on one line. In a traceback, that is the first after the last frame."""
    lines = error.splitlines()
    frames = [at for at, line in enumerate(lines) if line.startswith('  File "')]
    after = (line for line in lines[max(frames, default=0) :] if not line.startswith(" "))
    return next(after, lines[0])


def news(job: Record) -> str:
    """A line about a job whose state has changed."""
    waiting = job["waiting_for"] and f"waiting for {job['waiting_for']}"
    why = cause(job["error"]) if job["error"] else waiting
    has_ended = job["state"] in (State.DONE, State.CANCELLED)
    words = f"job {job['id']}", job["state"], job["owner"], shorten(title(job), 40), job["name"]
    return "  ".join(filter(None, [*words, outcome(job) if has_ended else why]))


def outcome(job: Record) -> str:
    """The result on one line. It says whether that is exact, a lower bound or the best so far."""
    # It comes first, where shortening the line cannot cut it off.
    doubt = f"not exact, as {job['doubt']}: " if job["doubt"] else ""
    return doubt + _found(job)


def _found(job: Record) -> str:
    result, done = job["result"], job["state"] == State.DONE
    so_far = "" if done else " so far"
    if is_experiment(job):
        runs, solved, failed = plural(result["runs"], "run"), result["solved"], result["failed"]
        runs = runs if solved is None else f"{solved} of {runs} solved"
        return runs + so_far + f", {failed} failed" * bool(failed)
    if "estimate" in result:
        return _estimate(result) + so_far
    if result.get("instances", 1) > 1:
        others = [f"{result[key]} {key}" for key in ("unsolvable", "invalid") if result[key]]
        text = ", ".join([f"{result['solved']} of {result['instances']} instances solved", *others])
        counted = job["find"] in ("count", "all")
        return text + so_far + (f"; {_solutions(job)}" if counted else "")
    none = "no solution was found" if job["doubt"] else "no solution exists"
    if job["find"] == "best":
        if result["value"] is None:
            return none if done else "nothing found so far"
        bound = "" if result["bound"] is None else f", bound {result['bound']}"
        proof = "optimal" if result["exact"] else f"the best so far{bound}"
        return _optimum(result) + ("" if done and job["doubt"] else f" ({proof})")
    if done and not result["count"] and not has_searched_everything(job):  # It is a spot check.
        return "no solution in the parts that were searched"
    if done and not result["count"]:
        return none + (f": {result['message']}" if "message" in result else "")
    if job["find"] == "first":
        return "found a solution" if done else "searching for the first solution"
    return _solutions(job)


def _estimate(result: Record) -> str:
    """With as many digits as its precision calls for."""
    value, ends, samples = result["estimate"], result["estimate_interval"], result["samples"]
    show = partial(roughly, digits=max(3, 2 + math.ceil(-math.log10(result["precision"]) - 1e-9)))
    if value == 0 and not samples:
        return f"no solution exists: {result['message']}"
    if ends is None:
        words = "an unknown number of solutions"
    elif ends[1] is None:
        words = f"probably at least {roughly(ends[0])} solutions"
    else:
        words = f"about {show(value)} solution{'s' * (value != 1)} (95%: {interval(ends, show)})"
        if result["distinct_estimate"] is not None:
            words += f", about {show(result['distinct_estimate'])} distinct"
    why = f" ({result['message']})" if "message" in result else ""
    return f"{words}{why}, from {plural(samples, 'sample', ',')}"


def _optimum(result: Record) -> str:
    """The problem's own keys come last, from `value` on. Show its single numbers, of which the
    decimals are strings."""
    own = dropwhile(lambda item: item[0] != "value", result.items())
    shown = (
        (key, each) for key, each in own if key != "bound" and isinstance(each, int | float | str)
    )
    return ", ".join(f"{key} {each}" for key, each in shown)


def missing_solutions(job: Record) -> str | None:
    """Why the stored solutions are not all there are, as words to follow "the job"."""
    result = job["result"]
    if job["state"] != State.DONE:
        return f"is {job['state']}, so it holds only the solutions found so far"
    if job["find"] != "all":
        return None
    if job["doubt"]:
        return f"may not hold the right solutions, as {job['doubt']}"
    if result["stored"] < result["count"]:
        total = f"its {result['count']:,}" if result["exact"] else f"at least {result['count']:,}"
        return f"kept only {result['stored']:,} of {total} solutions"
    if not result["exact"]:
        return f"stopped at --limit {job['limit']}, so it may hold only some of the solutions"
    return None


def _solutions(job: Record) -> str:
    result = job["result"]
    text = plural(result["count"], "solution")
    if not has_searched_everything(job):
        text = f"at least {text}"
    if result["distinct"] is not None:
        text += f" ({result['distinct']} distinct)"
    elif "message" in result:
        text += f" ({result['message']})"
    return text + (f", {result['stored']} stored" if job["find"] == "all" else "")


def _arguments(job: Record, outline: Record) -> list[str]:
    """Spell a job's parameters as they are typed."""
    positional, words, options = outline.get("arguments", ()), list[str](), list[str]()
    for name, stored in job["params"].items():
        value = typed(stored)
        flag = "--" + name.replace("_", "-")
        swept = isinstance(value, list) and is_experiment(job)
        values = (
            [",".join(map(str, value))] if swept else value if isinstance(value, list) else [value]
        )
        if isinstance(value, bool):
            is_on = name in outline.get("flags_on", ())
            options += [flag] if value else [f"--no-{flag[2:]}"] if is_on else []
        elif name in positional and value is not None:
            words += map(str, values)
        elif value is not None:
            options += [word for each in values for word in (flag, str(each))]
    return words + options


def command(job: Record, problem: str, outline: Record) -> str:
    """The command that repeats a job."""
    ours = {key: job[key] for key in ("find", "strategy", "limit", "keep")}
    if ours["keep"] == DEFAULT_KEEP:  # Typed, it would mean that a part is what the user wants.
        del ours["keep"]
    ours |= {key: job["result"].get(key) for key in ("precision", "seed")}
    options: list[str] = []
    for key, value in ours.items():
        if value is not None:
            options += flag(our_name(key, job["params"])), str(value)
    return shlex.join(["vuelta", "run", problem, *_arguments(job, outline), *options])


def title(job: Record) -> str:
    """The problem and its parameters, briefly and without loading the problem."""
    shown = {
        key: typed(value)
        for key, value in job["params"].items()
        if value is not False and value not in (None, [])
    }
    texts = [
        key
        if value is True
        else f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in shown.items()
    ]
    return " ".join([job["problem"], *(shorten(text, 40) for text in texts)])


def some(names: Sequence[str], most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more:,} more" * (more > 0)


def printable(text: str) -> str:
    """Users' text stays text: a control character is spelt out, and not passed on."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(value: Any) -> Any:
    """Likewise, but line breaks stay. Whatever is not plain text is left as it is."""
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value
