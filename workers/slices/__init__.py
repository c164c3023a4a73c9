"""Running one slice of a search, an estimate or an experiment."""
