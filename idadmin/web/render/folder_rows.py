"""A folder's children as the lines of a table, prepared here so that the template has little to do per row."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

from idadmin.content import MASK
from idadmin.stores.types import Browse, Child, Fault, Key, Row, Rule
from idadmin.text.escape import visible
from idadmin.web.render import links, markup


class KeyLine(NamedTuple):
    """One key of a faulty node, with the key that it should have, unless a neighbour shows that one."""

    row: Row
    url: str
    cells: str
    should_be: Key | None
    is_title: bool
    is_target: bool
    is_certain: bool
    shows_place: bool


class FolderLine(NamedTuple):
    title: str
    path: str
    copy: str
    rules: list[Rule]
    findings: int
    deleted: bool
    cells: str
    keys: list[KeyLine]


def broken_rules(faults: Iterable[Fault]) -> list[Rule]:
    """Return the rules of these faults, errors first."""
    return sorted({fault.rule for fault in faults}, key=lambda rule: (rule.severity, rule.name))


def folder_line(store: str, asked: Browse, child: Child, below: Mapping[str, int]) -> FolderLine:
    rules = broken_rules(fault for row in child.rows for fault in row.faults)
    keys = [_key_line(store, row, child) for row in child.rows] if rules or len(child.rows) > 1 else []
    return FolderLine(
        title=_title(store, asked, child),
        path=child.path,
        copy=markup.copy_button(child.path if child.is_folder else child.rows[0].address),
        rules=rules,
        findings=below.get(child.path, 0) if child.is_folder else 0,
        deleted=bool(child.rows) and all(row.deleted for row in child.rows),
        cells=_cells(child.rows[0]) if len(child.rows) == 1 else _size_cell(child.versions),
        keys=[each for each in keys if each.should_be or not each.is_title],
    )


def _title(store: str, asked: Browse, child: Child) -> SafeString:
    """Return the link that opens a child. One that is both a folder and a node has a second link, to the node."""
    first = child.rows[0] if child.rows else None
    node = escape(links.node_url(store, first.address, first.place)) if first else ""
    label = markup.address(child.label, child.rows[0].flaw if _is_titled_by_key(child) else None)
    if child.is_folder:
        folder = links.store_url(store, "browse", path=child.path, deleted="1" if asked.deleted else None)
        title = f'<a href="{escape(folder)}">{_FOLDER}{label}</a>'
        title += f' <a class="badge" href="{node}">{_NODE}node</a>' if first else ""
    elif first and len(first.key) == 1 and first.own_name.strip(MASK):
        # Such a key is seldom more than a UUID, so the name leads.
        named = f'<a href="{node}">{_NODE}{markup.shown(_shortened(first.own_name))}</a>'
        return SafeString(f'{named} <span class="muted name small">{label}</span>')
    else:
        title = f'<a href="{node}">{_NODE}{label}</a>'
    if first and first.own_name:
        title += f' <span class="muted name">{markup.shown(first.own_name)}</span>'
    return SafeString(title)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


def _is_titled_by_key(child: Child) -> bool:
    return [row.key for row in child.rows] == [(child.label,)]


def _key_line(store: str, row: Row, child: Child) -> KeyLine:
    fault = next((fault for fault in row.faults if fault.target), None)
    target = fault.target if fault else None
    return KeyLine(
        row=row,
        url=links.node_url(store, row.address, row.place),
        cells=_cells(row) if len(child.rows) > 1 else "",
        should_be=None if any(other.key == target for other in child.rows) else target,
        is_title=_is_titled_by_key(child),
        is_target=row.key == target and len(child.rows) > 1,
        is_certain=fault is not None and "key" not in fault.needs,
        shows_place=any(other.place != row.place for other in child.rows),
    )


def _cells(row: Row) -> SafeString:
    return SafeString(
        f'{_clipped("type", row.type)}<td class="num">{escape(row.version)}</td>'
        f'<td class="fit">{markup.when(row.written)}</td>{_clipped("author", row.author)}'
    )


def _size_cell(versions: str) -> SafeString:
    return SafeString(f'<td class="num fit" colspan="4">{escape(versions)}</td>')


@lru_cache(maxsize=256)
def _clipped(column: str, text: str) -> str:
    """Return a narrow cell, with all of its text in a tooltip."""
    return f'<td class="{column}" title="{escape(visible(text))}">{markup.shown(text)}</td>'


_FOLDER, _NODE = markup.icon("folder"), markup.icon("node")
_LONGEST_NAME = 80
