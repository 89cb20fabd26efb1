"""Decisions on findings: one, those that are ticked, or a whole folder."""

from dataclasses import replace
from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from idadmin.accounts.roles import is_admin
from idadmin.config.stores import get_store
from idadmin.findings import record, triage
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Mute
from idadmin.stores import BadInput, check_text
from idadmin.text.phrases import counted
from idadmin.web import params
from idadmin.web.access import operator_required
from idadmin.web.retry import own_url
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
    return _back(request)


@require_POST
@operator_required
def triage_finding(request: HttpRequest, id: str) -> HttpResponse:
    finding = get_finding(id)
    if request.POST.get("act") == "note":
        triage.add_note(finding, request.user.get_username(), request.POST.get("note", ""))
    elif "withdraw" in request.POST:
        note = request.POST["withdraw"]
        if not (note.isascii() and note.isdigit() and len(note) < 18):
            raise BadInput("The form did not say which note to withdraw.")
        triage.withdraw_note(finding, int(note), request.user.get_username(), is_admin(request.user))
    elif request.POST.get("act") == "check":
        record.recheck(get_store(finding.store), [finding])
        finding.refresh_from_db()
        messages.info(request, "The fault is gone." if finding.status == "resolved" else "The fault is there.")
    else:
        _decide(request, Selection(status=(), ids=(finding.id,)))
    return redirect(reverse("finding", args=[finding.id], query=request.GET))


@require_POST
@operator_required
def mute_folder(request: HttpRequest) -> HttpResponse:
    selection = filters.get_selection(request)
    if len(selection.store) != 1 or len(selection.rule) != 1 or selection.folder is None:
        raise BadInput("To ignore a whole folder, choose one store, one rule and one folder.")
    where = selection.store[0], selection.rule[0], selection.folder
    until = _until(request)
    ignored = triage.mute(*where, request.user.get_username(), request.POST.get("reason", ""), until)
    messages.success(request, f"{_ignored(ignored, until)}, and any that later audits find there.")
    return _back(request)


@require_POST
@operator_required
def unmute_folder(request: HttpRequest, id: int) -> HttpResponse:
    reopened = triage.unmute(get_object_or_404(Mute, id=id), request.user.get_username())
    messages.success(request, f"Reopened {counted(reopened, 'finding')}.")
    return _back(request)


def _decide(request: HttpRequest, selection: Selection) -> None:
    by = request.user.get_username()
    if request.POST.get("act") == "ignore":
        until = _until(request)
        ignored = triage.ignore(selection.findings(), by, request.POST.get("reason", ""), until)
        messages.success(request, f"{_ignored(ignored, until)}.")
    elif request.POST.get("act") == "open":
        opened = triage.reopen(selection.findings(), by)
        messages.success(request, f"Marked {counted(opened, 'finding')} as open.")
    else:
        raise BadInput("The form did not say what to do.")


def _until(request: HttpRequest) -> datetime | None:
    return triage.wake_time(params.date(request.POST.get("until", ""), "until"))


def _ignored(count: int, until: datetime | None) -> str:
    return f"Ignored {counted(count, 'finding')}" + (f" until {until:%F %H:%M} UTC" if until else "")


def _back(request: HttpRequest) -> HttpResponse:
    """Return to the page that the form names, or else to the inbox under the form's filters."""
    return HttpResponseRedirect(own_url(request, request.POST.get("back", "")) or reverse("inbox", query=request.GET))
