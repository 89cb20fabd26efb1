"""The inbox of findings, and its export."""

from dataclasses import replace
from itertools import islice
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.findings import audits, exports, inbox
from idadmin.findings.models import ACTIVE, Mute
from idadmin.findings.writes import CHUNK
from idadmin.stores.errors import BadInput
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.registry import RULES
from idadmin.stores.types.faults import BATCH_NEEDS, NEEDS
from idadmin.web import params
from idadmin.web.views.findings import filters

FORMATS = {"csv": (exports.as_csv, "text/csv"), "jsonl": (exports.as_jsonl, "application/jsonl")}


@require_safe
def show(request: HttpRequest) -> HttpResponse:
    """Warnings stand in groups until a rule, a prefix or a folder narrows the list."""
    selection = filters.from_url(request)
    grouped = not (selection.rule or selection.prefix or selection.folder is not None)
    listed = replace(selection, severity=("error",)) if grouped else selection
    only_groups = grouped and selection.severity == ("warning",)
    findings, after = ([], "") if only_groups else listed.page(params.token(request, "after"))
    groups = inbox.warning_groups(selection) if selection.folder is None else []
    rule = RULES[selection.rule[0]] if len(selection.rule) == 1 else None
    context = {
        "selection": selection,
        "total": selection.count(),
        "facets": filters.facets(request, selection),
        "findings": findings,
        "next": after,
        "groups": groups[:PAGE_SIZE],
        "more_groups": max(0, len(groups) - PAGE_SIZE),
        "rule": rule,
        "writers": inbox.writers(selection)[:PAGE_SIZE] if rule else [],
        "mutable": rule and rule.severity == "warning" and len(selection.store) == 1 and selection.folder is not None,
        "mutes": Mute.objects.filter(store__in=selection.store) if "ignored" in selection.status else [],
        "safe_by_store": _safe_by_store(selection),
        "unaudited": [] if findings else [name for name in selection.store if not audits.last_full(name)],
        "acceptable": [(need, NEEDS[need]) for need in BATCH_NEEDS],
        "store": selection.store[0] if len(selection.store) == 1 and "store" in request.GET else "",
        "carried": urlencode([pair for pair in request.GET.lists() if pair[0] != "after"], doseq=True),
    }
    return render(request, "findings/inbox.html", context)


@require_safe
def export(request: HttpRequest) -> StreamingHttpResponse:
    name = request.GET.get("format", "csv").lower()
    if name not in FORMATS:
        raise BadInput(f"An export's format is {' or '.join(FORMATS)}.")
    write, content_type = FORMATS[name]
    lines = write(filters.from_url(request).findings())
    blocks = iter(lambda: "".join(islice(lines, CHUNK)), "")
    headers = {"Content-Disposition": f'attachment; filename="findings.{name}"'}
    return StreamingHttpResponse(blocks, content_type=f"{content_type}; charset=utf-8", headers=headers)


def _safe_by_store(selection: inbox.Selection) -> dict[str, int]:
    """A batch is of one store."""
    active = tuple(status for status in selection.status if status in ACTIVE)
    counts = replace(selection, status=active, safe=(True,)).facets()["store"] if active else {}
    return {store: counts[store] for store in selection.store if store in counts}
