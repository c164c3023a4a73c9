"""What is made of jobs and their results: estimates, audits, statistics and pictures."""
