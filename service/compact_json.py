"""JSON as it is stored, as it stands in a table's cell, and as programs get it."""

import json
import math
from typing import Any

_SEPARATORS = ",", ":"

compact = json.JSONEncoder(separators=_SEPARATORS).encode
compact_unicode = json.JSONEncoder(separators=_SEPARATORS, ensure_ascii=False).encode
"""The same encoder for people's eyes: a letter such as é is not escaped."""


class _Strict(json.JSONEncoder):
    """An encoder that writes null for an infinite number, which JSON cannot spell."""

    def encode(self, value: Any) -> str:
        try:
            return super().encode(value)
        except ValueError:  # That is rare, and looking for one would take longer than encoding.
            return super().encode(_finite(value))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


json_line = _Strict(allow_nan=False).encode
json_indented = _Strict(allow_nan=False, indent=2).encode
json_body = _Strict(allow_nan=False, separators=_SEPARATORS).encode
