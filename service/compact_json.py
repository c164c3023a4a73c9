"""JSON without spaces, as it is stored and as it stands in a table's cell."""

import json

_SEPARATORS = ",", ":"

compact = json.JSONEncoder(separators=_SEPARATORS).encode
compact_unicode = json.JSONEncoder(separators=_SEPARATORS, ensure_ascii=False).encode
"""The same encoder for people's eyes: a letter such as é is not escaped."""
