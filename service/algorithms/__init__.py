"""The algorithms that built-in problems and plug-ins share."""
