"""Users' code as data: which files belong to it, how it is stored, and where it is unpacked."""
