"""A job's own rows: storing, listing and deleting it, and its code, log and status."""
