"""Who may apply what. Requests, approvals, and the signature that the journal records."""

import math
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.utils import timezone

from idadmin.accounts.roles import Actor, Role
from idadmin.config.stores import configs
from idadmin.repairs.models import APPROVAL_LIFE, Approval, Batch
from idadmin.stores import BadInput, Refused, StoreConfig, check_text
from idadmin.stores.types import Signature
from idadmin.text.parse import required

SLOWEST_RATE = 0.001
NOT_YOUR_OWN = "Nobody approves their own request. Ask another operator."
NOT_THE_APPROVER = "You approved this, so somebody else has to apply it."


class Consent(NamedTuple):
    """An operator's yes to what was previewed."""

    subject: str  # The id of the plan, the batch or the batch's undo.
    reason: str
    override: bool = False  # Go ahead without the approval that the store requires.
    rate: float | None = None  # Of a batch, in repairs a second.


def approval_of(subject: str) -> Approval | None:
    """The request for this plan, if it waits or its approval holds."""
    return _open().filter(subject=subject).first()


def ending_of(subject: str) -> str:
    """How the last request for this plan has ended, if it has."""
    approval = Approval.objects.filter(subject=subject).first()
    return approval.ending if approval else ""


def outstanding() -> QuerySet[Approval]:
    """The requests that wait for an approval, or to be applied."""
    return _open().filter(store__in=list(configs())).order_by("-asked_at")


def ask(
    actor: Actor, store: str, consent: Consent, sentence: str, url: str, basis: dict[str, Any] | None = None
) -> Approval:
    actor.require_operator()
    check_rate(consent.rate)
    fields = {"store": store, "sentence": sentence, "url": url, "basis": basis, "rate": consent.rate}
    fields |= {"asked_by": actor.name, "reason": required(consent.reason, "reason")}
    replaced = Q(subject=consent.subject) | (Q(url=url) & ~Q(url=""))
    Approval.objects.filter(replaced).exclude(id__in=_open()).delete()
    return Approval.objects.get_or_create(fields, subject=consent.subject)[0]


def approve(actor: Actor, subject: str, seen: int | None = None) -> None:
    """`seen` is the request that the approver has read. One that was made since may have another rate or reason."""
    actor.require_operator()
    approval = _waiting(subject, seen)
    if same_person(approval.asked_by, actor.name):
        raise Refused(NOT_YOUR_OWN)
    _open().filter(id=approval.id, approved_at=None).update(approved_by=actor.name, approved_at=timezone.now())


def decline(actor: Actor, subject: str, note: str = "", seen: int | None = None) -> Approval.End:
    """Decline a request, or withdraw one's own."""
    actor.require_operator()
    approval = _waiting(subject, seen)
    how = Approval.End.WITHDRAWN if same_person(approval.asked_by, actor.name) else Approval.End.DECLINED
    end(approval, how, check_text(note, "note").strip(), actor.name)
    return how


def end(approval: Approval, how: Approval.End, note: str, by: str = "") -> None:
    approval.ended, approval.ended_by, approval.ended_at, approval.note = how, by, timezone.now(), note
    _open().filter(id=approval.id).update(ended=how, ended_by=by, ended_at=approval.ended_at, note=note)


def close(subject: str) -> None:
    """Drop a request that was used."""
    Approval.objects.filter(subject=subject).delete()


def check_rate(rate: float | None) -> None:
    if rate is not None and not SLOWEST_RATE <= rate < math.inf:
        raise BadInput(f"The rate must be a number above 0: at least {SLOWEST_RATE:g} repairs a second.")


def kept_rate(batch: Batch) -> float | None:
    """The rate that a batch was last asked for or run at. It goes on at this one, unless it is given another."""
    job, approval = batch.job, approval_of(batch.id)
    if approval and not (job and job.created > approval.asked_at):
        return approval.rate
    return job.params.get("rate") if job else None


def sign(actor: Actor, config: StoreConfig, consent: Consent, batch: str | None) -> Signature:
    actor.require_operator()
    if consent.override and actor.role != Role.ADMIN:
        raise PermissionDenied("Only an admin can go ahead without an approval.")
    config.require_writable()
    reason = required(consent.reason, "reason")
    if not config.approval or consent.override:
        return Signature(actor.name, reason, batch, override=config.approval)
    approval = Approval.objects.filter(subject=consent.subject).first()
    if approval is None or not approval.holds:
        hours = APPROVAL_LIFE.total_seconds() / 3600
        raise Refused(
            f"On {config.name}, another operator has to approve {consent.subject} in the dashboard first. "
            f"An approval lasts {hours:g} hours, and only while the plan stays the same. "
            f"{approval.ending if approval else ''}".strip()
        )
    if same_person(approval.approved_by, actor.name):
        raise Refused(NOT_THE_APPROVER)
    if approval.rate and (consent.rate or math.inf) > approval.rate:
        raise Refused(f"It was approved at a rate of at most {approval.rate:g} a second. To go faster, ask again.")
    return Signature(actor.name, reason, batch, approval.approved_by)


def same_person(one: str, other: str) -> bool:
    return one.removeprefix("cli:").casefold() == other.removeprefix("cli:").casefold()


def _waiting(subject: str, seen: int | None) -> Approval:
    approval = Approval.objects.filter(subject=subject).first()
    if approval is None or approval.ending:
        why = approval.ending if approval else "It may have been applied already."
        raise Refused(f"Nobody is waiting for an approval of this plan. {why}")
    if seen not in (None, approval.id):
        raise Refused("The request was made again since you opened it. Read it once more.")
    return approval


def _open() -> QuerySet[Approval]:
    in_time = Q(approved_at=None) | Q(approved_at__gt=timezone.now() - APPROVAL_LIFE)
    return Approval.objects.filter(in_time, ended="")
