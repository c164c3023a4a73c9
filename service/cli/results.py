"""Commands that show what a job has found."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..jobs.filters import COLUMNS
from ..jobs.records import Kind
from .options import format_options, many_jobs, one_job, selection_options
from .output import print_lines, print_records, say

if TYPE_CHECKING:
    from ..api.job import Job

GALLERY = 12
LARGEST_GALLERY = 100


@click.command()
@format_options
@one_job
def results(job: "Job", format: str) -> None:
    """List a row per branch: first move, instance or seed."""
    rows = job._results()
    if format == "table" and job._spec.kind == Kind.SEEDS:
        from .stats import with_settings

        rows = with_settings(job, rows)
    print_records(rows, format, ["branch"])


@click.command()
@selection_options
@click.option("--count", is_flag=True, help="Print only how many match.")
@format_options
@one_job
def solutions(
    job: "Job", where: tuple[str, ...], distinct: bool, count: bool, format: str, **page: Any
) -> None:
    """List stored solutions, always in the same order.

    \b
      vuelta solutions last --where pandiagonal --distinct --count
      vuelta solutions last --format csv > solutions.csv
    """
    if count:
        matches = max(0, job.count_solutions(where, distinct=distinct) - page["offset"])
        say(str(matches if page["limit"] is None else min(matches, page["limit"])))
    elif format == "csv":
        _print_csv(
            COLUMNS[job._spec.kind], job._solution_rows(job._select(where, distinct), **page)
        )
    elif format != "table":
        print_records(job.iter_solutions(where, distinct=distinct, **page), format)
    else:
        from ..render.gallery import pictures
        from .pictures import print_pictures

        records = job.iter_solutions(where, distinct=distinct, **page)
        if first := list(islice(records, 1)):
            print_pictures(pictures(job._database, job.id, chain(first, records)))
        else:
            click.echo("No stored solution matches.", err=True)


def _print_csv(columns: Sequence[str], rows: Iterable[Any]) -> None:
    """The stored text is integers, commas and brackets, so it needs no parsing and no escapes."""
    print(",".join([*columns, "solution"]))
    line = "".join(f"{{0[{at}]}}," for at in range(len(columns))) + '"{0[3]}"\n'
    print_lines(map(line.format, rows))


@click.command()
@click.option("-o", "--output", required=True, type=click.Path(), help="A .svg, .png or .gif file.")
@selection_options
@click.option(
    "--animate", is_flag=True, help="Make a tour draw itself, in an SVG. A GIF always does."
)
@one_job
def draw(job: "Job", output: str, animate: bool, limit: int | None, **selection: Any) -> None:
    """Draw a solution, or a gallery of them: by default the first 12.

    \b
      vuelta draw last --distinct -o queens.svg
      vuelta draw last -o tour.gif
    """
    from ..render import drawings, figures, gallery

    format = figures.format_of(output, *(("svg", "gif") if animate else ("svg", "png", "gif")))
    animate = animate or format == "gif"
    if (limit or 0) > LARGEST_GALLERY:
        raise InputError(f"a gallery has at most {LARGEST_GALLERY} pictures")
    wanted = 1 if animate else GALLERY if limit is None else limit
    records = job.solutions(limit=wanted + 1, **selection)
    pictures = list(gallery.pictures(job._database, job.id, records[:wanted]))
    if not pictures:
        raise InputError("no stored solution matches, so there is nothing to draw")
    if animate:
        figures.write(output, drawings.animate(pictures[0][1], format))
    else:
        figures.save(drawings.draw(pictures), output)
    more = " More match: see --limit and --offset." * (len(records) > wanted)
    say(f"Drew {len(pictures)} in {output}.{more}")


@click.command()
@click.option("-o", "--output", required=True, type=click.Path(), help="The HTML file to write.")
@many_jobs
def report(jobs: list["Job"], output: str) -> None:
    """Write one self-contained page about some jobs.

    \b
      vuelta report 3 4 -o study.html
    """
    from ..render import figures, report

    figures.format_of(output, "html", "htm")
    figures.write(output, report.report(jobs[0]._database, jobs).encode())
    say(f"Wrote {output}.")


COMMANDS = (results, solutions, draw, report)
