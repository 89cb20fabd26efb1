"""Selects the reverts that take a query's nodes back to a time, as a batch."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Self

from idadmin.accounts.roles import Actor, Role
from idadmin.batching import batched
from idadmin.config.stores import get_store
from idadmin.content.texts import masked
from idadmin.identity.digest import digest_id
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Watcher
from idadmin.query.matches import matching_nodes
from idadmin.query.terms import read_query
from idadmin.repairs import service
from idadmin.repairs.batch.create import create
from idadmin.repairs.batch.prepare import TO_JUDGE
from idadmin.repairs.batch.runner import AT_ONCE
from idadmin.repairs.models import Batch, Item, LeftOut
from idadmin.stores import BadInput, ConnectionLost, PartlyRead, Refused, Store, StoreError, Unavailable
from idadmin.stores.types import (
    AS_OF,
    ONLY_AUTHOR,
    REVERT,
    REVIVE,
    CreatedSince,
    NodeQuery,
    NoHistory,
    Position,
    Repair,
    Row,
    SeveralKeys,
    Unchanged,
    WrittenByOthers,
    check_past,
)
from idadmin.text.phrases import counted, exact_instant

KIND = "rollback preview"  # Of its job.
UNCHANGED, UNREAD = "as it was then", "could not be read"
UNDATED = "deleted at an unknown time"
REASONS = {
    Unchanged: UNCHANGED,
    CreatedSince: "created since",
    WrittenByOthers: "written by someone else since",
    NoHistory: "no version of that time is kept",
    SeveralKeys: "to be merged or restored first",
    Refused: "refused",
    StoreError: UNREAD,
}
PLANNED_TOGETHER = 50


@dataclass(frozen=True)
class Rollback:
    terms: str
    now: datetime  # The ages in the terms count back from it.
    as_of: datetime
    revives: bool = False  # The operator has decided to bring back identities, secrets, tokens and grants too.

    @classmethod
    def of(cls, job: Job) -> Self:
        given = job.params
        now, as_of = (datetime.fromisoformat(given[name]) for name in ("now", "as_of"))
        return cls(given["terms"], now, as_of, given["revives"])

    @property
    def wanted(self) -> NodeQuery:
        return read_query(self.terms, now=self.now)

    @property
    def words(self) -> str:
        return f"nodes that match {masked(self.terms)}; as of {exact_instant(self.as_of)}" + (
            f"; accepting {REVIVE}" * self.revives
        )

    def check(self, store: Store) -> None:
        """Refuse at once what would refuse every node."""
        check_reverts(store)
        check_past(self.as_of)
        if self.wanted == NodeQuery():
            raise BadInput("Give at least one term. Without any, the whole store would be rolled back.")

    def request(self, row: Row, wanted: NodeQuery) -> Repair:
        choices = {AS_OF.name: self.as_of.isoformat()}
        if wanted.authors:  # One version has to fit them all, so they are the same name.
            choices[ONLY_AUTHOR.name] = wanted.authors[0]
        return Repair(row.address, row.place, choices, REVERT, shown=False)


def check_reverts(store: Store) -> None:
    if not store.can(REVERT):
        raise BadInput(f"A {store.kind} store keeps no history, so there is nothing to revert to.")


def start(actor: Actor, store: Store, asked: Rollback) -> Job:
    """Leave the selection to a worker. The job's result names the batch."""
    actor.require_operator()
    asked.check(store)
    params = {**vars(asked), "now": asked.now.isoformat(), "as_of": asked.as_of.isoformat()}
    return queue.enqueue(
        KIND, store.name, digest_id("rollback", asked.terms, asked.words), by=actor.name, params=params
    )


def run_selection(run: Run) -> None:
    job = run.job
    job.result = {"batch": select(Actor(job.by, Role.OPERATOR), get_store(job.store), Rollback.of(job), run.report).id}


def select(actor: Actor, store: Store, asked: Rollback, report: Watcher) -> Batch:
    """Plan the revert of each node that was written since. This changes nothing in the store."""
    actor.require_operator()
    asked.check(store)
    wanted, items, left_out = asked.wanted, list[Item](), list[LeftOut]()

    def plan(row: Row) -> Item | LeftOut:
        return _plan(store, asked.request(row, wanted), asked.revives)

    rows = list(_candidates(store, asked, left_out, report))
    with ThreadPoolExecutor(AT_ONCE, "rollback") as pool:
        for number, some in enumerate(batched(rows, PLANNED_TOGETHER)):
            done = number * PLANNED_TOGETHER
            report(0.2 + 0.8 * done / len(rows), f"Planned {done:,} of {counted(len(rows), 'revert')}")
            for planned in pool.map(plan, some):
                if isinstance(planned, Item):
                    items.append(planned)
                else:
                    left_out.append(planned)
    return create(actor, store, asked.words, items, left_out)


def _candidates(store: Store, asked: Rollback, left_out: list[LeftOut], report: Watcher) -> Iterator[Row]:
    """Yield a row of each matching node that may have changed since. A deploy also deletes, so those count too."""
    wanted, seen = asked.wanted, set[tuple[str, str]]()
    queries = list(dict.fromkeys([wanted, replace(wanted, deleted=True)]))
    for number, query in enumerate(queries):

        def watch(at: Position, number: int = number) -> None:
            report(0.2 * (number + at.progress) / len(queries), f"{len(seen):,} found. {at.covered}")

        try:
            found = (match.row for match in matching_nodes(store, query, watch=watch))
            for node, rows in groupby(found, lambda row: (row.place, row.address)):
                if node not in seen:
                    seen.add(node)
                    yield from _changed(list(rows), asked.as_of, query is wanted, left_out)
        except PartlyRead as error:
            noted = {each.detail for each in left_out if each.why == UNREAD}
            left_out += [LeftOut(why=UNREAD, detail=note) for note in error.unread if note not in noted]


def _changed(rows: list[Row], as_of: datetime, is_asked_for: bool, left_out: list[LeftOut]) -> Iterator[Row]:
    """Nodes that were deleted before that time are no part of a query for live ones, and are not listed."""
    row = rows[0]
    if any(each.written is None or each.written > as_of for each in rows) or (is_asked_for and not row.live):
        yield row
    elif is_asked_for:
        left_out.append(LeftOut(place=row.place, address=row.address, why=UNCHANGED))
    elif not row.live:
        detail = "It may have been deleted before that time. With the term is:deleted, it is brought back."
        left_out.append(LeftOut(place=row.place, address=row.address, why=UNDATED, detail=detail))


def _plan(store: Store, request: Repair, revives: bool) -> Item | LeftOut:
    node = {"place": request.place, "address": request.address}
    try:
        plan = service.preview_item(store, request, seconds=None)
    except (Unavailable, ConnectionLost):
        raise
    except StoreError as error:
        why = next(why for kind, why in REASONS.items() if isinstance(error, kind))
        return LeftOut(**node, why=why, detail=str(error))
    if needs := [need for need in plan.needs if not (revives and need == REVIVE)]:
        return LeftOut(**node, why=TO_JUDGE + ", ".join(needs), detail=plan.summary.sentence)
    return Item.of(request, plan)
