"""The tags that every page shares: `{% load ui %}`. Where a tag takes a store, its name will do too."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from idadmin.accounts.roles import is_operator
from idadmin.config.stores import configs
from idadmin.content import MASK, Content, Rendered, diff, render
from idadmin.stores import StoreConfig
from idadmin.stores.types import Key, Move, Row, Snapshot, Version
from idadmin.text.escape import visible
from idadmin.text.phrases import instant, write_key
from idadmin.web.middleware import CARRIED
from idadmin.web.render import folder_rows, links, markup
from idadmin.web.render.content import Comparison, content_lines, diff_rows
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.query_links import QueryLinks, value_buttons
from idadmin.web.render.references import NamedAddress
from idadmin.web.retry import retry_url

register = template.Library()
register.filter("shown", markup.shown)
register.filter("shown_list", lambda texts: SafeString(", ".join(map(markup.shown, texts))))
register.filter("visible", visible)
register.filter("prose", markup.prose)
register.filter("address", markup.address)
register.filter("key", markup.key)
register.filter("typed_key", write_key)
register.filter("operates", is_operator)
register.filter("number", lambda value: f"{value:,}" if isinstance(value, int) else value)
register.filter("when", markup.when)
register.filter("minute", markup.minute)
register.filter("span", markup.span)
register.filter("age", markup.age)
register.filter("retry_url", lambda request: request and retry_url(request))
register.filter("broken_rules", folder_rows.broken_rules)
register.filter("diff_rows", diff_rows)
register.simple_tag(markup.icon, name="icon")
register.simple_tag(markup.copy_button, name="copy")
register.simple_tag(links.browse_url)
register.simple_tag(links.node_url)
register.simple_tag(links.repair_url)
register.simple_tag(links.request_url)
register.simple_tag(links.entry_url)


@register.filter
def version_name(version: Version) -> str:
    return "Current row" if version.is_current else f"Version {version.number}".strip()


@register.simple_tag
def carry(**query: object) -> SafeString:
    """Keep parameters exactly in a GET form. Plain hidden fields would have their line ends changed."""
    kept = urlencode({name: value for name, value in query.items() if value is not None})
    return format_html('<input type="hidden" name="{}" value="{}">', CARRIED, kept)


@register.simple_tag(takes_context=True)
def current_store(context: template.Context) -> StoreConfig | None:
    """Return the store that the page is about: its `store` variable, or else the `name` in its URL."""
    match = getattr(context.get("request"), "resolver_match", None)
    store = context.get("store") or (match and match.kwargs.get("name")) or ""
    return configs().get(links.name_of(store).strip().lower())


@register.inclusion_tag("parts/content.html")
def content(stored: Content | Rendered, named: Sequence[NamedAddress] = (), queries: str = "") -> dict[str, Any]:
    """Show content, masked or as a view has rendered it. With a store's name in `queries`, each value can start one."""
    rendered = stored if isinstance(stored, Rendered) else render(stored)
    return {"lines": content_lines(rendered, named, value_buttons(rendered, QueryLinks(queries)) if queries else None)}


@register.simple_tag
def query_url(store: links.Named, name: str, value: str) -> str:
    """Return the URL of a query with one term, or of the empty form if there is no value."""
    if not value:
        return links.store_url(store, "query")
    return QueryLinks(links.name_of(store)).having(name, value).url()


@register.inclusion_tag("parts/diff.html", name="diff")
def diff_table(left: Content, right: Content, left_label: str = "Before", right_label: str = "After") -> dict[str, Any]:
    return {"comparison": Comparison(diff(left, right)), "left_label": left_label, "right_label": right_label}


@register.inclusion_tag("parts/diff.html")
def version_diff(now: Snapshot, then: Snapshot) -> dict[str, Any]:
    """Compare the current version with the one that a revert writes again."""
    comparison = Comparison(diff(now.content, then.content), now.columns.diff(then.columns))
    return {"comparison": comparison, "left_label": "Now", "right_label": f"As of {instant(then.version.written)}"}


@register.inclusion_tag("parts/row.html")
def store_row(row: Row, queries: str = "") -> dict[str, Any]:
    """With a store's name in `queries`, the type and the author each start one."""
    texts = {"type": row.type, "author": row.author} if queries else {}
    return {
        "row": row,
        "urls": {name: query_url(queries, name, text) for name, text in texts.items() if MASK not in text},
    }


@register.inclusion_tag("parts/merge.html")
def merge_lanes(moves: Sequence[Move], target: Sequence[str] | None) -> dict[str, Any]:
    """Draw a plan's moves as lanes that become one, with old and new numbers."""
    newest_first = list(reversed(moves))
    kept: list[Key] = [tuple(target)] if target else []
    lanes = Lanes([move.key for move in newest_first], kept)
    rows = [
        (move, lanes.colour(move.key), lanes.row(at, "plain" if move.new else "aside", joined=True))
        for at, move in enumerate(newest_first)
    ]
    # Versions that have no numbers go by their times, which need no second column.
    needs_times = any(move.written and move.written.date().isoformat() not in move.old for move in moves)
    return {"rows": rows, "join": lanes.join(), "target": target, "needs_times": needs_times}
