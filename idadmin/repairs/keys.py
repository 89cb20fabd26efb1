"""A key as people read and type it: a JSON list of strings."""

import json
from collections.abc import Sequence

from idadmin.content.text import quoted
from idadmin.stores.errors import BadInput
from idadmin.stores.faults import Key
from idadmin.stores.limits import check_text


def write_key(key: Sequence[str]) -> str:
    return f"[{', '.join(map(quoted, key))}]"


def read_key(text: str) -> Key:
    try:
        key = json.loads(check_text(text, "key"))
    except (ValueError, RecursionError):
        key = None
    if not (isinstance(key, list) and key and all(isinstance(part, str) for part in key)):
        raise BadInput(
            'A key is a JSON list of strings in straight double quotes, such as ["namespace", "id"] or ["id"]. '
            "In a shell, put single quotes around it."
        )
    return tuple(check_text(part, "key") for part in key)
