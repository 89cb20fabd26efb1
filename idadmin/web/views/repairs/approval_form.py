"""The form under every preview: give a reason and apply, or ask for an approval and give it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from idadmin.accounts.roles import is_admin
from idadmin.repairs import approvals
from idadmin.stores.base import Store
from idadmin.stores.errors import BadInput, Refused, StoreError
from idadmin.stores.limits import check_text
from idadmin.web.access import operator_required
from idadmin.web.middleware import wants_fragment

STALE = "What you previewed no longer holds, so nothing was done. This is the plan as it stands now."


class Subject(NamedTuple):
    """A plan, a batch or a batch's undo."""

    id: str
    sentence: str


class Consent(NamedTuple):
    subject: str  # The id that the operator saw.
    by: str
    reason: str
    override: bool


Preview = Callable[[], tuple[Subject | None, dict[str, Any]]]
Apply = Callable[[Consent], HttpResponse]


def page(request: HttpRequest, store: Store, template: str, preview: Preview, apply: Apply) -> HttpResponse:
    """Show a preview, or act on its form. What fails shows the preview afresh, with the cause above it."""
    failure: StoreError | None = None
    if request.method == "POST":
        try:
            return _act(request, store, preview, apply)
        except StoreError as error:
            failure = error
    try:
        subject, context = preview()
    except StoreError as error:
        # What became of the repair matters more than why its preview is gone too.
        raise (failure or error) from None
    approval = approvals.approval_of(subject.id) if subject and store.config.approval else None
    context |= {
        "store": store,
        "subject": subject,
        "approval": approval,
        "failure": str(failure or ""),
        "reason": request.POST.get("reason", approval.reason if approval else ""),
        "may_override": is_admin(request.user),
    }
    template = f"{template}#preview" if wants_fragment(request) else template
    return render(request, template, context, status=409 if failure else 200)


@operator_required
def _act(request: HttpRequest, store: Store, preview: Preview, apply: Apply) -> HttpResponse:
    act, by = request.POST.get("act", "apply"), request.user.get_username()
    seen, reason = check_text(request.POST.get("plan", ""), "plan"), request.POST.get("reason", "")
    if not seen:
        raise BadInput("The form did not name its plan. Preview it again.")
    if act == "override" and not is_admin(request.user):
        raise PermissionDenied("Only an admin can go ahead without an approval.")
    if act in ("apply", "override"):
        return apply(Consent(seen, by, reason, act == "override"))
    subject, _ = preview()
    if subject is None or subject.id != seen:
        raise Refused(STALE)
    if act == "ask":
        approvals.ask(store.name, subject.id, subject.sentence, request.get_full_path(), by, reason)
        messages.success(request, "Asked. Another operator finds this under Repairs, or you can send them this page.")
    else:
        answer(request, subject.id)
    return redirect(request.get_full_path())


def answer(request: HttpRequest, subject: str) -> None:
    if request.POST.get("act") == "approve":
        approvals.approve(subject, request.user.get_username())
        messages.success(request, "Approved. Whoever asked can now apply it.")
    elif request.POST.get("act") == "decline":
        approvals.close(subject)
        messages.info(request, "The request was dropped.")
    else:
        raise BadInput("The form did not say what to do.")
