"""Warnsdorff's rule for knight's tours, as an experiment over seeds."""
