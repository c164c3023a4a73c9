"""Walking a job's tree in this process, as slices, checks, estimates and traces all do."""
