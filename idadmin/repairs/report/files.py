"""A batch's report and its addresses as files. Stored text stays text in each."""

from collections.abc import Callable
from typing import NamedTuple

from idadmin.repairs.report.facts import Facts, Node
from idadmin.repairs.report.sections import Report, report, written
from idadmin.text import markdown
from idadmin.text.escape import csv_line, quoted, visible


class File(NamedTuple):
    suffix: str
    content_type: str
    write: Callable[[Facts, float | None], str]  # The number limits the check afterwards, in seconds.


def as_markdown(whole: Report) -> str:
    blocks = [f"# {markdown.text(whole.title)}", markdown.text(whole.lead)]
    for title, lines in whole.sections:
        blocks += [f"## {title}", "\n".join(f"- {written(line, markdown.text, markdown.code)}" for line in lines)]
    return "\n\n".join(blocks) + "\n"


def as_lines(facts: Facts) -> str:
    """One address to a line. One that a line cannot hold exactly is a JSON string."""
    addresses = dict.fromkeys(node.address for node in facts.nodes)
    return "".join(f"{each if _is_plain(each) else quoted(each)}\n" for each in addresses)


def _is_plain(address: str) -> bool:
    return visible(address) == address and address[:1] not in ("", '"')


def as_csv(facts: Facts) -> str:
    return "".join(csv_line(map(visible, cells)) for cells in (Node._fields, *facts.nodes))


FILES = {
    "markdown": File("md", "text/markdown", lambda facts, seconds: as_markdown(report(facts, seconds))),
    "addresses": File("txt", "text/plain", lambda facts, _: as_lines(facts)),
    "csv": File("csv", "text/csv", lambda facts, _: as_csv(facts)),
}
