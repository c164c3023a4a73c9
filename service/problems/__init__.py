"""A package for each built-in problem. Only `catalogue/registry.py` names them."""
