"""The tables and every SQL statement, for SQLite and PostgreSQL alike. Start with `tables.py`.

    columns.py   column types that keep values exact
    database/    connections, transactions and migrations
    jobs/        storing, listing and deleting jobs, and their status
    queue/       handing pieces out to workers, and committing their slices
    results/     reading what jobs have found
    audit/       digests, doubts and the subtotals that a spot check repeats
    transfer/    `export` and `import`

A function that takes a `Database` opens its own transactions. One that takes a `Connection` is a
step in its caller's.
"""
