"""The one engine that previews, applies and journals plans. It knows nothing of any one kind of store."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Protocol

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.stores.config import StoreConfig
from idadmin.stores.engine import journal, locks, pruning
from idadmin.stores.engine.steps import check_counts
from idadmin.stores.errors import (
    ConnectionLost,
    Interrupted,
    NotFound,
    NothingToDo,
    Refused,
    StoreError,
    Unavailable,
)
from idadmin.stores.limits import check_size
from idadmin.stores.postgres import catalog
from idadmin.stores.postgres.connection import Database, Result, Transaction
from idadmin.stores.postgres.queries import compose
from idadmin.stores.retries import retrying
from idadmin.stores.types.journal import Applied, Entry, Pruning, Signature
from idadmin.stores.types.plans import FOLLOWS_WRITES, Amendment, Plan, Repair, Request, Stale, Step, Undo
from idadmin.text.phrases import counted

SECONDS = 60
LARGE_SECONDS = 3600
# Well under deadlock_timeout, so that a repair gives way before the application can become a deadlock's victim.
GIVE_WAY = "SET LOCAL lock_timeout = '200ms'"


class Planner(Protocol):
    """What a kind of store contributes. Planning only reads, and works with SELECT rights alone."""

    only_copies: sql.Composable  # The condition for an image `i` in the journal that pruning has to spare.

    def lock(self, tx: Transaction, repair: Repair) -> None:
        """Take the locks that the store's own writers respect, or queue them for the plan's first read."""

    def plan(self, tx: Transaction, repair: Repair) -> Plan: ...

    def lock_undo(self, tx: Transaction, entry: Entry) -> None: ...

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan: ...


class Engine:
    def __init__(self, config: StoreConfig, planner: Planner, reader: Database, repairer: Database | None) -> None:
        self._config = config
        self._store = config.name
        self._planner = planner
        self._reader = reader
        self._primary = repairer or reader
        self._verified = False

    def primary(self) -> Database:
        """The connection that never lags, once it has proved to reach the database that is being browsed."""
        if self._config.repair_url not in ("", self._config.url):
            self._verify(writing=False)
        return self._primary

    def preview(self, request: Request) -> Plan:
        with self.primary().read(_seconds(request)) as tx:
            return self._plan(tx, request, journaled=journal.exists(tx))

    def apply(
        self,
        request: Request,
        plan_id: str | None,
        signature: Signature,
        check: Callable[[Plan], None] = lambda plan: None,
        claims: Collection[str] = (),
    ) -> Applied:
        """Plan afresh under the locks, and apply that plan once: if it has the previewed id, and `check` lets it.

        A repair that `claims` the addresses that it will change first tries to run beside others. If it needs more, or
        anything gets in its way, it runs alone: through a trigger, the others may be what is in its way.
        """
        attempt = partial(self._attempt, request, plan_id, signature, check)
        if 0 < len(claims) <= locks.MOST_CLAIMS:
            with suppress(Interrupted):
                return attempt(claims)
        try:
            return retrying(partial(attempt, ()))
        except Interrupted as error:
            raise type(error)(f"{error} The plan was not applied, and it is safe to try again.") from None

    def applied(self, request: Request, plan_id: str) -> Entry | None:
        """The entry of this plan, if it was applied. Refuses a plan that was undone, or answered another request."""
        return next((_repeated(entry, request).entry for entry in self.entries(id=plan_id)), None)

    def amend(self, entry: Entry, plan: Callable[[Transaction, Entry], Amendment]) -> Amendment | None:
        """Run further steps as a part of an entry, so that its undo covers them. None after a later repair."""

        def attempt() -> Amendment | None:
            with self._turn(LARGE_SECONDS) as tx:
                current = next(iter(journal.entries(tx, id=entry.id)), None)
                if current is None or current.undone:
                    return Amendment()
                if _later_repair(tx, current):
                    return None
                amendment = plan(tx, current)
                if amendment.steps:
                    note = f" Afterwards, the references in {counted(amendment.rows, 'more row')} followed."
                    memo = json.dumps(amendment.memo)
                    record = journal.query("amend", id=entry.id, rows=amendment.rows, memo=memo, sentence=note)
                    _run(tx, entry.id, amendment.steps, record)
                    tx.run("COMMIT")
                return amendment

        return retrying(attempt)

    def entries(
        self,
        *,
        id: str | None = None,
        batch: str | None = None,
        undoing: str | None = None,
        addresses: Collection[str] | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[Entry]:
        with self._primary.read() as tx:
            if not journal.exists(tx):
                return []
            return journal.entries(
                tx.last(), id=id, batch=batch, undoing=undoing, addresses=addresses, before=before, limit=limit
            )

    def all_entries(self, batch: str | None = None, undoing: str | None = None) -> Iterator[Entry]:
        """Newest first, read a page at a time."""
        before = None
        while page := self.entries(batch=batch, undoing=undoing, before=before, limit=500):
            yield from page
            before = page[-1].seq

    def batch_counts(self, batches: list[str]) -> dict[str, tuple[int, int]]:
        """How many repairs of each of these batches stand, and how many are undone."""
        with self._primary.read() as tx:
            rows = tx.last().rows(journal.query("batch_counts", batches=batches)) if journal.exists(tx) else []
        return dict.fromkeys(batches, (0, 0)) | {row.batch: (row.standing, row.undone) for row in rows}

    def key_moves(self, entry: str, limit: int) -> list[tuple[str, list[str], list[str]]]:
        """The table, old key and new key of the first rows that an entry moved."""
        with self._primary.read() as tx:
            return tx.last().rows(journal.query("key_moves", entry=entry, limit=limit))

    def exists(self) -> bool:
        with self._primary.read() as tx:
            return journal.exists(tx)

    def require_ready(self) -> None:
        """Refuse now what would refuse every repair."""
        self._verified = False
        with self._turn(SECONDS):
            pass

    def enable(self) -> bool:
        """Create the journal. False if it was there."""
        with self._writer.write(SECONDS) as tx:
            tx.queue(*locks.take())
            if journal.exists(tx):
                return False
            tx.run(journal.definition() + "COMMIT")
            return True

    @staticmethod
    def journal_definition() -> str:
        return journal.definition()

    def prunable(self, before: datetime) -> Pruning:
        with self._primary.read(SECONDS) as tx:
            return pruning.count(tx, before, self._planner.only_copies) if journal.exists(tx) else Pruning(0, 0, 0)

    def prune(self, before: datetime, signature: Signature) -> Pruning:
        """Remove old images, and record who did."""
        with self._turn(LARGE_SECONDS) as tx:
            spared = self._planner.only_copies
            pruned = pruning.count(tx, before, spared)
            if pruned.images:
                sentence = f"Removed {counted(pruned.images, 'image')} from before {before:%F %R} UTC."
                id_ = digest_id("prune", self._store, journal.entries(tx, limit=1)[0].id)
                note = Plan("prune", "", "", (), "", sentence, (), pruned.images, id=id_)
                tx.run(pruning.statement(before, spared), journal.record(note, None, signature), "COMMIT")
            return pruned

    @property
    def _writer(self) -> Database:
        self._config.require_writable()
        if not self._verified:
            self._verify(writing=True)
            self._verified = True
        return self._primary

    def _verify(self, writing: bool) -> None:
        if problem := catalog.mismatch(self._reader, self._primary, writing):
            self._verified = False
            raise Refused(problem)

    @contextmanager
    def _turn(self, seconds: float, claims: Collection[str] = ()) -> Iterator[Transaction]:
        with self._writer.write(seconds) as tx:
            tx.queue(*locks.take(claims), GIVE_WAY)
            if claims:  # One of many, which `require_ready` has let begin.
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
        claims: Collection[str],
    ) -> Applied:
        with self._turn(_seconds(request), claims) as tx:
            if plan_id and (earlier := journal.entries(tx, id=plan_id)):
                return _repeated(earlier[0], request)
            plan = self._plan(tx, request, lock=True)
            if plan_id is not None and plan.id != plan_id:
                raise Stale("This is not the plan that the node has now. Nothing was applied.", plan)
            check(plan)
            if not locks.covers(claims, plan):
                raise Interrupted("The plan changes an address outside its turn.")
            undoes = request.entry if isinstance(request, Undo) else None
            entry = journal.to_entry(_run(tx, plan.id, plan.steps, journal.record(plan, undoes, signature)).rows[0])
            try:
                tx.run("COMMIT")
            except ConnectionLost:
                pass
            else:
                return Applied(entry, plan)
        return Applied(self._look_up(plan.id), plan)

    def _plan(self, tx: Transaction, request: Request, *, lock: bool = False, journaled: bool = True) -> Plan:
        if isinstance(request, Undo):
            entry = _undoable(tx, request.entry, journaled)
            if lock:
                self._planner.lock_undo(tx, entry)
            plan = self._planner.plan_undo(tx, entry, request)
            return replace(plan, id=digest_id("undo", self._store, entry.id, request.keep_later, plan.fingerprint))
        if lock:
            self._planner.lock(tx, request)
        plan = self._planner.plan(tx, request)
        check_size(plan.rows, request.large)
        last = journal.entries(tx, addresses=plan.addresses, limit=1) if journaled else []
        choices = [plan.action, plan.place, plan.address, plan.target, plan.content_from, plan.keep_numbers]
        choices.append(request.follow_writes or plan.content_stamp)
        return replace(
            plan,
            id=digest_id("plan", self._store, choices, plan.fingerprint, [e.id for e in last]),
            sentence=f"{plan.sentence} {FOLLOWS_WRITES}" if request.follow_writes else plan.sentence,
            memo=plan.memo | {"request": [request.address, request.place, request.to]},
        )

    def _look_up(self, plan_id: str) -> Entry:
        """Learn what became of a commit whose answer was lost. Our turn comes only when that transaction is over."""

        def look() -> list[Entry]:
            try:
                with self._turn(SECONDS) as tx:
                    return journal.entries(tx, id=plan_id)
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
        return found[0]


def _seconds(request: Request) -> float:
    return LARGE_SECONDS if isinstance(request, Undo) or request.large else SECONDS


def _answers(entry: Entry, request: Request) -> bool:
    if isinstance(request, Undo):
        return entry.undoes == request.entry
    address, place, to = entry.memo.get("request", (entry.address, None, None))
    return (
        entry.is_repair
        and request.address in (address, *entry.addresses)
        and request.place in (None, place, entry.place)
        and (request.to is None or list(request.to) in (to, entry.target))
    )


def _repeated(entry: Entry, request: Request) -> Applied:
    if not _answers(entry, request):
        raise Refused(
            f"{entry.id} is the {entry.action} of {entry.address} in {entry.place}, which is not what you ask for now. "
            "Nothing was applied."
        )
    if entry.undone:
        raise Refused(f"{entry.id} was applied and then undone. Preview the repair again if you still want it.")
    return Applied(entry, None)


def _undoable(tx: Transaction, entry_id: str, journaled: bool) -> Entry:
    found = journal.entries(tx, id=entry_id) if journaled else []
    if not found:
        raise NotFound(f"The journal has no entry {entry_id}.")
    entry = found[0]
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
    standing = (each for each in journal.entries(tx, addresses=entry.addresses) if each.is_repair and not each.undone)
    return next((each for each in standing if each.seq > entry.seq and each.place == entry.place), None)


def _run(tx: Transaction, entry_id: str, steps: Sequence[Step], record: sql.Composable) -> Result:
    """Run the steps and write the entry in one round trip. Any count but the planned one rolls all of it back."""
    tx.queue(compose("SET LOCAL idadmin.entry = {}", entry_id))
    *results, recorded = tx.run(*(step.sql for step in steps), record)
    check_counts(steps, results)
    return recorded
