"""Decisions on findings: one, those that are ticked, or a whole folder."""

from dataclasses import replace
from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from idadmin.config.stores import get_store
from idadmin.findings import record, triage
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Mute
from idadmin.stores import BadInput, check_text
from idadmin.text.phrases import counted
from idadmin.web import params
from idadmin.web.access import operator_required
from idadmin.web.views.findings import filters
from idadmin.web.views.findings.detail import get_finding


def ticked(request: HttpRequest) -> Selection:
    """Return the findings that the inbox's form names: the ticked ones, or all that its filters give."""
    selection = filters.get_selection(request)
    if "everything" in request.POST:
        return selection
    if ids := tuple(check_text(id, "id") for id in request.POST.getlist("finding")):
        return replace(selection, ids=ids)
    raise BadInput("Tick some findings first.")


@require_POST
@operator_required
def triage_ticked(request: HttpRequest) -> HttpResponse:
    _decide(request, ticked(request))
    return redirect(reverse("inbox", query=request.GET))


@require_POST
@operator_required
def triage_finding(request: HttpRequest, id: str) -> HttpResponse:
    finding = get_finding(id)
    if request.POST.get("act") == "note":
        triage.add_note(finding, request.user.get_username(), request.POST.get("note", ""))
    elif request.POST.get("act") == "check":
        record.recheck(get_store(finding.store), [finding])
        finding.refresh_from_db()
        messages.info(request, "The fault is gone." if finding.status == "resolved" else "The fault is there.")
    else:
        _decide(request, Selection(status=(), ids=(finding.id,)))
    return redirect("finding", finding.id)


@require_POST
@operator_required
def mute_folder(request: HttpRequest) -> HttpResponse:
    selection = filters.get_selection(request)
    if len(selection.store) != 1 or len(selection.rule) != 1 or selection.folder is None:
        raise BadInput("To ignore a whole folder, choose one store, one rule and one folder.")
    where = selection.store[0], selection.rule[0], selection.folder
    ignored = triage.mute(*where, request.user.get_username(), request.POST.get("reason", ""), _until(request))
    messages.success(request, f"Ignored {counted(ignored, 'finding')}, and any that later audits find there.")
    return redirect("inbox")


@require_POST
@operator_required
def unmute_folder(request: HttpRequest, id: int) -> HttpResponse:
    reopened = triage.unmute(get_object_or_404(Mute, id=id), request.user.get_username())
    messages.success(request, f"Reopened {counted(reopened, 'finding')}.")
    return redirect("inbox")


def _decide(request: HttpRequest, selection: Selection) -> None:
    by = request.user.get_username()
    if request.POST.get("act") == "ignore":
        ignored = triage.ignore(selection.findings(), by, request.POST.get("reason", ""), _until(request))
        messages.success(request, f"Ignored {counted(ignored, 'finding')}.")
    elif request.POST.get("act") == "open":
        opened = triage.reopen(selection.findings(), by)
        messages.success(request, f"Marked {counted(opened, 'finding')} as open.")
    else:
        raise BadInput("The form did not say what to do.")


def _until(request: HttpRequest) -> datetime | None:
    return params.date(request.POST.get("until", ""), "until")
