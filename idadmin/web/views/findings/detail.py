"""One finding: its evidence, and what people have done about it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.findings import inbox
from idadmin.findings.models import Finding
from idadmin.stores.errors import NotFound
from idadmin.stores.limits import check_text

LISTED_ACTIVITY = 200


def get_finding(id: str) -> Finding:
    if finding := Finding.objects.filter(id=check_text(id, "id")).first():
        return finding
    raise NotFound("No finding has this id. An audit may have run under another IDADMIN_HOME.")


@require_safe
def show(request: HttpRequest, id: str) -> HttpResponse:
    finding = get_finding(id)
    context = {
        "finding": finding,
        "store": finding.store,
        "trail": finding.trail.order_by("-id")[:LISTED_ACTIVITY],
        "next": inbox.following(finding.store, finding),
    }
    return render(request, "findings/finding.html", context)
