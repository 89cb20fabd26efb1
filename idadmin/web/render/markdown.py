"""A journal entry as Markdown, for an incident report. Stored text stays text there too."""

from idadmin.stores.types import Entry
from idadmin.text.markdown import code, text
from idadmin.text.phrases import instant, write_key


def markdown(store: str, entry: Entry, url: str) -> str:
    facts = {
        "Store": code(store),
        "Place": entry.place and code(entry.place),
        "Key": entry.target and code(write_key(entry.target)),
        "Rows": f"{entry.rows:,}",
        "When": instant(entry.at),
        "By": text(entry.by) + (", overriding approval" if entry.override else ""),
        "Approved by": entry.approved_by and text(entry.approved_by),
        "Reason": text(entry.reason),
        "Undoes": entry.undoes and code(entry.undoes),
        "Undone by": entry.undone_by and code(entry.undone_by),
        "Journal": f"[{entry.id}]({url})",
    }
    blocks = [
        f"### {entry.action.capitalize()} {code(entry.address) if entry.address else ''}".strip(),
        text(entry.sentence),
        "\n".join(f"- **{name}:** {value}" for name, value in facts.items() if value),
    ]
    for title, lines in (("Warnings", entry.warnings), ("Afterwards", entry.follow_up)):
        if lines:
            blocks += [f"**{title}**", "\n".join(f"- {text(line)}" for line in lines)]
    return "\n\n".join(blocks) + "\n"
