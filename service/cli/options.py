"""The options and arguments that many commands share, and the client that they lead to."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..inputs.durations import seconds_of

if TYPE_CHECKING:
    from ..api.client import Client

Callback = Callable[..., Any]
FORMATS = ("table", "json", "jsonl", "csv", "markdown", "latex")
LARGEST = 10**18
NATURAL = click.IntRange(0, LARGEST)


class Duration(click.ParamType):  # type: ignore[type-arg]
    """A duration such as `90m`, converted to seconds."""

    name = "duration"

    def convert(self, value: Any, option: click.Parameter | None, context: Any) -> float:
        try:
            return seconds_of(value)
        except InputError as error:
            self.fail(f"{error}.", option, context)


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value:
        context.meta[f"vuelta.{option.name}"] = value


def connection_options(callback: Callback) -> Callback:
    """Add --db and --broker, which are accepted at every level of a command line."""
    for flag, help in (
        ("--broker", "A Redis URL. Default: VUELTA_BROKER, else none."),
        ("--db", "A database URL or a file. Default: VUELTA_DB, else SQLite in your data folder."),
    ):
        option = click.option(
            flag, metavar="URL", help=help, expose_value=False, callback=_remember
        )
        callback = option(callback)
    return callback


def client() -> "Client":
    """Return the one client of this command line, opening it on first use."""
    meta = click.get_current_context().meta
    if "vuelta.client" not in meta:
        meta["vuelta.client"] = new_client()
    shared: Client = meta["vuelta.client"]
    return shared


def new_client(*, migrate: bool = True) -> "Client":
    from ..api.client import Client

    return Client(*_db_and_broker(), migrate=migrate)


def start_local_worker(processes: int | None) -> None:
    """Start the local worker. Call this before `client`, whose imports take a quarter of a
    second."""
    from ..api.local_worker import LocalWorker

    LocalWorker.start_early(*_db_and_broker(), processes)


def _db_and_broker() -> tuple[str | None, str | None]:
    meta = click.get_current_context().meta
    return meta.get("vuelta.db"), meta.get("vuelta.broker")


def one_job(callback: Callback) -> Callback:
    """Add the argument JOB, which the command gets as a `Job`."""

    @wraps(callback)
    def with_job(job: str, **options: Any) -> Any:
        return callback(job=client().job(job), **options)

    return click.argument("job")(connection_options(with_job))


def many_jobs(callback: Callback) -> Callback:
    """Add the argument JOB..., which the command gets as a list of `Job`s."""

    @wraps(callback)
    def with_jobs(jobs: tuple[str, ...], **options: Any) -> Any:
        return callback(jobs=client().select(*jobs), **options)

    return _jobs_argument(connection_options(with_jobs))


def own_jobs(callback: Callback) -> Callback:
    """Add JOB... to a command that changes jobs, where a range must not reach other people's."""

    @wraps(callback)
    def with_jobs(jobs: tuple[str, ...], owner: str | None, **options: Any) -> Any:
        return callback(jobs=client().select_own(*jobs, owner=owner), **options)

    owner = click.option(
        "--owner", metavar="NAME", help="Whose jobs a range or `last` means. Default: your own."
    )
    return _jobs_argument(owner(connection_options(with_jobs)))


def names_several() -> bool:
    """Tell whether JOB... was typed as a range or several jobs, even if only one was found."""
    typed = click.get_current_context().params["jobs"]
    return len(typed) > 1 or not typed[0].strip().isalnum()


_jobs_argument = click.argument("jobs", nargs=-1, required=True, metavar="JOB...")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
instance_option = click.option(
    "--instance",
    multiple=True,
    metavar="SETTING",
    help="A setting that says what is solved. Default: the arguments and the files.",
)
same_scale_option = click.option(
    "--same-scale",
    is_flag=True,
    help="Give your word that these plug-ins all measure fitness alike.",
)
processes_option = click.option(
    "-j",
    "--processes",
    type=int,
    metavar="N",
    help="How many processes. Default: one per usable core.",
)


def direction_options(what: str) -> Callable[[Callback], Callback]:
    """Return a decorator that adds --minimize and --maximize, each None unless it is given."""
    lower, higher = (
        click.option(flag, is_flag=True, default=None, help=f"A {way} {what} is better.")
        for flag, way in (("--minimize", "lower"), ("--maximize", "higher"))
    )
    return lambda callback: lower(higher(callback))


def study_options(callback: Callback) -> Callback:
    metric = click.option(
        "--metric",
        metavar="NAME",
        help="Judge by this metric, or by cpu_seconds, evaluations or generations.",
    )
    return instance_option(same_scale_option(metric(direction_options("metric")(callback))))


def format_options(callback: Callback) -> Callback:
    @wraps(callback)
    def with_format(format: str, as_json: bool, **options: Any) -> Any:
        return callback(format="json" if as_json else format, **options)

    choice = click.option(
        "--format", type=click.Choice(FORMATS), default="table", help="Default: table."
    )
    return choice(json_option(with_format))


def selection_options(callback: Callback) -> Callback:
    where = click.option(
        "--where",
        multiple=True,
        metavar="EXPR",
        help="Such as r4c2=15, 'r1c1<4 or not pandiagonal' or 'seed in (1,2,3)'. All must hold.",
    )
    distinct = click.option("--distinct", is_flag=True, help="One match of each symmetry class.")
    limit = click.option("--limit", type=NATURAL, metavar="N", help="At most so many.")
    offset = click.option("--offset", type=NATURAL, default=0, metavar="N", help="Skip so many.")
    sample = click.option(
        "--sample", type=NATURAL, metavar="N", help="So many of the matches, at random."
    )
    seed = click.option("--seed", type=NATURAL, metavar="S", help="Repeat a sample.")
    return where(distinct(sample(seed(limit(offset(callback))))))
