"""The named queries of queries.cypher. Values travel as parameters, and names go in quoted."""

import re
from pathlib import Path

_TEXT = Path(__file__).with_name("queries.cypher").read_text(encoding="utf-8")
_, *_PARTS = re.split(r"^// (\w+): .*\n", _TEXT, flags=re.MULTILINE)
_QUERIES = {name: body.strip() for name, body in zip(_PARTS[::2], _PARTS[1::2], strict=True)}


def cypher(query: str, /, **fragments: str) -> str:
    """The query with each `<slot>` filled by a fragment of Cypher, such as another query or a quoted name."""
    return re.sub(r"<(\w+)>", lambda slot: fragments[slot[1]], _QUERIES[query])


def quoted(name: str) -> str:
    """A label or property name of a recipe, which has no backslash."""
    return "`" + name.replace("`", "``") + "`"
