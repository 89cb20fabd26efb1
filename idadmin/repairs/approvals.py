"""Who may apply what. Every apply, from a page or a shell, gets its signature here."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from idadmin.config.stores import configs, get_config
from idadmin.repairs.models import APPROVAL_LIFE, Approval
from idadmin.stores.errors import Refused
from idadmin.stores.types.journal import Signature
from idadmin.text.parse import required


def approval_of(subject: str) -> Approval | None:
    """The request for this plan, unless its approval has expired."""
    return _current().filter(subject=subject).first()


def outstanding() -> QuerySet[Approval]:
    return _current().filter(store__in=list(configs())).order_by("-asked_at")


def ask(store: str, subject: str, sentence: str, url: str, by: str, reason: str) -> Approval:
    fields = {"store": store, "sentence": sentence, "url": url, "asked_by": by, "reason": required(reason, "reason")}
    Approval.objects.filter(subject=subject).exclude(id__in=_current()).delete()
    return Approval.objects.get_or_create(fields, subject=subject)[0]


def approve(subject: str, by: str) -> None:
    approval = approval_of(subject)
    if approval is None:
        raise Refused("Nobody is waiting for an approval of this plan. The node may have changed since they asked.")
    if _same_person(approval.asked_by, by):
        raise Refused("Nobody approves their own request. Ask another operator.")
    Approval.objects.filter(id=approval.id, approved_at=None).update(approved_by=by, approved_at=timezone.now())


def close(subject: str) -> None:
    """Drop a request that was withdrawn, declined or used."""
    Approval.objects.filter(subject=subject).delete()


def sign(store: str, subject: str, by: str, reason: str, override: bool = False, batch: str | None = None) -> Signature:
    """The caller answers for `override` coming from an admin."""
    config = get_config(store)
    config.require_writable()
    reason = required(reason, "reason")
    if not config.approval or override:
        return Signature(by, reason, batch, override=config.approval)
    approval = approval_of(subject)
    if approval is None or not approval.holds:
        hours = APPROVAL_LIFE.total_seconds() / 3600
        raise Refused(
            f"On {store}, another operator has to approve {subject} in the dashboard first. "
            f"An approval lasts {hours:g} hours, and only while the plan stays the same."
        )
    if _same_person(approval.approved_by, by):
        raise Refused("You approved this, so somebody else has to apply it.")
    return Signature(by, reason, batch, approval.approved_by)


def _current() -> QuerySet[Approval]:
    return Approval.objects.filter(Q(approved_at=None) | Q(approved_at__gt=timezone.now() - APPROVAL_LIFE))


def _same_person(one: str, other: str) -> bool:
    return one.removeprefix("cli:").casefold() == other.removeprefix("cli:").casefold()
