"""Named statements from `.cypher` files. Values travel as parameters; only quoted names go into the text."""

import re
from pathlib import Path


def load_statements(module_file: str) -> dict[str, str]:
    """Read the `.cypher` file of a module's name. Each statement follows a line `// name: purpose`."""
    text = Path(module_file).with_suffix(".cypher").read_text(encoding="utf-8")
    _, *parts = re.split(r"^// (\w+): .*\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def quoted(name: str) -> str:
    """Quote a label or property name from a recipe, which has no backslash."""
    return "`" + name.replace("`", "``") + "`"
