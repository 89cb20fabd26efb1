"""Who may apply what. Requests, approvals, and the signature that the journal records."""

from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.utils import timezone

from idadmin.accounts.roles import Actor, Role
from idadmin.config.stores import configs
from idadmin.repairs.models import APPROVAL_LIFE, Approval
from idadmin.stores import Refused, StoreConfig
from idadmin.stores.types import Signature
from idadmin.text.parse import required


class Consent(NamedTuple):
    """An operator's yes to what was previewed."""

    subject: str  # The id of the plan, the batch or the batch's undo.
    reason: str
    override: bool = False  # Go ahead without the approval that the store requires.


def approval_of(subject: str) -> Approval | None:
    """The request for this plan, unless its approval has expired."""
    return _current().filter(subject=subject).first()


def outstanding() -> QuerySet[Approval]:
    return _current().filter(store__in=list(configs())).order_by("-asked_at")


def ask(actor: Actor, store: str, consent: Consent, sentence: str, url: str) -> Approval:
    actor.require_operator()
    reason = required(consent.reason, "reason")
    fields = {"store": store, "sentence": sentence, "url": url, "asked_by": actor.name, "reason": reason}
    Approval.objects.filter(subject=consent.subject).exclude(id__in=_current()).delete()
    return Approval.objects.get_or_create(fields, subject=consent.subject)[0]


def approve(actor: Actor, subject: str) -> None:
    actor.require_operator()
    approval = approval_of(subject)
    if approval is None:
        raise Refused("Nobody is waiting for an approval of this plan. The node may have changed since they asked.")
    if _same_person(approval.asked_by, actor.name):
        raise Refused("Nobody approves their own request. Ask another operator.")
    Approval.objects.filter(id=approval.id, approved_at=None).update(approved_by=actor.name, approved_at=timezone.now())


def decline(actor: Actor, subject: str) -> None:
    actor.require_operator()
    close(subject)


def close(subject: str) -> None:
    """Drop a request that was withdrawn, declined or used."""
    Approval.objects.filter(subject=subject).delete()


def sign(actor: Actor, config: StoreConfig, consent: Consent, batch: str | None) -> Signature:
    actor.require_operator()
    if consent.override and actor.role != Role.ADMIN:
        raise PermissionDenied("Only an admin can go ahead without an approval.")
    config.require_writable()
    reason = required(consent.reason, "reason")
    if not config.approval or consent.override:
        return Signature(actor.name, reason, batch, override=config.approval)
    approval = approval_of(consent.subject)
    if approval is None or not approval.holds:
        hours = APPROVAL_LIFE.total_seconds() / 3600
        raise Refused(
            f"On {config.name}, another operator has to approve {consent.subject} in the dashboard first. "
            f"An approval lasts {hours:g} hours, and only while the plan stays the same."
        )
    if _same_person(approval.approved_by, actor.name):
        raise Refused("You approved this, so somebody else has to apply it.")
    return Signature(actor.name, reason, batch, approval.approved_by)


def _current() -> QuerySet[Approval]:
    return Approval.objects.filter(Q(approved_at=None) | Q(approved_at__gt=timezone.now() - APPROVAL_LIFE))


def _same_person(one: str, other: str) -> bool:
    return one.removeprefix("cli:").casefold() == other.removeprefix("cli:").casefold()
