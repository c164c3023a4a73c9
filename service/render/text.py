"""Numbers and jobs in words, for terminals and reports alike. A `job` here is its status record."""

import math
import re
import shlex
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from ..compact_json import compact_unicode
from ..contract.input_file import is_reference
from ..jobs.records import Record
from ..jobs.results.exactness import Doubt, has_searched_everything, solutions_found
from ..jobs.spec import ACTIVE, DEFAULT_KEEP, State
from ..option_names import DEFINITIONS, flag, our_name, prefixed, with_definitions
from ..sequences import run_text, runs_of

UNITS = (("years", 31_557_600), ("days", 86400), ("h", 3600), ("min", 60))
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
COMMON_KEYS = "count", "distinct", "exact", "stored", "instances", "solved", "unsolvable", "invalid"
"""The keys of a search's `result` that the engine sets. Under `best`, the problem adds its own."""


# Numbers and plain text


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
            decimals = 0 if in_bytes >= 10 ** (power + 1) else 1
            return f"{in_bytes / 10**power:,.{decimals}f} {unit}"
    return f"{in_bytes} B"


def number(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        if 1e-6 <= abs(value) < 1e-4:
            return f"{value:.6f}"
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def cell(value: Any) -> str:
    """Write a value for a table: a list or a dictionary as JSON, and anything else as `number`."""
    return compact_unicode(value) if isinstance(value, list | dict) else number(value)


def precisely(value: float | None, digits: int = 6) -> str:
    """Write a fitness, whose differences may lie in its later digits."""
    if not isinstance(value, float) or math.isinf(value):
        return number(value)
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def roughly(value: int, digits: int = 3) -> str:
    """Round a whole number to a few digits. It may be far too large for a float."""
    rounded = f"{Decimal(value):.{digits - 1}e}"
    return number(int(Decimal(rounded))) if value < 10**15 else rounded


def estimated(value: Any, ends: Sequence[Any] | None, show: Any = roughly) -> str:
    """Write a figure with its interval, or what can be said in place of that."""
    if ends is None:
        return "unknown"
    if ends[1] is None:
        return f"at least {show(ends[0])}"
    return f"{show(value)} ({interval(ends, show)})"


def interval(ends: Sequence[Any] | None, show: Any = number) -> str:
    return "–" if ends is None else " to ".join("∞" if end is None else show(end) for end in ends)


def plural(count: int, noun: str, separator: str = "") -> str:
    return f"{count:{separator}} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def abridge(text: str, most: int) -> str:
    """Shorten an error in the middle, as its type is at the start and its cause at the end."""
    start = most // 3
    return text if len(text) <= most else f"{text[:start]}…{text[start + 1 - most :]}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def first_few(names: Sequence[str], most: int) -> str:
    """List up to `most` names, and say how many more there are."""
    listed, more = ", ".join(names[:most]), len(names) - most
    return f"{listed} and {more:,} more" if more > 0 else listed


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(value: Any) -> Any:
    """Spell out control characters other than line breaks. Leave whatever is not plain text."""
    if type(value) is not str or value.isprintable():
        return value
    return "\n".join(map(printable, value.split("\n")))


# Commands and parameters, as they are typed


def job_list(ids: Sequence[int]) -> str:
    """Write ids as they are typed, with ranges: `3-9 12`."""
    return " ".join(map(run_text, runs_of(ids)))


def resume_command(job_ids: Sequence[int], db: str | None) -> str:
    command = f"vuelta resume {job_list(job_ids)} --here"
    return f"{command} --db {shlex.quote(db)}" if db else command


def typed(value: Any) -> Any:
    """Return a parameter as it was typed, in which an input file is its path."""
    if isinstance(value, list):
        return list(map(typed, value))
    return value["file"] if is_reference(value) else value


def command(job: Record, problem: str, outline: Record | None) -> str | None:
    """Write the command that repeats a job. Without an outline, its arguments are not known."""
    if job["imported"]:
        read = job["params"]
        settings = [word for each in read["settings"] for word in ("--setting", each)]
        direction = "--minimize" if read["minimize"] else "--maximize"
        return shlex.join(["vuelta", "import", read["file"], "--as", problem, direction, *settings])
    if outline is None:
        return None
    ours = {key: job[key] for key in ("find", "strategy", "limit", "keep")}
    if ours["keep"] == DEFAULT_KEEP:  # Typed, it would mean that a part is what the user wants.
        del ours["keep"]
    ours |= {key: job["result"].get(key) for key in ("precision", "seed")}
    options: list[str] = []
    for key, value in ours.items():
        if value is not None:
            options += flag(our_name(key, job["params"])), str(value)
    if job["no_distinct"]:
        is_taken = {"no_distinct"} & job["params"].keys() or "distinct" in outline.get(
            "flags_on", ()
        )
        options.append(flag(prefixed("no_distinct") if is_taken else "no_distinct"))
    if outline.get("words"):
        options += "--", *shlex.split(job["params"][outline["words"]])
    return shlex.join(["vuelta", "run", problem, *_arguments(job, outline), *options])


def _arguments(job: Record, outline: Record) -> list[str]:
    """Spell a job's parameters as they are typed: the positional ones, and then the options."""
    positional, options = list[str](), list[str]()
    for name, stored in job["params"].items():
        value = typed(stored)
        if name == DEFINITIONS and isinstance(value, dict):
            options += [word for it in value for word in (f"-{name}", f"{it}={value[it]}")]
        elif value is True:
            options.append(flag(name))
        elif value is False:
            if name in outline.get("flags_on", ()):
                options.append(flag(f"no_{name}"))
        elif value is not None and name != outline.get("words"):
            # A list repeats an option of a search, and sweeps a setting of an experiment.
            is_repeated = isinstance(value, list) and not is_experiment(job)
            words = list(map(str, value)) if is_repeated else [_with_commas(value)]
            if name in outline.get("arguments", ()):
                positional += words
            else:
                options += [word for each in words for word in (flag(name), each)]
    return positional + options


def _with_commas(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


# A job's state and cost


def is_experiment(job: Record) -> bool:
    return job["find"] is None


def title(job: Record) -> str:
    """Name a job by its problem and its parameters, briefly and without loading the problem."""
    if job["imported"]:
        return f"{job['problem']}, imported from {shorten(job['params']['file'], 60)}"
    words, params, command = [job["problem"]], with_definitions(job["params"]), ""
    if _is_program(job):
        command = f": {shorten(str(params['words']), 60)}"
        params = {name: params.get(name) for name in ("n", "parts", "each_line")}
    for name, value in params.items():
        if value is not False and value not in (None, []):
            word = name if value is True else f"{name}={_with_commas(typed(value))}"
            words.append(shorten(word, 40))
    return " ".join(words) + command


def time_left(job: Record) -> str:
    left = job["seconds_left"]
    if left is None and job["state"] == State.RUNNING and job["stats"]["slices"]:
        return "time left unknown"
    return "" if left is None else f"{duration(max(1, round(left)))} left"


def heading(job: Record) -> str:
    return f"Job {job['id']}: {title(job)}" + (f" ({job['name']})" if job["name"] else "")


def remarks(job: Record) -> list[str]:
    """List the sentences that stand between a job's heading and its outcome."""
    lines = list(job["notes"])
    if job["state"] != State.DONE:
        left = sentence(time_left(job))
        lines.append(f"{job['state'].capitalize()} at {job['progress']:.1%}. {left}".strip())
    if job["waiting_for"]:
        lines.append(f"Waiting for {job['waiting_for']}.")
    return lines


def cost(job: Record) -> str:
    """Write what a job has cost, or nothing if it needed no search."""
    stats = job["stats"]
    noun = "evaluation" if is_experiment(job) else "part" if job["parts"] else "node"
    figures = [
        plural(stats["nodes"], noun, ","),
        f"{duration(stats['cpu_seconds'])} CPU",
        f"{duration(stats['wall_seconds'])} wall",
        plural(stats["workers"], "worker"),
        plural(stats["pieces"], "piece"),
    ]
    if stats["retries"]:
        figures.append(f"{stats['retries']} retried")
    return ", ".join(figures) if stats["pieces"] and not job["imported"] else ""


def progress(job: Record) -> str:
    """Write the words beside a progress bar."""
    words = outcome(job) if job["state"] == State.RUNNING else job["state"]
    if job["waiting_for"]:
        words = f"waiting for {job['waiting_for']}"
    return " · ".join(filter(None, [shorten(title(job), 30), time_left(job), words]))


def cause(error: str) -> str:
    """Pick the line of an error that names its cause: in a traceback, the one after the frames."""
    lines = error.splitlines()
    frames = [at for at, line in enumerate(lines) if line.startswith('  File "')]
    after = (line for line in lines[max(frames, default=0) :] if not line.startswith(" "))
    return next(after, lines[0])


def log_line(line: Record, *, has_configs: bool) -> str:
    """Write a line of a job's log, behind the run or the piece that printed it."""
    tag = f"piece {line['piece']}" if line["seed"] is None else f"seed {line['seed']}"
    config = f"config {line['config']}, " if has_configs and line["config"] else ""
    return printable(f"[{config}{tag}] {line['text'].expandtabs()}")


def state_change(job: Record) -> str:
    """Write the line that `jobs --follow` prints when a job has changed its state."""
    waiting = job["waiting_for"] and f"waiting for {job['waiting_for']}"
    why = cause(job["error"]) if job["error"] else waiting
    has_ended = job["state"] in (State.DONE, State.CANCELLED)
    words = f"job {job['id']}", job["state"], job["owner"], shorten(title(job), 40), job["name"]
    return "  ".join(filter(None, [*words, outcome(job) if has_ended else why]))


# A job's result


def outcome(job: Record) -> str:
    """Write the result on one line, saying whether it is exact, a bound or the best so far."""
    # A doubt comes first, where shortening the line cannot cut it off.
    doubt = f"not exact, as {job['doubt']}: " if job["doubt"] else ""
    return doubt + _found(job)


def _found(job: Record) -> str:
    result, done = job["result"], job["state"] == State.DONE
    so_far = "" if done else " so far"
    if is_experiment(job):
        runs, solved, failed = plural(result["runs"], "run"), result["solved"], result["failed"]
        runs = runs if solved is None else f"{solved} of {runs} solved"
        return runs + so_far + (f", {failed} failed" if failed else "")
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
    if (
        done and not solutions_found(result) and not has_searched_everything(job)
    ):  # It is a spot check.
        return "no solution in the parts that were searched"
    if done and not solutions_found(result):
        return none + (f": {result['message']}" if "message" in result else "")
    if job["find"] == "first":
        if done or solutions_found(result):
            return "found a solution" + ("" if done else ", which may not be the first")
        return "searching for the first solution" if job["state"] in ACTIVE else "none found so far"
    return _solutions(job)


def _estimate(result: Record) -> str:
    """Write an estimate, with as many digits as its precision calls for."""
    value, ends, samples = result["estimate"], result["estimate_interval"], result["samples"]
    show = partial(roughly, digits=max(3, 2 + math.ceil(-math.log10(result["precision"]) - 1e-9)))
    if ends and ends[0] == ends[1] and value < 10**15:  # Its samples have left nothing out.
        show = partial(number)
    if value == 0 and not samples:
        return f"no solution exists: {result['message']}"
    if ends is None:
        words = "an unknown number of solutions"
    elif ends[1] is None:
        words = f"probably at least {roughly(ends[0])} solutions"
    else:
        noun = "solution" if value == 1 else "solutions"
        words = f"about {show(value)} {noun} (95%: {interval(ends, show)})"
        if result["distinct_estimate"] is not None:
            words += f", about {show(result['distinct_estimate'])} distinct"
    if result.get("weighted"):
        words += ", counted by weight"
    why = f" ({result['message']})" if "message" in result else ""
    return f"{words}{why}, from {plural(samples, 'sample', ',')}"


def _optimum(result: Record) -> str:
    """Write the single figures by which the problem describes an optimum. Decimals are strings."""
    own = ((key, each) for key, each in result.items() if key not in (*COMMON_KEYS, "bound"))
    return ", ".join(f"{key} {each}" for key, each in own if isinstance(each, int | float | str))


def how_to_try_again(job: Record) -> str:
    restart = " --restart" if job["doubt"] == Doubt.WRONG_KEY else ""
    advice = f"Once that is mended, `vuelta resume {job['id']}{restart}` tries again."
    if _is_program(job):
        advice += " Other words or options, such as a further --carry, need a new job."
    return advice


def _is_program(job: Record) -> bool:
    return bool(job["parts"]) and job["problem"] == "program" and "words" in job["params"]


def has_counts(job: Record) -> bool:
    """Tell whether the job has counts by a statistic, as it has not once `--limit` stops it."""
    return bool(job["counted_by"]) and solutions_found(job["result"]) != job["limit"]


def missing_solutions(job: Record) -> str | None:
    """Say why the stored solutions are not all there are, in words that follow "the job"."""
    result = job["result"]
    if job["state"] != State.DONE:
        return f"is {job['state']}, so it holds only the solutions found so far"
    if job["find"] != "all":
        return None
    if job["doubt"]:
        return f"may not hold the right solutions, as {job['doubt']}"
    if result["stored"] < (found := solutions_found(result)):
        total = f"its {found:,}" if result["exact"] else f"at least {found:,}"
        return f"kept only {result['stored']:,} of {total} solutions"
    if not result["exact"]:
        return f"stopped at --limit {job['limit']}, so it may hold only some of the solutions"
    return None


def _solutions(job: Record) -> str:
    result = job["result"]
    text, is_whole = plural(solutions_found(result), "solution"), has_searched_everything(job)
    if result.get("weighted") and result["count"] is not None:
        # Weights may be negative, so a part of their sum is no lower bound.
        text = f"weighted count {result['count']}{'' if is_whole else ' so far'}, from {text}"
    elif not is_whole:
        text = f"at least {text}"
    if result["distinct"] is not None:
        text += f" ({result['distinct']} distinct)"
    elif "message" in result:
        text += f" ({result['message']})"
    return text + (f", {result['stored']} stored" if job["find"] == "all" else "")
