"""The worker program. `vuelta worker` starts one, and `vuelta run` starts a local one for its jobs.

A worker is three kinds of process. They share no memory, and all the work is in the database.

    supervisor       `supervisor/`, from `__main__.py`. It renews leases and replaces processes.
    │                It runs no problem's code.
    └─ fork server   `service/processes/fork_server.py`. It loads the libraries once, and forks.
       ├─ process    `process/`, from `process_main.py`. It claims a piece, has one of `slices/`
       └─ process    work on that for a few seconds, and commits.

Read `process/loop.py` first, for what a worker does, and then `supervisor/loop.py`, for how it
survives. `process/code_version.py` tells how a user's code gets here. The SQL is all in
`service/store/`, most of it in `queue/`.

To list its own plug-ins, a supervisor also starts the processes of `service/catalogue/`.

The files beside this one are the entry points, and what passes between supervisor and process:

    messages.py                an `Assignment` goes down to a process, and a `Report` comes up
    supervisor_connection.py   the process's end of that; `supervisor/pool.py` has the other
    output.py                  both ends of the pipe that carries what users' code prints
    celery_driver.py           with a broker, what wakes an idle process
    worker_log.py              the worker's own log, which is not a job's

Any change must keep to these rules:

- A process may be killed at any line. Only a commit under a lease makes its work count.
- An outage is never a job's failure, so a process makes its queries through `with_retries`.
- A plug-in may hang or hold the GIL. So what must go on meanwhile belongs in the supervisor.
- The supervisor's main thread never waits for the database. Such work goes in a `Chore`.

`tests/slicing.py` runs `process/` and `slices/` inside a test, and `tests/cluster.py` real workers.
"""
