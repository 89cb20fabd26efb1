"""The inbox of findings, and its export."""

from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter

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
LISTED_CAUSES = 24


@dataclass(frozen=True)
class InboxPage:
    """One page of findings, with the counts and the forms around it."""

    selection: inbox.Selection
    total: int
    facets: dict[str, list[filters.FacetLink]]
    findings: list[Finding]
    pager: paging.Pager
    sorts: dict[str, filters.SortLink]
    groups: list[tuple[inbox.WarningGroup, str]]  # Each with its filters.
    more_groups: int
    rule: Rule | None  # If the filters name exactly one,
    store: str  # and likewise.
    causes: list[filters.Group]
    more_causes: int
    may_mute: bool
    mutes: list[Mute]
    safe_by_store: dict[str, int]
    gaps: list[Coverage]  # Of the stores that were not fully checked.
    acceptable: list[tuple[str, str]]
    carried: str  # The filters, as a query string.


@require_safe
def show_inbox(request: HttpRequest) -> HttpResponse:
    """Warnings are grouped by folder until a filter narrows the list to where, when or by whom they were written."""
    selection = filters.get_selection(request, *filters.CURSORS)
    cursors = paging.get_cursors(request, filters.CURSORS)
    narrowed = selection.rule or selection.prefix or selection.author or selection.after or selection.before
    grouped = not narrowed and selection.folder is None
    listed = replace(selection, severity=("error",)) if grouped else selection
    only_groups = grouped and selection.severity == ("warning",)
    findings, pager = paging.cut(
        request, [] if only_groups else listed.beside(*cursors), attrgetter("position"), names=filters.CURSORS
    )
    groups = inbox.warning_groups(selection) if grouped else []
    writers = [] if only_groups else inbox.writers(listed)
    rule = RULES[selection.rule[0]] if len(selection.rule) == 1 else None
    in_one_folder = len(selection.store) == 1 and selection.folder is not None
    page = InboxPage(
        selection=selection,
        total=selection.count(),
        facets=filters.facet_links(request, selection),
        findings=findings,
        pager=pager,
        sorts=filters.sort_links(request.GET, selection.sort),
        groups=[
            (each, filters.carried(request.GET, store=each.store, rule=each.rule, folder=each.folder))
            for each in groups[:PAGE_SIZE]
        ],
        more_groups=max(0, len(groups) - PAGE_SIZE),
        rule=rule,
        causes=filters.groups_of(writers[:LISTED_CAUSES], request.GET),
        more_causes=max(0, len(writers) - LISTED_CAUSES),
        may_mute=bool(rule and rule.severity == "warning" and in_one_folder and is_operator(request.user)),
        mutes=_mutes(selection),
        safe_by_store=_safe_by_store(selection),
        gaps=[each for each in map(coverage_of, selection.store) if not each.is_complete],
        acceptable=[(need, NEEDS[need]) for need in BATCH_NEEDS],
        store=selection.store[0] if len(selection.store) == 1 and "store" in request.GET else "",
        carried=filters.carried(request.GET),
    )
    return render_page(request, "findings/inbox.html", page)


@require_safe
def export_findings(request: HttpRequest) -> StreamingHttpResponse:
    name = request.GET.get("format", "csv").lower()
    if name not in FORMATS:
        raise BadInput(f"An export's format is {' or '.join(FORMATS)}.")
    write, content_type = FORMATS[name]
    selection = filters.get_selection(request, "format")
    lines = write(selection.findings(), selection.sort)
    blocks = iter(lambda: "".join(islice(lines, CHUNK)), "")
    headers = {"Content-Disposition": f'attachment; filename="findings.{name}"'}
    return StreamingHttpResponse(blocks, content_type=f"{content_type}; charset=utf-8", headers=headers)


def _mutes(selection: inbox.Selection) -> list[Mute]:
    """A folder's own page shows its ignore too, so that nobody changes a colleague's unawares."""
    mutes = Mute.objects.filter(store__in=selection.store)
    if selection.folder is not None:
        return list(mutes.filter(folder=selection.folder))
    return list(mutes) if "ignored" in selection.status else []


def _safe_by_store(selection: inbox.Selection) -> dict[str, int]:
    """Count the findings that are safe to repair by store, because a batch is of one store."""
    active = tuple(status for status in selection.status if status in ACTIVE)
    counts = replace(selection, status=active, safe=(True,)).facets()["store"] if active else {}
    return {store: counts[store] for store in selection.store if store in counts}
