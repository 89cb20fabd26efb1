"""One finding: its evidence, and what people have done about it."""

from contextlib import suppress
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_safe

from idadmin.accounts.roles import is_admin, is_operator
from idadmin.findings import inbox
from idadmin.findings.models import Activity, Finding
from idadmin.stores import BadInput, NotFound, check_text
from idadmin.web.render.page import render_page
from idadmin.web.views.findings import filters

CAME_FROM = "idadmin_finding"  # A cookie that takes the filters past a preview, whose URL is only its plan's.
LONGEST_COOKIE = 1500
LISTED_ACTIVITY = 200
REOPEN_LABELS = {"ignored": "Stop ignoring", "new": "Mark as open", "regressed": "Mark as open"}


@dataclass(frozen=True)
class FindingPage:
    """A finding, its latest activity, and the next finding under the filters that led to it."""

    finding: Finding
    store: str
    trail: list[Activity]
    next: str  # Its URL, if there is one.
    query: str  # The filters, with their question mark.
    withdrawable: set[int]  # The notes that this person may withdraw.
    folder_url: str
    reopen_label: str  # Empty if the finding cannot be marked as open.


def get_finding(id: str) -> Finding:
    if finding := Finding.objects.filter(id=check_text(id, "id")).first():
        return finding
    raise NotFound("No finding has this id. An audit may have run under another IDADMIN_HOME.")


@require_safe
def show_finding(request: HttpRequest, id: str) -> HttpResponse:
    finding = get_finding(id)
    query = filters.carried(request.GET)
    trail, user = list(finding.trail.order_by("-id")[:LISTED_ACTIVITY]), request.user
    notes = [line for line in trail if line.verb == "noted" and line.text]
    page = FindingPage(
        finding=finding,
        store=finding.store,
        trail=trail,
        next=_next_url(finding.store, finding, request.GET),
        query=query and f"?{query}",
        withdrawable={
            note.id for note in notes if is_admin(user) or (is_operator(user) and note.by == user.get_username())
        },
        folder_url=reverse("inbox", query={"store": finding.store, "rule": finding.rule, "folder": finding.folder}),
        reopen_label=REOPEN_LABELS.get(finding.status, ""),
    )
    response = render_page(request, "findings/detail.html", page)
    came_from = f"{finding.id}?{query if len(query) < LONGEST_COOKIE else ''}"
    response.set_cookie(CAME_FROM, came_from, httponly=True, samesite="Lax", secure=request.is_secure())
    return response


def next_after_repair(request: HttpRequest, store: str, finding: Finding | None) -> str:
    """Return the next finding's URL, under the filters with which the repaired one was last opened."""
    opened, _, query = request.COOKIES.get(CAME_FROM, "").partition("?")
    if finding and finding.id == opened:
        with suppress(BadInput):  # A store that it names may be gone.
            return _next_url(store, finding, QueryDict(query))
    return _next_url(store, finding, QueryDict())


def _next_url(store: str, finding: Finding | None, query: QueryDict) -> str:
    kept = filters.carried(query)
    following = inbox.following(filters.read_selection(query) if kept else inbox.Selection(store=(store,)), finding)
    return reverse("finding", args=[following.id]) + (kept and f"?{kept}") if following else ""
