"""A query's matches as the lines of a table, in which a folder, a type, an author or a value is a link that narrows."""

from collections.abc import Callable
from functools import cache
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

from idadmin.content import MASK
from idadmin.content.fields import FieldPath
from idadmin.content.values import Masked, Number, Value
from idadmin.query.exports import as_text
from idadmin.query.matches import Match
from idadmin.stores import UNSTORABLE, Store
from idadmin.stores.types import Row, Rule
from idadmin.text.escape import visible
from idadmin.web.render import links, markup
from idadmin.web.render.folder_rows import broken_rules
from idadmin.web.render.query_links import LONGEST_VALUE, QueryLinks

MOST_ITEMS = 10


class MatchLine(NamedTuple):
    row: Row
    title: SafeString
    rules: list[Rule]
    copy: SafeString
    content_url: str
    cells: SafeString


def match_lines(
    store: Store, query: QueryLinks, matches: list[Match], folder_of: Callable[[Row], str]
) -> list[MatchLine]:
    @cache
    def folders(folder: str) -> str:
        crumbs = (
            _link(query.having("under", each.address), each.label + store.separator) for each in store.crumbs(folder)
        )
        return "".join(crumbs)

    @cache
    def cell(name: str, text: str) -> str:
        shown = _link(query.having(name, text), text) if text and MASK not in text else markup.shown(text)
        return f'<td class="{name}" title="{escape(visible(text))}">{shown}</td>'

    lines = []
    for row, values, _ in matches:
        folder = folder_of(row)
        title = _address(store, row, folder, f'<span class="folders id">{folders(folder)}</span>')
        title += f' <span class="muted name">{markup.shown(row.name)}</span>' if row.own_name else ""
        cells = [
            *(f"<td class='value'>{_value(query, *pair)}</td>" for pair in zip(query.fields, values, strict=True)),
            cell("type", row.type),
            f'<td class="num">{escape(row.version)}</td><td class="fit">{markup.when(row.written)}</td>',
            cell("author", row.author),
        ]
        content_url = query.url("query_content", path=row.address, place=row.place, ref=row.ref)
        rules, copy = broken_rules(row.faults), markup.copy_button(row.address)
        lines.append(MatchLine(row, SafeString(title), rules, copy, content_url, SafeString("".join(cells))))
    return lines


def _address(store: Store, row: Row, folder: str, crumbs: str) -> str:
    """The folder's links stand for the start of the address only where they spell it, and no flaw is marked in it."""
    node, prefix = (
        f'<a href="{escape(links.node_url(store, row.address, row.place))}" data-open>',
        folder + store.separator,
    )
    if folder and row.address.startswith(prefix) and not row.flaw:
        return f"{crumbs}<wbr>{node}{markup.address(row.address.removeprefix(prefix))}</a>"
    return f"{node}{markup.address(row.address, row.flaw)}</a>" + f' <span class="muted">in</span> {crumbs}' * bool(
        folder
    )


def _value(query: QueryLinks, path: FieldPath, value: Value, in_list: bool = False) -> str:
    if isinstance(value, list) and value and not in_list:
        more = [f"and {len(value) - MOST_ITEMS:,} more"] if len(value) > MOST_ITEMS else []
        return ", ".join([*(_value(query, path, item, True) for item in value[:MOST_ITEMS]), *more])
    text = as_text(value)
    is_scalar = value is None or isinstance(value, (str, Number, bool))
    if path and is_scalar and 0 < len(text) <= LONGEST_VALUE and not UNSTORABLE.search(text):
        return _link(query.equal_to(path, text), text)
    shown = markup.shown(text[:LONGEST_VALUE] + "…" * (len(text) > LONGEST_VALUE))
    return f'<span class="t-masked">{shown}</span>' if isinstance(value, Masked) else shown


def _link(query: QueryLinks, label: str) -> str:
    return f'<a class="narrows" href="{escape(query.url())}">{markup.shown(label)}</a>'
