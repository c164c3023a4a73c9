"""The shared parser of JSON gives each value with its line, or names the fault."""

import json

import pytest

from vuelta.service.errors import InputError
from vuelta.service.inputs.json_text import json_values, without_wrapping


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_value_on_one_line_has_its_number(end):
    assert json_values(end.join(["", "[1]", "", "{}", ""])) == [(2, [1]), (4, {})]
    assert json_values(end.join(["[", "1]"])) == [(None, [1])]


@pytest.mark.parametrize(
    ("text", "json_lines", "line"),
    [
        ("[1] [2]", True, 1),
        ("[1]\n[2]", False, 2),
        ("[1]\n[2,\n3]", True, 2),
        ("[1]\n[2]\n[3,]", True, 3),
    ],
)
def test_faulty_syntax_is_found_on_its_own_line(text, json_lines, line):
    with pytest.raises(json.JSONDecodeError) as error:
        json_values(text, json_lines=json_lines)
    assert error.value.lineno == line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1, "a": 2}]', "the key 'a' twice"),
        ("[" * 100_000, "nested too deeply"),
        ("9" * 5000, "thousands of digits"),
    ],
    ids=["key", "depth", "digits"],
)
def test_what_python_would_drop_or_cannot_hold_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        json_values(text)


def test_wrapping_is_blanked_out_so_that_lines_keep_their_numbers():
    bare, skipped = without_wrapping("// A remark\n\n```json\n[1]\n```\n")
    assert (json_values(bare), skipped) == ([(4, [1])], [1, 3, 5])
