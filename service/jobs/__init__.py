"""What a job is, with no SQL. Start with `spec.py`, which says what a job is to do.

records.py     what passes between workers and the store: leases, tallies and rows
instances.py   a batch's instances, a page at a time
planning/      from a user's options to a plan that can be stored
kinds/         what differs between one tree, a batch, an experiment and an estimate
searching/     walking a job's tree in this process
results/       from tallies to a result, its progress and its exactness
code/          what ties a job to a user's code
"""
