"""A node's properties as content."""

import json
from collections.abc import Mapping

from idadmin.content import Content


def content_of(properties: Mapping[str, object]) -> Content:
    """Return JSON sorted by name, because a node's properties have no order."""
    plain = {name: _plain(properties[name]) for name in sorted(properties)}
    return Content(json.dumps(plain, ensure_ascii=False))


def _plain(value: object) -> object:
    """Convert a value that JSON lacks to text that names its type, as Cypher writes it."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, (bytes, bytearray)):
        return f"bytes({value.hex()})"
    if hasattr(value, "iso_format"):
        zone = getattr(getattr(value, "tzinfo", None), "zone", None)
        named_zone = f"[{zone}]" if zone and zone != "UTC" else ""
        return f"{type(value).__name__.lower()}('{value.iso_format()}{named_zone}')"
    if isinstance(value, tuple) and hasattr(value, "srid"):
        coordinates = ", ".join(f"{axis}: {number}" for axis, number in zip("xyz", value, strict=False))
        return f"point({{srid: {value.srid}, {coordinates}}})"
    return str(value)
