"""What `verify` keeps in the database: digests, doubts and spot checks."""
