"""The problems that come with Vuelta but run as stored code, so that their jobs must be signed.

Each job's code is the user's files and a marker, which names the problem that reads them.
"""

from importlib import import_module
from typing import Any

from .code import Code
from .fingerprint import fingerprint

BUNDLED = {"minizinc": "minizinc.definition:MiniZinc"}
OURS = "vuelta-"
"""The start of the name of each stored file that is not the user's."""
MARKER = b"Vuelta itself has the problem that reads the other files.\n"


def code_of(name: str) -> Code:
    """Return a bundled problem's code before any job's files are added."""
    return Code({OURS + name: MARKER}, OURS + name, fingerprint([MARKER]))


def name_in(code: Code) -> str | None:
    return next((name for name in BUNDLED if code.main == OURS + name), None)


def definition(name: str, code: Code | None = None) -> Any:
    """Return a bundled problem's class, with the `stored_files` of this code."""
    module, _, attribute = BUNDLED[name].partition(":")
    base = getattr(import_module(f"..{module}", __package__), attribute)
    members = {"__doc__": base.__doc__, "stored_files": code.files if code else {}}
    return type(base.__name__, (base,), members)
