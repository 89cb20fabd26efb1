"""How long a writer waits for a repair of just under 10,000 rows, and for its undo."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from idadmin.stores.types.plans import Undo
from tests.stores.engine.scenarios import AGENT, FLAT, LEGACY, SCENARIOS, SPLIT, chain
from tests.stores.engine.writers import cast

VERSIONS = 9_980
CONTENT = "jsonb_build_object('n', n, 'text', repeat(md5(n::text), 30))"  # About 1 KB.
WHEN = "'2025-02-01Z'::timestamptz + n * interval '1 second'"


def long_stray(db):
    db.sql(
        f"""INSERT INTO provider.mesh_node_history (namespace, id, version, last_modified, content)
            SELECT %s, %s, n, {WHEN}, {CONTENT} FROM generate_series(1, {VERSIONS}) n""",
        SPLIT,
    )
    chain(db, FLAT, {1: 0, 2: 1})
    chain(db, SPLIT, {VERSIONS + 1: 100})


def long_legacy(db):
    db.sql(
        f"""INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
            SELECT %s, {WHEN}, 'system', '{{}}', {CONTENT}, %s FROM generate_series(1, {VERSIONS}) n""",
        [LEGACY, AGENT],
    )


LONG = {"mesh": ("mesh merge", long_stray), "memql": ("memql rekey", long_legacy)}


def measure(rig):
    """Yields the action, its rows and the longest wait in seconds, for the repair and then for its undo."""
    name, plant = LONG[rig.kind]
    scenario = SCENARIOS[name]
    rig.empty()
    plant(rig.db)
    rig.db.sql("ANALYZE " + ", ".join(rig.tables))
    request = scenario.repair
    for _ in range(2):
        staged, done = rig.preview(request), threading.Event()
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(_longest_wait, rig.db, cast(rig.db, scenario)[0], done)
            try:
                entry = rig.apply(staged).entry
            finally:
                done.set()
        yield entry.action, entry.rows, waiting.result()
        request = Undo(entry.id)


def _longest_wait(db, writer, done):
    """The writer takes the lock that its write would, so that the undo can still be exact."""
    longest = 0
    with db.connect(autocommit=True) as connection:
        while not done.wait(0.002):
            started = time.monotonic()
            writer.lock(connection)
            longest = max(longest, time.monotonic() - started)
    return longest
