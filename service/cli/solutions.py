"""The commands for stored solutions: `solutions` and `draw`."""

import io
from contextlib import redirect_stdout
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..inputs.files import replacing
from ..render import text
from .options import FORMATS, json_option, one_job, selection_options
from .output import FOR_PEOPLE, print_lines, print_records, say, warn

if TYPE_CHECKING:
    from ..api.job import Job

SUFFIXES = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".parquet": "parquet",
    ".md": "markdown",
    ".tex": "latex",
}


@click.command()
@selection_options
@click.option("--count", is_flag=True, help="Print only how many match.")
@click.option(
    "--group-by", multiple=True, metavar="EXPR", help="Count the matches for each value of this."
)
@click.option("--cells", is_flag=True, help="In CSV, give each cell a column, as Parquet does.")
@click.option(
    "--partial", is_flag=True, help="Accept an answer from a job that holds only some solutions."
)
@click.option(
    "--format",
    type=click.Choice([*FORMATS, "parquet"]),
    help="Default: table, or as the file's name says.",
)
@json_option
@click.option("-o", "--output", type=click.Path(), help="Write to this file.")
@one_job
def solutions(
    job: "Job", format: str | None, output: str | None, *, as_json: bool, **options: Any
) -> None:
    """List, count, group or sample stored solutions, always in the same order.

    \b
      vuelta solutions last --where 'r1c1<4 or pandiagonal' --distinct --count
      vuelta solutions last --group-by 'abs(r1c1-r4c4)'
      vuelta solutions last --sample 5
      vuelta solutions last -o solutions.parquet
    """
    count, by, cells = (options.pop(name) for name in ("count", "group_by", "cells"))
    format = "json" if as_json else format or SUFFIXES.get(Path(output or "").suffix.lower())
    if output and not format:
        raise click.UsageError("The file's name does not say its format: give --format.")
    format = format or ("csv" if cells else "table")
    if output and Path(output).is_file() and Path(output).suffix.lower() not in SUFFIXES:
        raise click.UsageError(
            f"{output} exists, and its name is not that of an export: name another file."
        )
    if (named := SUFFIXES.get(Path(output or "").suffix.lower(), format)) != format:
        raise click.UsageError(f"The name {output} says {named}, but the format is {format}.")
    if count and (by or options["sample"] is not None or options["seed"] is not None):
        raise click.UsageError("--count goes with neither --group-by, --sample nor --seed.")
    if (cells or format == "parquet") and (count or by):
        raise click.UsageError(
            "--cells and Parquet list solutions, so leave out --count and --group-by."
        )
    if cells and format not in ("csv", "parquet"):
        raise click.UsageError("--cells goes with --format csv.")
    if format == "parquet":
        if not output:
            raise click.UsageError("Parquet needs a file: give -o FILE.parquet.")
        say(f"Wrote {text.plural(job.to_parquet(output, **options), 'solution', ',')} to {output}.")
    elif output:
        with (
            replacing(output) as file,
            io.TextIOWrapper(file, "utf-8") as written,
            redirect_stdout(written),
        ):
            _print(job, format, by, options, count=count, cells=cells)
        say(f"Wrote {output}.")
    else:
        _print(job, format, by, options, count=count, cells=cells)


def _print(
    job: "Job",
    format: str,
    by: tuple[str, ...],
    options: dict[str, Any],
    *,
    count: bool,
    cells: bool,
) -> None:
    missing = text.missing_solutions(job.status())
    if count:
        matches = job.count_solutions(
            options["where"], distinct=options["distinct"], partial=options["partial"]
        )
        say(str(len(range(matches)[options["offset"] :][: options["limit"]])))
        return
    if by:
        _print_groups(job, format, by, options)
    elif format == "csv":
        print_lines(job.iter_solutions_csv(cells=cells, **options))
    elif format != "table":
        print_records(job.iter_solutions(**options), format)
    else:
        _print_pictures(job, options)
    if missing and format == "table":
        say(f"This is only a part: job {job.id} {missing}.")


def _print_groups(job: "Job", format: str, by: tuple[str, ...], options: dict[str, Any]) -> None:
    rows = job.group_solutions(by if by[1:] else by[0], **options)
    print_records(rows, format, ["by", "count"])
    if not rows and format in FOR_PEOPLE:
        warn("No stored solution matches.")


def _print_pictures(job: "Job", options: dict[str, Any]) -> None:
    from .pictures import print_pictures

    is_sample = options["sample"] is not None  # It would pass for a sample of the whole.
    options["partial"] = options["partial"] or not is_sample
    pictures = job.iter_pictures(**options)
    if first := next(pictures, None):
        print_pictures(chain([first], pictures))
    else:
        warn("No stored solution matches.")


@click.command()
@click.option(
    "-o", "--output", required=True, type=click.Path(), help="A .svg, .png, .pdf or .gif file."
)
@selection_options
@click.option(
    "--animate", is_flag=True, help="Make a tour draw itself, in an SVG. A GIF always does."
)
@one_job
def draw(job: "Job", output: str, **options: Any) -> None:
    """Draw a solution, or a gallery of them: by default the first 12.

    \b
      vuelta draw last --distinct -o queens.svg
      vuelta draw last -o tour.gif
    """
    drawing = job.draw(output, **options)
    more = " More match: see --limit and --offset." if drawing["more"] else ""
    say(f"Drew {drawing['drawn']} in {output}.{more}")


COMMANDS = (solutions, draw)
