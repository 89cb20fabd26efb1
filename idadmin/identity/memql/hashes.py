"""memQL's deterministic ids (`MustFromMap`), and the recipe for a daily space."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, reduce

from idadmin.identity.memql.ids import USER_CONCEPT, canonical_id

_ESCAPED_BY_GO = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_SURROGATE = re.compile("[\ud800-\udfff]")


def deterministic_id(fields: Mapping[str, object]) -> str:
    values = _byte_values()
    return reduce(_combine, (values[byte] for byte in canonical_json(fields).encode()), "0")


def daily_space_id(owner_user_id: str, date_key: str) -> str:
    """Return the short id of a user's daily space. Hashes the user's full id, as memQL's own job does."""
    user = canonical_id(USER_CONCEPT, owner_user_id)
    return deterministic_id({"kind": "daily", "userId": user, "dateKey": date_key})


def canonical_json(value: object) -> str:
    """Encode a value as Go's JSON encoder does."""
    if isinstance(value, Mapping):
        members = {_SURROGATE.sub("\ufffd", key): member for key, member in value.items()}
        return "{" + ",".join(f"{canonical_json(key)}:{canonical_json(members[key])}" for key in sorted(members)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(canonical_json, value)) + "]"
    if isinstance(value, str):
        return json.dumps(_SURROGATE.sub("\ufffd", value), ensure_ascii=False).translate(_ESCAPED_BY_GO)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(float(value))
    return json.dumps(value)


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a JSON number")
    shortest = Decimal(repr(value)).normalize()
    return format(shortest, "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")


def _combine(one: str, other: str) -> str:
    if one == other:
        return one
    return hashlib.sha256(":".join(sorted((one, other))).encode()).hexdigest()


@cache
def _byte_values() -> list[str]:
    return [reduce(_combine, f"{byte:08b}", "0") for byte in range(256)]
