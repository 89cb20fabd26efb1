"""Previews, applies and journals plans in PostgreSQL. It knows no one kind of store and no one action."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from idadmin.identity.digest import digest_id
from idadmin.stores.engine import journal, locks, steps
from idadmin.stores.errors import (
    ConnectionLost,
    Interrupted,
    NotFound,
    NothingToDo,
    Refused,
    StoreError,
    Unavailable,
)
from idadmin.stores.limits import MOST_LOCKED, check_size
from idadmin.stores.postgres import Transaction
from idadmin.stores.postgres.pair import Pair
from idadmin.stores.retries import retrying
from idadmin.stores.types.engine import Engine
from idadmin.stores.types.journal import Applied, Entry, Pruning, Signature
from idadmin.stores.types.plans import (
    FOLLOWS_WRITES,
    TO,
    Action,
    Amendment,
    Context,
    Plan,
    Repair,
    Request,
    Stale,
    Summary,
    Target,
    Undo,
)
from idadmin.text.phrases import counted

SECONDS = 60
LARGE_SECONDS = 3600

Lock = Callable[[Sequence[Target]], None]


class Planner(Protocol[Context]):
    """What a kind of store contributes beside its actions. It only reads, and needs only SELECT rights for that."""

    def lock(self, tx: Transaction, targets: Sequence[Target]) -> None:
        """Queue the locks that the store's own writers respect."""

    def prepares(self, tx: Transaction) -> bool:
        """Whether its reads are prepared, and so are slow the first time on a connection."""

    def read(self, tx: Transaction, repair: Repair, lock: Lock | None) -> Context:
        """Find the node, `lock` it unless this is a preview, and then read what its actions need."""

    def explain(self, context: Context) -> Refused:
        """Return why no action applies."""


class PostgresEngine(Engine):
    def __init__(
        self,
        pair: Pair,
        journal: journal.PostgresJournal,
        planner: Planner[Any],
        actions: Sequence[Action[Any]],
        plan_undo: Callable[[Transaction, Entry, Undo], Plan],
    ) -> None:
        self._pair, self._store, self._journal = pair, pair.config.name, journal
        self._planner, self._actions, self._plan_undo = planner, actions, plan_undo

    def preview(self, request: Request, seconds: float | None = None) -> Plan:
        with self._pair.primary().read(seconds or _seconds(request)) as tx:
            return self._plan(tx, request, lock=False, journaled=journal.exists(tx))

    def apply(
        self,
        request: Request,
        plan_id: str | None,
        signature: Signature,
        check: Callable[[Plan], None] = lambda plan: None,
        addresses: Collection[str] = (),
    ) -> Applied:
        attempt = partial(self._attempt, request, plan_id, signature, check)
        if 0 < len(addresses) <= MOST_LOCKED:
            with suppress(Interrupted):  # Through a trigger, the other repairs may be what is in its way.
                return attempt(addresses)
        try:
            return retrying(partial(attempt, ()))
        except Interrupted as error:
            raise type(error)(f"{error} The plan was not applied, and it is safe to try again.") from None

    def amend(self, entry: Entry, plan: Callable[[Transaction, Entry], Amendment]) -> Amendment | None:
        """Run further steps as a part of an entry, so that its undo covers them. Return None after a later repair."""

        def attempt() -> Amendment | None:
            with self._locked(LARGE_SECONDS) as tx:
                current = _entry(tx, entry.id)
                if current is None or current.undone:
                    return Amendment()
                if _later_repair(tx, current):
                    return None
                amendment = plan(tx, current)
                if amendment.steps:
                    note = f" Afterwards, the references in {counted(amendment.rows, 'more row')} followed."
                    memo = json.dumps(amendment.undo_data)
                    record = journal.query("amend", id=entry.id, rows=amendment.rows, memo=memo, sentence=note)
                    steps.run(tx, entry.id, amendment.steps, record)
                    tx.run("COMMIT")
                return amendment

        return retrying(attempt)

    def require_ready(self) -> None:
        self._pair.writer(verify=True)
        with self._locked(SECONDS):
            pass

    def enable(self) -> bool:
        with self._pair.writer().write(SECONDS) as tx:
            tx.queue(*locks.take())
            if journal.exists(tx):
                return False
            tx.run(journal.DEFINITION + "COMMIT")
            return True

    def prune(self, before: datetime, signature: Signature) -> Pruning:
        with self._locked(LARGE_SECONDS) as tx:
            spared = self._journal.only_copies
            pruned = journal.prunable(tx, before, spared)
            if pruned.images:
                summary = Summary(f"Removed {counted(pruned.images, 'image')} from before {before:%F %R} UTC.")
                id_ = digest_id("prune", self._store, journal.entries(tx, limit=1)[0].id)
                note = Plan("prune", (Target("", ""),), (), pruned.images, "", summary, id=id_)
                pruning = journal.query("prune", before=before, spared=spared)
                tx.run(pruning, journal.record(note, None, signature), "COMMIT")
            return pruned

    @contextmanager
    def _locked(self, seconds: float, addresses: Collection[str] = ()) -> Iterator[Transaction]:
        with self._pair.writer().write(seconds) as tx:
            tx.queue(*locks.take(addresses))
            if addresses:  # One of a batch, which has called `require_ready`.
                journal.check_format(tx)
            elif not journal.exists(tx):
                raise Refused(f"The store has no journal yet. Run `idadmin enable-repairs {self._store}` first.")
            yield tx

    def _attempt(
        self,
        request: Request,
        plan_id: str | None,
        signature: Signature,
        check: Callable[[Plan], None],
        addresses: Collection[str],
    ) -> Applied:
        with self._locked(_seconds(request), addresses) as tx:
            if plan_id and (earlier := _entry(tx, plan_id)):
                earlier.check_repeat(request)
                return Applied(earlier, None)
            # The items of a batch follow closely on one another, so each sort needs it once.
            if self._planner.prepares(tx) and (not addresses or tx.is_first((type(request), bool(request.references)))):
                self._rehearse(tx, request)
            plan = self._plan(tx, request, lock=True)
            if plan_id is not None and plan.id != plan_id:
                raise Stale("This is not the plan that the node has now. Nothing was applied.", plan)
            check(plan)
            if not locks.cover(addresses, plan):
                raise Interrupted("The plan changes an address that it has not locked.")
            undoes = request.entry if isinstance(request, Undo) else None
            entry = journal.to_entry(
                steps.run(tx, plan.id, plan.steps, journal.record(plan, undoes, signature)).rows[0]
            )
            with suppress(ConnectionLost):
                tx.run("COMMIT")
                return Applied(entry, plan)
        return Applied(self._look_up(plan.id), plan)

    def _rehearse(self, tx: Transaction, request: Request) -> None:
        """Run a plan's reads before it locks the node, so that no writer waits while they are prepared."""
        with suppress(Refused):
            plan = self._plan(tx, request, lock=False)
            steps.prepare(tx, plan.steps)

    def _plan(self, tx: Transaction, request: Request, *, lock: bool, journaled: bool = True) -> Plan:
        if isinstance(request, Undo):
            entry = _undoable(tx, request.entry, journaled)
            if lock:
                self._planner.lock(tx, entry.targets)
            plan = self._plan_undo(tx, entry, request)
            id_ = digest_id("undo", self._store, entry.id, request.keep_later, plan.fingerprint)
            return replace(plan, id=id_, last_entry=entry.id)
        plan = self._plan_locked(tx, request) if lock else self._plan_action(tx, request, None)
        check_size(plan.rows, request.large)
        addresses = [target.address for target in plan.targets]
        last = [entry.id for entry in journal.entries(tx, addresses=addresses, limit=1)] if journaled else []
        # An age is another time at every moment. What a time selects is in the fingerprint.
        fixed = (choice for choice in plan.choices if choice.parameter.type != "time")
        chosen = {choice.parameter.name: choice.value for choice in fixed if choice.value}
        content = request.follow_writes or plan.content_stamp
        sentence = plan.summary.sentence + f" {FOLLOWS_WRITES}" * request.follow_writes
        return replace(
            plan,
            id=digest_id("plan", self._store, plan.action, plan.targets[0], chosen, content, plan.fingerprint, last),
            last_entry=next(iter(last), ""),
            summary=replace(plan.summary, sentence=sentence),
            undo_data=plan.undo_data | {"request": [request.address, request.place, request.key(TO)]},
        )

    def _plan_locked(self, tx: Transaction, repair: Repair) -> Plan:
        """A plan may have targets beyond its node. Those are locked too, and the plan is made again."""
        locked: set[Target] = set()

        def lock(targets: Sequence[Target]) -> None:
            if not locked.issuperset(targets):
                self._planner.lock(tx, targets)
                locked.update(targets)

        for _ in range(2):
            plan = self._plan_action(tx, repair, lock)
            if locked.issuperset(plan.targets):
                return plan
            lock(plan.targets)
        raise Interrupted("The node's keys changed while the repair waited for its locks. Nothing was changed.")

    def _plan_action(self, tx: Transaction, repair: Repair, lock: Lock | None) -> Plan:
        context = self._planner.read(tx, repair, lock)
        for action in self._actions:
            if (action.name == repair.action if repair.action else action.is_default) and action.applies(context):
                return action.plan(context)
        if repair.action:
            raise Refused(f"{repair.address} is no node that the action {repair.action} applies to.")
        raise self._planner.explain(context)

    def _look_up(self, plan_id: str) -> Entry:
        """Look up a commit whose answer was lost. The lock is granted only when that transaction is over."""

        def look() -> Entry | None:
            try:
                with self._locked(SECONDS) as tx:
                    return _entry(tx, plan_id)
            except Unavailable as error:
                raise Interrupted(str(error)) from None

        try:
            found = retrying(look)
        except StoreError as error:
            raise Unavailable(
                f"The connection was lost at the commit, and the journal cannot be read to see whether {plan_id} took "
                f"effect. Apply it again, which is safe, or look it up in the journal. {error}"
            ) from None
        if not found:
            raise ConnectionLost("The connection was lost at the commit. The journal shows that nothing changed.")
        return found


def _seconds(request: Request) -> float:
    return LARGE_SECONDS if isinstance(request, Undo) or request.large else SECONDS


def _entry(tx: Transaction, id: str) -> Entry | None:
    return next(iter(journal.entries(tx, id=id)), None)


def _undoable(tx: Transaction, entry_id: str, journaled: bool) -> Entry:
    entry = _entry(tx, entry_id) if journaled else None
    if entry is None:
        raise NotFound(f"The journal has no entry {entry_id}.")
    if not entry.is_repair:
        raise Refused(f"{entry.id} is no repair, so it cannot be undone. To reverse an undo, repair the node again.")
    if entry.undone:
        raise NothingToDo(f"{entry.id} is undone already, by {entry.undone_by}.")
    if entry.pruned:
        raise Refused(f"The images of {entry.id} were pruned from the journal, so it cannot be undone.")
    if later := _later_repair(tx, entry):
        raise Refused(f"The later repair {later.id} changed {later.address} again. Undo that one first.")
    return entry


def _later_repair(tx: Transaction, entry: Entry) -> Entry | None:
    later = (each for each in journal.entries(tx, addresses=entry.addresses) if each.seq > entry.seq)
    return next((e for e in later if e.is_repair and not e.undone and set(e.targets) & set(entry.targets)), None)
