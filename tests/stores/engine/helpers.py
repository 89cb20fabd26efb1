"""A store whose repair URL leads through the proxy, set to the moment before an apply or an undo."""

import json
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from idadmin.stores.config import StoreConfig
from idadmin.stores.memql.store import MemqlStore
from idadmin.stores.mesh.store import MeshStore
from idadmin.stores.postgres.connection import Database
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.plans import Plan, Request, Undo
from tests.stores.engine.proxy import PATIENCE, Proxy
from tests.stores.engine.writers import cast
from tests.support.repairs import addresses

SIGNED = Signature("operator", "a test")
STORES = {"mesh": MeshStore, "memql": MemqlStore}
HISTORIES = {
    "mesh": ["provider.mesh_node_history", "old_versions.mesh_node_history", "acme.mesh_node_history"],
    "memql": ['"MemoryNodes"'],
}
OTHERS = {
    "mesh": ["provider.mesh_nodes", "old.mesh_nodes", "acme.threads"],
    "memql": ["memory_liveness", "node_vectors"],
}
JOURNAL = [f"idadmin_journal.{name}" for name in ("entries", "addresses", "moves", "images")]
CURRENT = {
    "mesh": " UNION ALL ".join(f"SELECT content ->> 'mark' FROM {table}" for table in OTHERS["mesh"]),
    "memql": """SELECT DISTINCT ON (id, concept) payload ->> 'mark'
                FROM (TABLE "MemoryNodes" UNION ALL TABLE memory_liveness) versions
                ORDER BY id, concept, "createdAt" DESC""",
}


class Staged(NamedTuple):
    request: Request
    plan: Plan


def open_at(kind, url, repair_url=None):
    """A Store of its own, as another process would have."""
    return closing(STORES[kind](StoreConfig(kind, url, url if repair_url is None else repair_url), Database(url)))


@contextmanager
def rig_on(kind, db):
    with closing(Proxy(db.url)) as proxy, open_at(kind, db.url, proxy.url) as store:
        store.engine.enable()
        yield Rig(kind, db, proxy, store)


class Rig:
    def __init__(self, kind, db, proxy, store):
        self.kind, self.db, self.proxy, self.store, self.engine = kind, db, proxy, store, store.engine
        self.journal = store.journal
        self.tables = OTHERS[kind] + HISTORIES[kind]
        self.planted = []

    def empty(self):
        self.proxy.reset()
        self.db.sql("; ".join(f"DELETE FROM {table}" for table in self.tables + JOURNAL))

    def plant(self, scenario):
        self.empty()
        scenario.plant(self.db)
        self.planted = self.rows()

    def stage(self, scenario, phase="apply"):
        self.plant(scenario)
        staged = self.preview(scenario.repair)
        if phase == "apply":
            return staged
        entry = self.apply(staged).entry
        if phase == "keep later":
            assert cast(self.db, scenario)[0].write(self.db.connection).changed
        return self.preview(Undo(entry.id, keep_later=phase == "keep later"))

    def preview(self, request):
        """With the search for references, as an operator has it."""
        plan = self.engine.preview(request)
        if plan.references.searched:
            found = (
                reference for piece in self.store.find_references(plan.references.searched) for reference in piece.found
            )
            request = replace(request, references=tuple(found))
        return Staged(request, plan)

    def apply(self, staged):
        return self.engine.apply(staged.request, staged.plan.id, SIGNED)

    def rows(self, tables=None):
        """The text of every row in the tables that the scenarios use."""
        selects = (f"SELECT '{table} ' || t::text FROM {table} t" for table in tables or self.tables)
        return sorted(row for (row,) in self.db.sql(" UNION ALL ".join(selects)))

    def state(self):
        return self.rows(self.tables + JOURNAL)

    def entries(self):
        return [id for (id,) in self.db.sql("SELECT id FROM idadmin_journal.entries ORDER BY seq")]

    def marks(self, tables=None):
        """The marks in these tables, or else those that the store and the journal's lasting images hold."""
        sources = tables or [*self.tables, "(SELECT image FROM idadmin_journal.images WHERE only_copy)"]
        selects = (f"SELECT (regexp_matches(t::text, 'mark-\\d+', 'g'))[1] FROM {source} t" for source in sources)
        return {mark for (mark,) in self.db.sql(" UNION ".join(selects))}

    def recorded_marks(self):
        return self.marks(HISTORIES[self.kind])

    def current_marks(self):
        return {mark for (mark,) in self.db.sql(CURRENT[self.kind])}

    def errors_at(self, plan):
        faults = self.store.examine(plan.place, addresses(plan), primary=True)
        return [fault.rule.name for fault in faults if fault.rule.severity == "error"]

    def falsely_deleted(self, changes):
        """The paths that were announced as deleted, and have a row."""
        deleted = [path for op, path in changes if op == "DELETE"]
        selects = (f"SELECT path FROM {table} WHERE path = ANY (%(paths)s)" for table in OTHERS["mesh"])
        return deleted and self.db.sql(" UNION ".join(selects), {"paths": deleted})

    def wait_until_blocked(self, work):
        """Return when this future is done, or some session of the database waits for a lock."""
        waiting = """SELECT FROM pg_stat_activity WHERE datname = current_database()
                     AND wait_event_type = 'Lock' AND pg_blocking_pids(pid) <> '{}'"""
        deadline = time.monotonic() + PATIENCE
        while not work.done() and not self.db.sql(waiting):
            assert time.monotonic() < deadline
            time.sleep(0.001)


@contextmanager
def altered(db, change, back):
    db.sql(change)
    try:
        yield
    finally:
        db.sql(back)


@contextmanager
def listening(db):
    """Yields a function that returns the (op, path) of each notification since its last call."""

    def heard():
        listener.execute("NOTIFY mesh_node_changes, 'null'")
        changes = []
        for notification in listener.notifies(timeout=PATIENCE):
            if (change := json.loads(notification.payload)) is None:
                return changes
            changes.append((change["op"], change["path"]))
        raise AssertionError("the listener did not hear itself")

    with db.connect(autocommit=True) as listener:
        listener.execute("LISTEN mesh_node_changes")
        yield heard
