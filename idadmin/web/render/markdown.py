"""A journal entry as Markdown, for an incident report. Stored text stays text there too."""

import re

from idadmin.stores.types import Entry
from idadmin.text.escape import visible
from idadmin.text.phrases import instant, write_key


def markdown(store: str, entry: Entry, url: str) -> str:
    facts = {
        "Store": _code(store),
        "Place": entry.place and _code(entry.place),
        "Key": entry.target and _code(write_key(entry.target)),
        "Rows": f"{entry.rows:,}",
        "When": instant(entry.at),
        "By": _text(entry.by) + (", overriding approval" if entry.override else ""),
        "Approved by": entry.approved_by and _text(entry.approved_by),
        "Reason": _text(entry.reason),
        "Undoes": entry.undoes and _code(entry.undoes),
        "Undone by": entry.undone_by and _code(entry.undone_by),
        "Journal": f"[{entry.id}]({url})",
    }
    blocks = [
        f"### {entry.action.capitalize()} {_code(entry.address) if entry.address else ''}".strip(),
        _text(entry.sentence),
        "\n".join(f"- **{name}:** {value}" for name, value in facts.items() if value),
    ]
    for title, lines in (("Warnings", entry.warnings), ("Afterwards", entry.follow_up)):
        if lines:
            blocks += [f"**{title}**", "\n".join(f"- {_text(line)}" for line in lines)]
    return "\n\n".join(blocks) + "\n"


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&!]", r"\\\g<0>", visible(text))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{visible(text)}{padding}{fence}"
