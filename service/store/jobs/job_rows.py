"""Storing jobs and finding them again."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, func, insert, select, update

from ...contract.input_file import FileContent
from ...errors import InputError, NoSuchJobError
from ...inputs.texts import storable
from ...jobs.code.history import CodeHistory
from ...jobs.records import Lease
from ...jobs.results.exactness import doubt_of
from ...jobs.spec import KindName, Spec
from ...version import __version__
from .. import tables
from ..audit import digests
from ..columns import Now
from ..database import bulk
from ..database.transactions import Database
from ..queue import pieces
from ..tables import input_file, job
from . import code, instances

if TYPE_CHECKING:
    from ...jobs.planning.plans import Plan

SPEC_COLUMNS = ("problem", "kind", "params", "tree", "find", "strategy", "code")
NEVER = 1e18

AnyRow = Row[*tuple[Any, ...]]
Fill = Callable[[Connection, int], None]
"""A function that adds rows to the new job with this id, before any worker can see it."""


def create(
    database: Database,
    plans: "Sequence[Plan]",
    name: str | None,
    priority: int,
    owner: str = "",
    fill: Fill | None = None,
) -> list[int]:
    """Store the jobs of one submission, all or none."""
    ids: list[int] = []
    with database.write() as connection:
        for each in {plan.spec.code_hash: plan.code for plan in plans}.values():
            if each:
                code.add_files(connection, each.contents)
        for plan in plans:
            stored = insert(job).values(
                **spec_columns(plan.spec),
                name=storable(name),
                priority=priority,
                owner=storable(owner),
                max_cpu=plan.max_cpu,
                pause_at_cpu=plan.max_cpu,
                doubt=doubt_of(plan.spec, CodeHistory()),
                version=__version__,
                created_at=Now(),
            )
            ids.append(connection.execute(stored.returning(job.c.id)).scalar_one())
            add_work(connection, ids[-1], plan)
            if fill:
                fill(connection, ids[-1])
        if len(ids) > 1:
            connection.execute(update(job).where(job.c.id.in_(ids)).values(submission=ids[0]))
    return ids


def spec_columns(spec: Spec) -> dict[str, Any]:
    rest = asdict(spec)
    columns = {column: rest.pop(column) for column in SPEC_COLUMNS}
    return columns | {"plan": rest, "code_needed": spec.code_needed}


def add_work(connection: Connection, job_id: int, plan: "Plan") -> None:
    """Store a job's instances, files and first pieces, and the start of its digest."""
    if plan.code:
        code.link(connection, job_id, plan.code.contents)
    sums = instances.add(connection, job_id, plan.instances)
    for number, file in enumerate(plan.files, 1):
        sums += bulk.insert(connection, input_file, job_id, [(number, file.data)])
    values: dict[str, Any] = {"digest": digests.of_inputs(sums)}
    if plan.pieces:
        pieces.add_planned(connection, job_id, plan.pieces)
        values["surveyed_at_cpu"] = NEVER  # Probes of the whole tree would misstate its progress.
    else:
        pieces.add(connection, job_id, plan.first_pieces())
    change(connection, job_id, **values)


def change(connection: Connection, job_id: int, **values: Any) -> None:
    """Set columns of a job's row."""
    connection.execute(update(job).where(job.c.id == job_id).values(values))


def fetch(connection: Connection, job_id: int, *, lock: bool = False) -> AnyRow:
    """Return a job's row, or raise. With `lock`, nobody else changes it during this transaction."""
    query = select(job).where(job.c.id == job_id)
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if not row:
        raise missing(job_id)
    return row


def read(database: Database, job_id: int) -> AnyRow:
    """Return a job's row, or raise, in a transaction of its own."""
    with database.read() as connection:
        return fetch(connection, job_id)


def missing(job_id: int) -> NoSuchJobError:
    return NoSuchJobError(f"there is no job {job_id}: `vuelta jobs` lists them")


def spec_of(row: AnyRow) -> Spec:
    columns = {column: getattr(row, column) for column in SPEC_COLUMNS}
    columns["kind"] = KindName(row.kind)
    return Spec(**columns, **row.plan)


def spec(database: Database, job_id: int) -> Spec:
    return spec_of(read(database, job_id))


def spec_under(database: Database, lease: Lease) -> Spec:
    """Read the spec that a job had when this lease was claimed, or raise if that is gone."""
    row = read(database, lease.job)
    if row.token != lease.job_token:
        raise InputError(f"job {lease.job} has changed since its piece was claimed")
    return spec_of(row)


def state(database: Database, job_id: int) -> str | None:
    with database.read() as connection:
        return connection.execute(select(job.c.state).where(job.c.id == job_id)).scalar()


def submitted_with(database: Database, job_id: int) -> list[int]:
    """List the jobs of this job's sweep, or just this job if it has none."""
    with database.read() as connection:
        if not (first := fetch(connection, job_id).submission):
            return [job_id]
        query = select(job.c.id).where(job.c.id >= first, job.c.submission == first)
        return sorted(connection.scalars(query))


def files(database: Database, job_id: int) -> list[FileContent]:
    """Load a job's input files. While they are held, the references in its parameters find them."""
    with database.read() as connection:
        query = select(input_file.c.content).where(input_file.c.job_id == job_id)
        return [FileContent.of(bytes(content)) for content in connection.scalars(query)]


def queue_name(database: Database) -> str:
    """Return the name of this database's Celery queue."""
    with database.read() as connection:
        return f"vuelta-{connection.execute(select(func.min(tables.installation.c.id))).scalar()}"
