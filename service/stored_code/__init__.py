"""The code of a stored job: getting at it, comparing it with the user's file, and changing it.

Start at the first file, on which the others build:

    access.py       returns a handle on the job's own code, or on the user's present file
    edits.py        moves a job to edited code: `resume --restart` and `--keep-work`
    trust.py        signs a job that has another key: `resume --trust`
    provenance.py   tells which code ran a job, and on what: `vuelta code`
"""
