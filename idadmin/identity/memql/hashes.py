"""memQL's deterministic ids (`MustFromMap`), and the recipe for a daily space."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache, reduce

from idadmin.identity.memql.ids import USER_CONCEPT, canonical_id

_ESCAPED_BY_GO = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_SURROGATE = re.compile("[\ud800-\udfff]")


def deterministic_id(fields: Mapping[str, str]) -> str:
    values = _byte_values()
    return reduce(_combine, (values[byte] for byte in canonical_json(fields).encode()), "0")


def daily_space_id(owner_user_id: str, date_key: str) -> str:
    """Return the short id of a user's daily space. Hashes the user's full id, as memQL's own job does."""
    user = canonical_id(USER_CONCEPT, owner_user_id)
    return deterministic_id({"kind": "daily", "userId": user, "dateKey": date_key})


def canonical_json(fields: Mapping[str, str]) -> str:
    """Encode texts as Go's JSON encoder does. It writes numbers otherwise than Python, so those are not taken."""
    encoded = json.dumps(dict(fields), ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return _SURROGATE.sub("\ufffd", encoded).translate(_ESCAPED_BY_GO)


def _combine(one: str, other: str) -> str:
    if one == other:
        return one
    return hashlib.sha256(":".join(sorted((one, other))).encode()).hexdigest()


@cache
def _byte_values() -> list[str]:
    return [reduce(_combine, f"{byte:08b}", "0") for byte in range(256)]
