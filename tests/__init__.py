"""A regular package, so that a `tests` which some library installs cannot hide it."""
