"""Searches for the rows that name a removed id, and lets them follow. A search reads every payload, so it is a job."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic
from typing import Any, Self

from django.utils import timezone

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Stopped, Watcher
from idadmin.stores import Store, StoreError
from idadmin.stores.types import Entry, Reference

KIND = "references"
OVERLAP = timedelta(minutes=5)  # For late commits, and clocks that differ.
REST_PER_CATCH_UP = 20  # In a batch, catching up takes at most this fraction of the time.
HARMLESS_KEPT = 200
WILL_FOLLOW = (
    "References that are written after the search follow too: they are looked for just before applying and again "
    "after it, and the journal records them."
)


class Search:
    """The mentions of some ids that are known so far."""

    def __init__(self, store: Store, ids: Collection[str], since: datetime, found: Iterable[Reference] = ()) -> None:
        self._store, self.ids = store, ids
        self.since = since  # Rows that were written from then on may be missing.
        self._found: dict[str, dict[Reference, None]] = defaultdict(dict)
        self._next_catch_up = 0.0
        self._add(found)

    @classmethod
    def run(cls, store: Store, ids: Collection[str], report: Watcher) -> Self:
        search = cls(store, ids, timezone.now())
        for piece in store.find_references(ids) if ids else ():
            search._add(piece.found)
            report(piece.progress, "Searching for references")
        return search

    def of(self, ids: Iterable[str] | None = None) -> tuple[Reference, ...]:
        """The mentions of these ids, or of all."""
        return tuple(found for id in (self.ids if ids is None else ids) for found in self._found.get(id, ()))

    def catch_up(self) -> None:
        """Read the rows that are dated since the last read. Only a whole search finds one that was back-dated."""
        started, now = monotonic(), timezone.now()
        for piece in self._store.find_references(self.ids, self.since - OVERLAP) if self.ids else ():
            self._add(piece.found)
        self.since = now
        self._next_catch_up = monotonic() + max(1, REST_PER_CATCH_UP * (monotonic() - started))

    def keep_up(self) -> None:
        if monotonic() > self._next_catch_up:
            self.catch_up()

    def _add(self, found: Iterable[Reference]) -> None:
        for each in found:
            self._found[each.old][each] = None


@dataclass(frozen=True)
class Leftovers:
    """What a search after some repairs or undos has found. A job's result stores it."""

    followed: int  # Rows that were rewritten afterwards.
    dangling: list[Reference]
    harmless: list[Reference]  # The first few.
    harmless_count: int

    @classmethod
    def of(cls, job: Job | None) -> Self | None:
        if job is None or "references" not in job.result:
            return None
        dangling, harmless = (_references(job.result.get(name, ())) for name in ("references", "harmless"))
        return cls(job.result.get("followed", 0), dangling, harmless, job.result.get("harmless_count", 0))

    def as_result(self) -> dict[str, Any]:
        harmless = {"harmless": self.harmless, "harmless_count": self.harmless_count}
        return {"followed": self.followed, "references": self.dangling, **harmless}


def follow(store: Store, entries: Collection[Entry], report: Watcher, since: datetime | None = None) -> Leftovers:
    """Rewrite what still names an id that these entries removed. With `since`, read only the rows dated from then."""
    ids = {id for entry in entries for id in entry.old_ids}
    search = Search(store, ids, since) if since else Search.run(store, ids, report)
    search.catch_up()
    amendments = [store.follow_references(entry, found) for entry in entries if (found := search.of(entry.old_ids))]
    harmless = [each for amendment in amendments for each in amendment.references.harmless]
    dangling = [each for amendment in amendments for each in amendment.references.dangling]
    return Leftovers(sum(amendment.rows for amendment in amendments), dangling, harmless[:HARMLESS_KEPT], len(harmless))


@contextmanager
def following(run: Run, store: Store, entries: Callable[[], Iterable[Entry]], report: Watcher) -> Iterator[None]:
    """After a job's repairs or undos, let their references follow, and add the leftovers to its result.

    A job that is cut short has no time for a whole search, so it reads only the rows dated since it began.
    """

    def finish(since: datetime | None) -> None:
        if store.has_references:
            run.job.result |= follow(store, [each for each in entries() if each.old_ids], report, since).as_result()

    try:
        yield
        finish(None)
    except (Stopped, KeyboardInterrupt):
        with suppress(StoreError):  # It must not hide why the job ended.
            finish(run.job.created)
        raise


def follow_after(actor: Actor, store: Store, entry: Entry, here: bool = False) -> Job:
    """Queue the search that completes an applied repair or undo."""
    actor.require_operator()
    store.config.require_writable()
    params = {"entry": entry.id}
    return queue.enqueue(KIND, store.name, f"after {entry.id}", by=actor.name, params=params, resumable=True, here=here)


def latest_after(store: str, entry_id: str) -> Job | None:
    return queue.jobs_of(KIND, store, f"after {entry_id}").first()


def found_by(store: Store, job: Job | None, ids: Collection[str]) -> Search | None:
    """What a job found of these ids, which may be some of many. None unless it ran to its end."""
    if job is None or job.status != Job.Status.DONE:
        return None
    return Search(store, ids, job.created, _references(job.result["references"]))


def run_search(run: Run) -> None:
    store, params = get_store(run.job.store), run.job.params
    if "entry" in params:
        run.job.result = follow(store, store.journal.entries(id=params["entry"]), run.report).as_result()
    else:
        run.job.result = {"references": Search.run(store, list(params["sought"]), run.report).of()}


def _references(stored: Iterable[list[Any]]) -> list[Reference]:
    return [Reference(*fields) for fields in stored]
