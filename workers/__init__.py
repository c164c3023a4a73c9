"""Claim a piece, advance it for a slice, commit: driven by Celery or by local processes."""
