"""What the engine knows of any problem. Every problem is written against these modules."""
