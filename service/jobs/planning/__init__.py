"""From what a user asks for to a plan that can be stored. Bad input is refused here.

Start at `plan_for`, in `plans.py`, which `sweeps.py` calls for each job. It checks the options with
`options.py`, and reads ranges with `ranged_options.py` and `seeds.py`. `spot_checks.py` has the
pieces of a spot check, which `verify` plans.
"""
