"""Checks that a result can be trusted: the audit, the recount and `check-problem`."""
