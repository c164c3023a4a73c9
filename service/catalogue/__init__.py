"""Finding a problem by its name, file or class, and calling it in the process that has it.

A process imports at most one version of users' code. A command, which meets many, imports none:

    In a command     lookup.py           finds a problem, and returns a handle on it
                     handles.py          applies a function to it, wherever it is
                     plugin_process.py   starts a process for each version, and sends it calls
    In that process  plugin_server.py    answers them
                     descriptions.py     describes a problem as plain data, for the command
    There, and in    loading.py          imports the one version
    a worker         registry.py         returns a problem of it, or a built-in one
"""
