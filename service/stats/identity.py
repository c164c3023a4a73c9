"""Deciding when two settings, or two configurations, are the same."""

import json
from typing import Any

from ..contract.input_file import is_reference


def identity(value: Any) -> str:
    """Give a text that equal settings share. A file is known by its content, whatever its path."""

    def by_content(value: Any) -> Any:
        if isinstance(value, dict):
            is_file = is_reference(value)
            return value["sha256"] if is_file else {key: by_content(value[key]) for key in value}
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return list(map(by_content, value)) if isinstance(value, list) else value

    return json.dumps(by_content(value), sort_keys=True)
