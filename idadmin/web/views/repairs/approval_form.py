"""The form under every preview: give a reason and apply, or ask for an approval and give it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from idadmin.accounts.roles import Actor, Role
from idadmin.repairs import approvals, stale_requests
from idadmin.repairs.models import Approval, Batch
from idadmin.stores import BadInput, Refused, Store, StoreError, Unavailable, check_text
from idadmin.stores.types import Request
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.page import render_page

ASKED = "Asked. Another operator finds this under Repairs, or you can send them this page."
STALE = "What you previewed no longer holds, so nothing was done. This is the plan as it stands now."


class Button(NamedTuple):
    act: str
    label: str
    look: str = "primary"


class Answers(NamedTuple):
    """A request for approval, and what this person can answer."""

    approval: Approval
    can_approve: bool
    is_own: bool

    @classmethod
    def of(cls, approval: Approval, actor: Actor) -> "Answers":
        is_own = approvals.same_person(approval.asked_by, actor.name)
        return cls(approval, not (approval.holds or is_own), is_own)


@dataclass(frozen=True)
class Signoff:
    """What the form offers this person now."""

    subject: str  # The id of the plan, the batch or the batch's undo.
    sentence: str
    verb: str
    request: Request | None  # What was planned. A batch has none.
    obstacle: str  # Why this person cannot act at all.
    answers: Answers | None
    buttons: list[Button]  # Under the reason.
    reason: str
    rate: str | None  # As its field shows it. None: there is no such field.


@dataclass(frozen=True, kw_only=True)
class PreviewPage:
    store: Store
    failure: str = ""  # Why the form that was just sent did nothing.
    signoff: Signoff | None = None  # None: there is nothing to apply.
    searching: bool = False  # The plan is not final, since the search for its references has not ended.
    ended: Approval | None = None  # The last request that was made on this page, if it came to nothing.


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
        form = self._request.POST
        if not (seen := check_text(form.get("plan", ""), "plan")):
            raise BadInput("The form did not name its plan. Preview it again.")
        try:
            rate = forms.FloatField(required=False).clean(form.get("rate", "").strip())
        except forms.ValidationError:
            raise BadInput("The rate is a number of repairs a second, such as 5 or 0.5.") from None
        return approvals.Consent(seen, form.get("reason", ""), self._act == "override", rate)

    def rate(self, batch: Batch) -> float | None:
        """An empty field lifts the limit. Without the field, the batch keeps its rate."""
        return self.consent.rate if "rate" in self._request.POST else approvals.kept_rate(batch)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Keep the cause of a failure, to show above a fresh preview. A store that is gone gives no preview."""
        try:
            yield
        except Unavailable:
            raise
        except StoreError as error:
            self.failure = str(error)

    def signoff(self, subject: str, sentence: str, verb: str, planned: Request | Batch) -> Signoff:
        config, actor, form = self._store.config, self.actor, self._request.POST
        approval = approvals.approval_of(subject) if config.approval else None
        obstacle = "Only an operator can apply this. Send one this page." if actor.role == Role.VIEWER else ""
        rate = None
        if isinstance(planned, Batch):
            rate = form.get("rate", str(approvals.kept_rate(planned) or "").removesuffix(".0"))
        return Signoff(
            subject=subject,
            sentence=sentence,
            verb=verb,
            request=None if isinstance(planned, Batch) else planned,
            obstacle=config.read_only_note or obstacle,
            answers=Answers.of(approval, actor) if approval else None,
            buttons=self._buttons(verb, approval),
            reason=form.get("reason", approval.reason if approval else ""),
            rate=rate,
        )

    def _buttons(self, verb: str, approval: Approval | None) -> list[Button]:
        config, actor = self._store.config, self.actor
        if approval and approval.holds and approvals.same_person(approval.approved_by, actor.name):
            return []
        if not config.approval or (approval and approval.holds):
            return [Button("apply", f"{verb} in {config.name}")]
        asking = [] if approval else [Button("ask", "Ask for approval")]
        return asking + [Button("override", "Emergency: apply unapproved", "danger")] * (actor.role == Role.ADMIN)

    def respond(self, template: str, page: PreviewPage) -> HttpResponse:
        """Act on a request for approval, which has to be for this very preview, or else show the preview."""
        request, url = self._request, self._request.get_full_path()
        if self._act and not self.applies:
            with self.noting_failure():
                if page.signoff is None or page.signoff.subject != self.consent.subject:
                    raise Refused(STALE)
                if self._act == "ask":
                    self._ask(page.signoff, url)
                else:
                    answer(request, page.signoff.subject)
                return redirect(url)
        template = f"{template}#preview" if wants_fragment(request) else template
        page = replace(page, failure=self.failure, ended=self._ended(page, url))
        return render_page(request, template, page, status=409 if self.failure else 200)

    def _ask(self, signoff: Signoff, url: str) -> None:
        basis = stale_requests.basis_of(self._store, signoff.request) if signoff.request else None
        approvals.ask(self.actor, self._store.name, self.consent, signoff.sentence, url, basis)
        messages.success(self._request, ASKED)

    def _ended(self, page: PreviewPage, url: str) -> Approval | None:
        """End the requests that link to this page, but are for a plan that it no longer shows."""
        if not self._store.config.approval:
            return None
        subject = page.signoff.subject if page.signoff else ""
        others = approvals.outstanding().filter(url=url).exclude(subject=subject)
        if subject and not (page.searching or self.actor.role == Role.VIEWER):  # A viewer's plan may lack references.
            for other in others:
                approvals.end(other, Approval.End.STALE, stale_requests.CHANGED)
        else:
            stale_requests.end_stale(others)
        last = Approval.objects.filter(Q(url=url) | Q(subject=subject)).order_by("asked_at").last()
        return last if last and last.ending and not (page.signoff and page.signoff.answers) else None


def answer(request: HttpRequest, subject: str) -> None:
    actor, act = Actor.of(request.user), request.POST.get("act")
    try:
        seen = forms.IntegerField(required=False).clean(request.POST.get("seen"))
    except forms.ValidationError:
        raise BadInput("The form did not name its request. Open it again.") from None
    if act == "approve":
        approvals.approve(actor, subject, seen)
        messages.success(request, "Approved. Whoever asked can now apply it.")
    elif act == "decline":
        how = approvals.decline(actor, subject, request.POST.get("note", ""), seen)
        messages.info(request, f"The request was {how}.")
    else:
        raise BadInput("The form did not say what to do.")
