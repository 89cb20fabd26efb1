"""Cursors and refs: short JSON lists that travel in URLs."""

import json
from datetime import datetime
from typing import Any

from idadmin.stores.errors import BadInput, NotFound
from idadmin.stores.limits import UNSTORABLE


class DamagedLink(BadInput):
    def __init__(self) -> None:
        super().__init__("This link is damaged, and names no page of this store. Start again from the first page.")


class ForeignVersion(NotFound):
    def __init__(self) -> None:
        super().__init__("This link names a version that is not one of this node's. A repair may have moved it.")


def pack(*parts: object) -> str:
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"), default=datetime.isoformat)


def unpack(text: str, *types: type) -> list[Any]:
    """The parts, if they have these types and can go into a query."""
    try:
        parts = json.loads(text)
        if isinstance(parts, list):
            return [_checked(part, wanted) for part, wanted in zip(parts, types, strict=True)]
    except (ValueError, RecursionError):
        pass
    raise DamagedLink


def _checked(part: Any, wanted: type) -> Any:
    if wanted is datetime:
        instant = datetime.fromisoformat(_checked(part, str))
        if instant.tzinfo is None or instant.utcoffset():
            raise ValueError(part)
        return instant
    if type(part) is not wanted or UNSTORABLE.search(str(part)):
        raise ValueError(part)
    return part
