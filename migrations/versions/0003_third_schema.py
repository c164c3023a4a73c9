"""Add tokens, doubts, stored code, logs, weights, statistics, and more forms of a solution."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("job", sa.Column("token", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("worker", sa.Column("token", sa.BigInteger))
    op.add_column("worker", sa.Column("has_left", sa.Boolean))
    _add_token_to_pieces()
    op.add_column("job", sa.Column("doubt", sa.Text))
    _doubt_stored_results()
    sqlite = op.get_bind().dialect.name == "sqlite"
    _store_code(sqlite=sqlite)
    _store_counts(sqlite=sqlite)
    _replace_views(sqlite=sqlite)
    op.add_column("solution", sa.Column("property_values", sa.Text))
    _replace_solutions_view(sqlite=sqlite)


def _store_code(*, sqlite: bool) -> None:
    op.execute("ALTER TABLE job DROP COLUMN behaviour")
    op.add_column("job", sa.Column("code_needed", sa.Text, nullable=False, server_default=""))
    op.execute("UPDATE job SET code_needed = code WHERE code <> ''")
    op.drop_index("job_queue_by_tree", "job")
    by_tree: list[Any] = ["problem", "tree", "code_needed", "owner"]
    by_tree += [sa.text("priority DESC"), "turn_at", "id"]
    active = sa.text("state IN ('queued', 'running')")
    op.create_index(
        "job_queue_by_tree", "job", by_tree, sqlite_where=active, postgresql_where=active
    )
    op.add_column("worker", sa.Column("key_id", sa.Text))
    op.add_column("worker", sa.Column("declined", sa.Text))
    op.add_column("effort", sa.Column("versions", sa.Text))
    op.add_column("run", sa.Column("code", sa.Text))
    content = sa.Column("content", sa.LargeBinary, nullable=False)
    op.create_table("code_file", _key("hash", sa.Text), content)
    op.create_table("job_file", _key("job_id"), _key("hash", sa.Text))
    op.create_index("job_file_by_hash", "job_file", ["hash"])
    op.create_table(
        "log",
        _key("job_id"),
        _key("position"),
        sa.Column("logged_at", sa.Double, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("piece", sa.BigInteger, nullable=False),
        sa.Column("config", sa.BigInteger),
        sa.Column("seed", sa.BigInteger),
        sa.Column("text", sa.Text, nullable=False),
    )
    for table in () if sqlite else ("code_file", "job_file", "log"):
        _copy_grants("job", table)


def _store_counts(*, sqlite: bool) -> None:
    op.add_column("job", sa.Column("solutions", sa.Text))
    op.add_column("tally", sa.Column("weight", sa.Text))
    op.add_column("tally", sa.Column("counts_by", sa.Text))
    figures = (sa.Column(name, sa.Text, nullable=False) for name in ("value", "count"))
    op.create_table("statistic_count", _key("job_id"), _key("position"), *figures)
    if not sqlite:
        _copy_grants("job", "statistic_count")


def _key(name: str, kind: Any = sa.BigInteger) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _copy_grants(source: str, target: str) -> None:
    """Grant on a new table what is granted on another, so the upgrade locks no user out."""
    grants = sa.text("""
        SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = CAST(:source AS regclass)
    """)
    for privilege, role in op.get_bind().execute(grants, {"source": source}).all():
        op.execute(sa.text(f"GRANT {privilege} ON {target} TO {role}".replace(":", "\\:")))


def _add_token_to_pieces() -> None:
    """Give each leased piece a token, and require that by a constraint.

    The constraint also stops an older worker that was frozen or cut off during this migration. It
    knows of no token, so it can neither claim, commit nor fail a piece.
    """
    connection = op.get_bind()
    leases = connection.execute(sa.text("SELECT id, lease_until FROM piece WHERE state = 'leased'"))
    abandoned = [row._asdict() for row in leases]
    # SQLite takes a constraint only with its column, when no row can have a token yet.
    op.execute("UPDATE piece SET state = 'ready', lease_until = NULL WHERE state = 'leased'")
    op.execute("""
        ALTER TABLE piece ADD COLUMN token BIGINT
        CONSTRAINT piece_token CHECK ((state = 'leased') = (token IS NOT NULL))
    """)
    restore = "UPDATE piece SET state = 'leased', lease_until = :lease_until, token = 0"
    if abandoned:
        connection.execute(sa.text(f"{restore} WHERE id = :id"), abandoned)


def _doubt_stored_results() -> None:
    op.execute("""
        UPDATE job SET doubt = 'its numbers were rounded'
        WHERE problem = 'knapsack' AND plan LIKE '%The result is exact for the rounded ones."%'
    """)
    # Only a plug-in's recounts were noted in its history. `verify` finds any that this misses.
    op.execute("""
        UPDATE job SET doubt = 'a second count differs' WHERE code_history IS NULL AND id IN (
            SELECT counted.id FROM job counted JOIN job again ON again.id > counted.id
                AND again.name = 'recount of job ' || CAST(counted.id AS TEXT)
            WHERE again.state = 'done' AND again.count <> counted.count
                AND again.problem = counted.problem AND again.params = counted.params
                AND again.code = counted.code
        )
    """)
    connection = op.get_bind()
    with_history = sa.text("SELECT id, code, code_history FROM job WHERE code_history IS NOT NULL")
    for job_id, code, text in connection.execute(with_history).all():
        history = json.loads(text)
        is_mixed = history["kept_work"] or set(history["earlier"]) - {code}
        if history["refuted_by"]:
            doubt = "a second count differs"
        elif is_mixed and not history["recounted_by"]:
            doubt = "its code changed along the way"
        else:
            continue
        doubting = sa.text("UPDATE job SET doubt = :doubt WHERE id = :id")
        connection.execute(doubting, {"doubt": doubt, "id": job_id})


def _replace_views(*, sqlite: bool) -> None:
    """Add the view `counts`, and make the others show doubts.

    PostgreSQL's are replaced in place, which keeps their grants and users' own views.
    """

    def as_json(text: str) -> str:
        return text if sqlite else f"CAST({text} AS JSON)"

    def number(text: str) -> str:
        """Cast a text to its exact number, or to null where SQLite would cut it down to 2^63."""
        if not sqlite:
            return f"CAST({text} AS NUMERIC)"
        integer = f"CAST({text} AS INTEGER)"
        return f"CASE WHEN CAST({integer} AS TEXT) = {text} THEN {integer} END"

    def moment(seconds: str) -> str:
        return f"datetime({seconds}, 'unixepoch')" if sqlite else f"to_timestamp({seconds})"

    # The JSON is edited as text, so that no database reorders its keys or rounds its numbers.
    exact, not_exact = r'"exact"\:true', r'"exact"\:false'
    doubted = f"replace(result, '{exact}', '{not_exact}')"
    result = f"CASE WHEN doubt IS NULL THEN result ELSE {doubted} END"
    for view in ("jobs", "results", "runs") if sqlite else ():
        op.execute(f"DROP VIEW {view}")
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW jobs AS SELECT
            id, name, problem, {as_json("params")} AS params, find, strategy, state, priority,
            {number("count")} AS count, count AS count_text, {as_json(result)} AS result,
            {number("nodes")} AS nodes,
            (SELECT sum(cpu_seconds) FROM effort WHERE job_id = job.id) AS cpu_seconds,
            finished_at - started_at AS wall_seconds,
            {moment("created_at")} AS created_at, {moment("finished_at")} AS finished_at,
            tree, version, error, NULLIF(owner, '') AS owner,
            doubt IS NULL AND COALESCE(result, '') LIKE '%{exact}%' AS exact, doubt,
            {number("COALESCE(solutions, count)")} AS solutions
        FROM job
    """)
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW results AS SELECT
            r.job_id, r.branch AS position, r.label AS branch,
            CASE WHEN r.line IS NULL THEN i.number ELSE r.branch END AS instance,
            COALESCE(r.name, i.name) AS name, COALESCE(r.line, i.line) AS line, r.outcome,
            {number("r.count")} AS count, r.count AS count_text,
            r.exact AND j.doubt IS NULL AS exact, {number("r.nodes")} AS nodes,
            r.cpu_seconds, r.message, {as_json("r.details")} AS details
        FROM result r JOIN job j ON j.id = r.job_id
            LEFT JOIN instance i ON i.job_id = r.job_id AND i.number = r.branch
    """)
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW runs AS SELECT
            r.job_id, r.config AS instance, {as_json("i.data")} AS config, r.seed,
            CASE WHEN r.checked THEN r.solved END AS solved,
            CASE WHEN r.checked THEN r.false_optimum END AS false_optimum,
            CASE WHEN r.error IS NULL THEN r.best_fitness END AS best_fitness,
            r.generations, r.evaluations, r.cpu_seconds,
            CASE WHEN r.error IS NULL THEN {as_json("r.best")} END AS best,
            {as_json("r.history")} AS history, r.exact_fitness AS best_fitness_text,
            {as_json("r.metrics")} AS metrics, r.error, r.code
        FROM run r JOIN instance i ON i.job_id = r.job_id AND i.number = r.config
    """)
    op.execute(f"""
        CREATE VIEW counts AS SELECT
            c.job_id, c.position,
            CASE WHEN c.value NOT LIKE '[%' THEN CAST(c.value AS BIGINT) END AS "by",
            {as_json("c.value")} AS by_json, {number("c.count")} AS count, c.count AS count_text,
            j.doubt IS NULL AND COALESCE(j.result, '') LIKE '%{exact}%' AS exact
        FROM statistic_count c JOIN job j ON j.id = c.job_id
    """)
    if not sqlite:
        _copy_grants("results", "counts")


def _replace_solutions_view(*, sqlite: bool) -> None:
    """Show properties' values, and write a 9×9 grid that is stored with an empty text.

    Its sort key has a byte for each digit, which is one more than the digit.
    """
    rows = [f"substr(s.sort_key, {9 * row + 1}, 9)" for row in range(9)]
    pattern = f"[[{'],['.join(['%s'] * 9)}]]"
    if sqlite:
        op.execute("DROP VIEW solutions")
        grid = f"printf('{pattern}', {', '.join(rows)})"
        for digit in range(1, 10):
            grid = f"replace({grid}, char({digit + 1}), ',{digit}')"
    else:  # In hexadecimal, the digits 5, 6 and 9 are 06070a.
        in_hex = ", ".join(f"encode({row}, 'hex')" for row in rows)
        grid = f"translate(format('{pattern}', {in_hex}), '023456789a', ',123456789')"
    values = "s.property_values" if sqlite else "CAST(s.property_values AS JSON)"
    text = f"CASE s.solution WHEN '' THEN replace({grid}, '[,', '[') ELSE s.solution END"
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW solutions AS SELECT
            s.job_id, NULLIF(s.instance, 0) AS instance,
            CASE WHEN j.kind = 'seeds' THEN s.seed END AS seed,
            {text} AS solution, {text if sqlite else f"CAST({text} AS JSON)"} AS cells,
            s.properties, COALESCE(s.class_key, s.sort_key) AS symmetry_class, s.sort_key,
            {values} AS property_values
        FROM solution s JOIN job j ON j.id = s.job_id
    """)
