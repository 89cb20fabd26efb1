"""One finding: its evidence, and what people have done about it."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.findings import inbox
from idadmin.findings.models import Activity, Finding
from idadmin.stores import NotFound, check_text
from idadmin.web.render.page import render_page

LISTED_ACTIVITY = 200
REOPEN_LABELS = {"ignored": "Stop ignoring", "new": "Mark as open", "regressed": "Mark as open"}


@dataclass(frozen=True)
class FindingPage:
    """A finding, its latest activity, and the store's next open finding."""

    finding: Finding
    store: str
    trail: QuerySet[Activity]
    next: Finding | None
    reopen_label: str  # Empty if the finding cannot be marked as open.


def get_finding(id: str) -> Finding:
    if finding := Finding.objects.filter(id=check_text(id, "id")).first():
        return finding
    raise NotFound("No finding has this id. An audit may have run under another IDADMIN_HOME.")


@require_safe
def show_finding(request: HttpRequest, id: str) -> HttpResponse:
    finding = get_finding(id)
    trail, following = finding.trail.order_by("-id")[:LISTED_ACTIVITY], inbox.following(finding.store, finding)
    page = FindingPage(finding, finding.store, trail, following, REOPEN_LABELS.get(finding.status, ""))
    return render_page(request, "findings/detail.html", page)
