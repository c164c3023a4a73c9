"""The worker program. It is three kinds of process:

    supervisor            Signals, heartbeat, leases and maintenance. It runs no problem's code.
    └─ fork server        Loads the libraries once, and forks a clean process when asked to.
       ├─ process         Claims a piece, runs a slice, commits. Each has its own process group,
       └─ process         which also holds whatever a plug-in starts.

`__main__.py` starts the supervisor, and `process_main.py` is where each process begins.
"""
