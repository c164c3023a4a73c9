"""Handing out work: which jobs are ready, leases on their pieces, commits and jobs' states."""
