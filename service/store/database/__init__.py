"""Reaching the database: addresses, connections, transactions, failures and migrations."""
