"""What a job is: its plan, its pieces and how their tallies add up. No SQL here."""
