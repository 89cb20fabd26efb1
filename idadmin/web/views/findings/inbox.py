"""The inbox of findings, and its export."""

from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.views.decorators.http import require_safe

from idadmin.accounts.roles import is_operator
from idadmin.findings import exports, inbox
from idadmin.findings.coverage import Coverage, coverage_of
from idadmin.findings.models import ACTIVE, Finding, Mute
from idadmin.findings.writes import CHUNK
from idadmin.stores import PAGE_SIZE, BadInput
from idadmin.stores.registry import RULES
from idadmin.stores.types import BATCH_NEEDS, NEEDS, Rule
from idadmin.web import paging
from idadmin.web.render.page import render_page
from idadmin.web.views.findings import filters

FORMATS = {"csv": (exports.as_csv, "text/csv"), "jsonl": (exports.as_jsonl, "application/jsonl")}


@dataclass(frozen=True)
class InboxPage:
    """One page of findings, with the counts and the forms around it."""

    selection: inbox.Selection
    total: int
    facets: dict[str, list[filters.FacetLink]]
    findings: list[Finding]
    pager: paging.Pager
    groups: list[inbox.WarningGroup]
    more_groups: int
    rule: Rule | None  # If the filters name exactly one,
    store: str  # and likewise.
    writers: list[inbox.Writer]
    may_mute: bool
    mutes: list[Mute]
    safe_by_store: dict[str, int]
    gaps: list[Coverage]  # Of the stores that were not fully checked.
    acceptable: list[tuple[str, str]]
    carried: str  # The filters, as a query string.


@require_safe
def show_inbox(request: HttpRequest) -> HttpResponse:
    """Warnings are grouped until a rule, a prefix or a folder narrows the list."""
    selection, cursors = filters.get_selection(request, *filters.CURSORS), paging.get_cursors(request, filters.CURSORS)
    grouped = not (selection.rule or selection.prefix or selection.folder is not None)
    listed = replace(selection, severity=("error",)) if grouped else selection
    only_groups = grouped and selection.severity == ("warning",)
    findings, pager = paging.cut(
        request, [] if only_groups else listed.beside(*cursors), attrgetter("position"), names=filters.CURSORS
    )
    groups = inbox.warning_groups(selection) if selection.folder is None else []
    rule = RULES[selection.rule[0]] if len(selection.rule) == 1 else None
    in_one_folder = len(selection.store) == 1 and selection.folder is not None
    page = InboxPage(
        selection=selection,
        total=selection.count(),
        facets=filters.facet_links(request, selection),
        findings=findings,
        pager=pager,
        groups=groups[:PAGE_SIZE],
        more_groups=max(0, len(groups) - PAGE_SIZE),
        rule=rule,
        writers=inbox.writers(selection)[:PAGE_SIZE] if rule else [],
        may_mute=bool(rule and rule.severity == "warning" and in_one_folder and is_operator(request.user)),
        mutes=list(Mute.objects.filter(store__in=selection.store)) if "ignored" in selection.status else [],
        safe_by_store=_safe_by_store(selection),
        gaps=[each for each in map(coverage_of, selection.store) if not each.is_complete],
        acceptable=[(need, NEEDS[need]) for need in BATCH_NEEDS],
        store=selection.store[0] if len(selection.store) == 1 and "store" in request.GET else "",
        carried=urlencode([pair for pair in request.GET.lists() if pair[0] not in filters.CURSORS], doseq=True),
    )
    return render_page(request, "findings/inbox.html", page)


@require_safe
def export_findings(request: HttpRequest) -> StreamingHttpResponse:
    name = request.GET.get("format", "csv").lower()
    if name not in FORMATS:
        raise BadInput(f"An export's format is {' or '.join(FORMATS)}.")
    write, content_type = FORMATS[name]
    lines = write(filters.get_selection(request, "format").findings())
    blocks = iter(lambda: "".join(islice(lines, CHUNK)), "")
    headers = {"Content-Disposition": f'attachment; filename="findings.{name}"'}
    return StreamingHttpResponse(blocks, content_type=f"{content_type}; charset=utf-8", headers=headers)


def _safe_by_store(selection: inbox.Selection) -> dict[str, int]:
    """Count the findings that are safe to repair by store, because a batch is of one store."""
    active = tuple(status for status in selection.status if status in ACTIVE)
    counts = replace(selection, status=active, safe=(True,)).facets()["store"] if active else {}
    return {store: counts[store] for store in selection.store if store in counts}
