"""The form under every preview: give a reason and apply, or ask for an approval and give it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from idadmin.accounts.roles import Actor, Role
from idadmin.repairs import approvals
from idadmin.repairs.models import Approval
from idadmin.stores import BadInput, Refused, Store, StoreError, Unavailable, check_text
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.page import render_page

ASKED = "Asked. Another operator finds this under Repairs, or you can send them this page."
STALE = "What you previewed no longer holds, so nothing was done. This is the plan as it stands now."


class Button(NamedTuple):
    act: str
    label: str
    look: str = "primary"


@dataclass(frozen=True)
class Signoff:
    """What the form offers this person now."""

    subject: str  # The id of the plan, the batch or the batch's undo.
    sentence: str
    verb: str
    obstacle: str  # Why this person cannot act at all.
    approval: Approval | None
    answers: list[Button]  # To a request for approval.
    buttons: list[Button]  # Under the reason.
    reason: str


@dataclass(frozen=True, kw_only=True)
class PreviewPage:
    store: Store
    failure: str = ""  # Why the form that was just sent did nothing.
    signoff: Signoff | None = None  # None: there is nothing to apply.


class Submission:
    """A request for a preview page, and what came of its form."""

    def __init__(self, request: HttpRequest, store: Store) -> None:
        self._request, self._store, self.actor = request, store, Actor.of(request.user)
        self._act = request.POST.get("act", "apply") if request.method == "POST" else ""
        self.applies = self._act in ("apply", "override")
        self.failure = ""
        if self._act:
            self.actor.require_operator()

    @property
    def consent(self) -> approvals.Consent:
        if not (seen := check_text(self._request.POST.get("plan", ""), "plan")):
            raise BadInput("The form did not name its plan. Preview it again.")
        return approvals.Consent(seen, self._request.POST.get("reason", ""), self._act == "override")

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Keep the cause of a failure, to show above a fresh preview. A store that is gone gives no preview."""
        try:
            yield
        except Unavailable:
            raise
        except StoreError as error:
            self.failure = str(error)

    def signoff(self, subject: str, sentence: str, verb: str) -> Signoff:
        config, actor = self._store.config, self.actor
        approval = approvals.approval_of(subject) if config.approval else None
        is_own = approval is not None and approval.asked_by == actor.name
        answers = [Button("approve", "Approve")] if approval and not (approval.holds or is_own) else []
        answers += [Button("decline", "Withdraw" if is_own else "Decline", "")] if approval else []
        buttons = [Button("apply", f"{verb} in {config.name}")]
        if config.approval and not (approval and approval.holds):
            buttons = [] if approval else [Button("ask", "Ask for approval")]
            buttons += [Button("override", "Emergency: apply unapproved", "danger")] if actor.role == Role.ADMIN else []
        obstacle = "Only an operator can apply this. Send one this page." if actor.role == Role.VIEWER else ""
        reason = self._request.POST.get("reason", approval.reason if approval else "")
        return Signoff(subject, sentence, verb, config.read_only_note or obstacle, approval, answers, buttons, reason)

    def respond(self, template: str, page: PreviewPage) -> HttpResponse:
        """Act on a request for approval, which has to be for this very preview, or else show the preview."""
        request, url = self._request, self._request.get_full_path()
        if self._act and not self.applies:
            with self.noting_failure():
                if page.signoff is None or page.signoff.subject != self.consent.subject:
                    raise Refused(STALE)
                if self._act == "ask":
                    approvals.ask(self.actor, self._store.name, self.consent, page.signoff.sentence, url)
                    messages.success(request, ASKED)
                else:
                    answer(request, page.signoff.subject)
                return redirect(url)
        template = f"{template}#preview" if wants_fragment(request) else template
        return render_page(request, template, replace(page, failure=self.failure), status=409 if self.failure else 200)


def answer(request: HttpRequest, subject: str) -> None:
    if request.POST.get("act") == "approve":
        approvals.approve(Actor.of(request.user), subject)
        messages.success(request, "Approved. Whoever asked can now apply it.")
    elif request.POST.get("act") == "decline":
        approvals.decline(Actor.of(request.user), subject)
        messages.info(request, "The request was dropped.")
    else:
        raise BadInput("The form did not say what to do.")
