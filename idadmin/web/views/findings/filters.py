"""The inbox's filters, as they stand in a URL."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.http import HttpRequest

from idadmin.config.stores import configs
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Status
from idadmin.stores.errors import BadInput
from idadmin.stores.registry import RULES
from idadmin.text.parse import read_date
from idadmin.web import params as query

SHOWN = ("status", "severity", "safe", "store", "rule")
SAFE = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class Choice(NamedTuple):
    label: str
    findings: int
    query: str
    chosen: bool


def from_url(request: HttpRequest) -> Selection:
    since = query.text(request, "since").strip()
    return Selection(
        status=_values(request, "status", Status.values) or ACTIVE,
        store=_values(request, "store", configs()) or tuple(configs()),
        rule=_values(request, "rule", RULES),
        severity=_values(request, "severity", ("error", "warning")),
        safe=tuple(SAFE[text] for text in _values(request, "safe", SAFE)),
        prefix=query.text(request, "prefix"),
        folder=query.text(request, "folder") if "folder" in request.GET else None,
        since=read_date(since) if since else None,
    )


def facets(request: HttpRequest, selection: Selection) -> dict[str, list[Choice]]:
    """Each facet's values, as links that choose one, or drop it if it is chosen."""
    counts = selection.facets()
    counts["status"] = {status: counts["status"].get(status, 0) for status in Status.values}
    counts["store"] = {store: counts["store"].get(store, 0) for store in configs()}
    counts["safe"] = {"yes" if safe else "no": count for safe, count in sorted(counts["safe"].items(), reverse=True)}
    return {facet: _choices(request, facet, counts[facet]) for facet in SHOWN}


def _choices(request: HttpRequest, facet: str, counts: dict[Any, int]) -> list[Choice]:
    chosen = [value.strip().lower() for value in request.GET.getlist(facet) if value]
    choices = []
    for value, count in (counts | {value: 0 for value in chosen if value not in counts}).items():
        link = request.GET.copy()
        link.pop("after", None)
        link.setlist(facet, [other for other in chosen if other != value] if value in chosen else [value])
        choices.append(Choice(value, count, link.urlencode(), value in chosen))
    return choices


def _values(request: HttpRequest, name: str, known: Collection[str]) -> tuple[str, ...]:
    values = tuple(dict.fromkeys(value.strip().lower() for value in request.GET.getlist(name) if value))
    if not set(values) <= set(known):
        raise BadInput(f"The filter “{name}” takes: {', '.join(known)}.")
    return values
