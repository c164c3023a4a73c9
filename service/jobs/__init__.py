"""What a job is: its spec, its plan, its kind and how its tallies add up. There is no SQL here."""
