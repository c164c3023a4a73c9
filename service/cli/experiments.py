"""The commands that start from an experiment's runs: `extend` and `replay`."""

from typing import TYPE_CHECKING, Any

import click

from ..jobs.records import Record
from ..option_names import our_name
from ..render import text
from .job_display import print_ended, print_statuses, progress_bar
from .options import (
    NATURAL,
    Duration,
    client,
    connection_options,
    json_option,
    one_job,
    processes_option,
)
from .output import print_json, say
from .problem_commands import giving_way, own_parameter

if TYPE_CHECKING:
    from ..api.job import Job

LONGEST_VALUE = 100


class _WithSettings(click.Command):
    """A command that also takes the settings of its job, which are known once that is found."""

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        job = _job_among(words, context)
        settings = client().job(job).settings() if job else []
        context.meta["vuelta.settings"], names = settings, [each["name"] for each in settings]
        own = [own_parameter(_as_option(each), f"own_{at}") for at, each in enumerate(settings)]
        whole = [giving_way(each, own, names) for each in self.params]
        context.command = click.Command(
            self.name, params=[*whole, *own], callback=self.callback, help=self.help
        )
        return context.command.parse_args(context, words)


def _job_among(words: list[str], context: click.Context) -> str | None:
    """Find the word for the job, which stands before any setting, and heed --db and --broker."""
    if context.resilient_parsing:
        return None
    rest = click.argument("rest", nargs=-1, type=click.UNPROCESSED)
    scout = click.command(add_help_option=False)(rest(connection_options(lambda rest: None)))
    left = scout.make_context("", list(words), context, ignore_unknown_options=True).params["rest"]
    while left and left[0] in ("--here", "--json"):
        left = left[1:]
    if left and left[0].startswith("-") and not {"-h", "--help"} & set(left):
        raise click.UsageError("Give the job first, and then the options.", context)
    return left[0] if left and not left[0].startswith("-") else None


def _as_option(setting: Record) -> Record:
    """Make a setting an option that may be repeated, unless it is a flag."""
    return setting if setting["form"] == "flag" else setting | {"form": "list"}


@click.command(cls=_WithSettings)
@click.argument("job")
@click.option("--seeds", multiple=True, metavar="SEEDS", help="Further seeds, such as 31-100.")
@click.option("--here", is_flag=True, default=None, help="Also solve it on this machine.")
@processes_option
@click.option("--name", metavar="TEXT", help="A name to find it by. Default: the old job's.")
@click.option("--priority", type=int, metavar="N", help="Higher goes first.")
@click.option("--max-cpu", type=Duration(), help="Pause after so much CPU time.")
@json_option
@connection_options
def extend(job: str, as_json: bool, **values: Any) -> int:
    """Make a job with further seeds or values of settings, repeating no run. Print its id.

    It has the old job's code, and a copy of its runs. Every setting is an option here, also one
    that `run` takes by position: `vuelta extend JOB --help` lists them. Give several values with
    commas, or by repeating the option.

    \b
      vuelta extend 3 --seeds 31-100
      vuelta extend last --population 200 --here
    """
    settings, given = click.get_current_context().meta["vuelta.settings"], {}
    for at, setting in enumerate(settings):
        if (value := values.pop(f"own_{at}")) not in (None, ()):
            given[setting["name"]] = (
                value if setting["form"] in ("flag", "list") else ",".join(value)
            )
    values["seeds"], names = ",".join(values["seeds"]) or None, [each["name"] for each in settings]
    ours = {our_name(name, names): value for name, value in values.items()}
    with progress_bar():
        wider = client().job(job).extend(given, **ours)
    if values["here"]:
        return print_ended([wider], as_json, several=False)
    if as_json:
        print_statuses([wider], several=False)
    else:
        print(wider.id)
    return 0


@click.command()
@click.option("--seed", type=NATURAL, required=True, metavar="N", help="The run's seed.")
@click.option(
    "--config", type=NATURAL, metavar="N", help="Its configuration, if there are several."
)
@click.option("--pdb", is_flag=True, help="Open Python's debugger at an error.")
@click.option("--problem", metavar="FILE", help="Run this edited code, and not the stored code.")
@json_option
@one_job
def replay(job: "Job", seed: int, as_json: bool, **options: Any) -> int:
    """Repeat one run in the foreground, and say whether it ends as stored. If not, exit with 1.

    Its output shows, and `breakpoint()` works.

    \b
      vuelta replay 3 --seed 14 --pdb
    """
    found = job.replay(seed, quiet=as_json, **options)
    if as_json:
        print_json(found)
        return int(found["same"] is False)
    stored, replayed = found["stored"], found["replayed"]
    if stored is None:
        say(f"Seed {seed} has no stored run to compare with. It ended with {_end(replayed)}.")
    elif found["same"]:
        say(f"Seed {seed} ended as stored, with {_end(replayed)}.")
    elif found["differences"] == ["error"]:
        say(f"Seed {seed} did not end as stored.")
        say(f"Stored: {_end(stored)}")
        say(f"Now: {_end(replayed)}")
    else:
        say(f"Seed {seed} did not end as stored.")
        for key in found["differences"]:
            was, now = (text.shorten(str(run[key]), LONGEST_VALUE) for run in (stored, replayed))
            say(f"{key}: {was} stored, {now} now")
    return int(found["same"] is False)


def _end(run: Record) -> str:
    if run["error"]:
        return f"a failure: {run['error']}"
    return (
        f"fitness {run['best_fitness']} after {text.plural(run['evaluations'], 'evaluation', ',')}"
    )


COMMANDS = (extend, replay)
