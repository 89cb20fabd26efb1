"""Ends the requests for approval whose plan can no longer be applied."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from idadmin.config.stores import get_store
from idadmin.repairs import approvals, service
from idadmin.repairs.batch import undo as batch_undo
from idadmin.repairs.models import Approval, Batch
from idadmin.stores import Refused, Store, StoreError
from idadmin.stores.types import Repair, Request, Undo

CHANGED = "Its plan no longer holds, because the store has changed."


def basis_of(store: Store, request: Request) -> dict[str, Any]:
    """Return what a request for approval stores, so that it can be planned again: keys and flags, but no content."""
    request = replace(request, references=None)
    return {"request": asdict(request), "plan": _plan_id(store, request)}


def end_stale(requests: Iterable[Approval]) -> None:
    """Plan each again. A store that cannot be read proves nothing, and is not tried a second time."""
    unread = set()
    for approval in (each for each in requests if each.store not in unread):
        try:
            if why := _why_stale(approval):
                approvals.end(approval, Approval.End.STALE, why)
        except StoreError:
            unread.add(approval.store)


def _why_stale(approval: Approval) -> str:
    if approval.subject.startswith("batch-"):  # Its list is fixed, and an item whose node has changed is skipped.
        batch = Batch.objects.filter(id=approval.subject).first()
        can_run = batch and (batch.is_busy() or (batch.has_work_left() and not batch.is_undone()))
        return "" if can_run else "The batch has nothing left to do."
    if not approval.basis:
        return ""
    try:
        fresh = _plan_id(get_store(approval.store), _read_request(approval.basis["request"]))
    except Refused as refusal:
        return f"{CHANGED} {refusal}"
    return "" if fresh == approval.basis["plan"] else CHANGED


def _plan_id(store: Store, request: Request) -> str:
    if isinstance(request, Undo) and request.entry.startswith("batch-"):
        return batch_undo.preview(store, request.entry, request.keep_later).id
    return service.plan_id(store, request)


def _read_request(stored: dict[str, Any]) -> Request:
    if "entry" in stored:
        return Undo(**stored)
    choices = {name: tuple(value) if isinstance(value, list) else value for name, value in stored["choices"].items()}
    return Repair(**stored | {"choices": choices})
