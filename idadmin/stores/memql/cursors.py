"""Cursors and refs: short JSON lists that travel in URLs."""

import json
from datetime import datetime
from typing import Any

from idadmin.stores.errors import BadInput
from idadmin.stores.limits import UNSTORABLE

_DAMAGED = "This link is damaged, or was made for another store. Start again from the first page."


def pack(*parts: str | int | datetime) -> str:
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"), default=datetime.isoformat)


def unpack(text: str, *types: type) -> list[Any]:
    try:
        parts = json.loads(text)
        if isinstance(parts, list):
            return [_checked(part, wanted) for part, wanted in zip(parts, types, strict=True)]
    except (ValueError, RecursionError):
        pass
    raise BadInput(_DAMAGED)


def _checked(part: Any, wanted: type) -> Any:
    if wanted is datetime:
        instant = datetime.fromisoformat(_checked(part, str))
        if instant.tzinfo is None or instant.utcoffset():
            raise ValueError(part)
        return instant
    unfit = (isinstance(part, str) and UNSTORABLE.search(part)) or (isinstance(part, int) and part < 0)
    if unfit or type(part) is not wanted:
        raise ValueError(part)
    return part
