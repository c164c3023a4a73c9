"""A plug-in means the same on every Python."""

import sys

import pytest

from tests.slicing import solve
from vuelta.service.plugins.code.fingerprint import fingerprint


@pytest.mark.parametrize(
    ("source", "released"),
    [
        ("e\u0301=1\n", "0a49d9152ee2"),
        ("नमस्ते=1\n", "7fb5969fc2ca"),
        ("a·b=1\n", "324b9e750636"),
    ],
)
def test_a_name_with_marks_has_one_fingerprint(source, released):
    assert fingerprint([source.encode()]) == released


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_an_annotation_may_name_what_is_never_imported(plugin, client):
    plugin.edit("def moves(self, state):", "def moves(self, state: Absent) -> Absent:")
    assert solve(client, "mine", n=5).result["count"] == 44
