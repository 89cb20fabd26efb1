"""Our own ids: the same inputs always give the same id, so a retry or a second audit adds nothing."""

import hashlib
import json

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def digest_id(prefix: str, *inputs: object) -> str:
    """Return the prefix and 16 hex digits of SHA1 over the inputs as JSON, which keeps `a|b`, `c` from `a`, `b|c`."""
    return f"{prefix}-{hashlib.sha1(_encode(inputs).encode(), usedforsecurity=False).hexdigest()[:16]}"
