"""Reaching the database. Start with `Database`, in `transactions.py`.

It reads its URL with `address.py`, connects through `sqlite.py` or `postgresql.py`, migrates with
`schema.py`, and sorts errors with `failures.py`. `watchdog.py` gives up a silent connection.
`bulk.py` writes and reads many rows at once, on PostgreSQL with `postgresql_arrays.py`.
"""
