"""What a memQL repair costs the store's other users: a writer's wait, locks and a backend's memory."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch
from uuid import UUID

import psycopg

from idadmin.stores import StoreConfig
from idadmin.stores.postgres import connection
from idadmin.stores.registry import open_store
from idadmin.stores.types import Browse, Repair, Signature, Undo
from tests.tools.benchmark.addresses import CONCEPT, LEGACY_CONCEPT, SHORT_ID, digest
from tests.tools.benchmark.product import timed
from tests.tools.benchmark.repairs import APPLY

WRITERS_LOCK = "SELECT pg_advisory_xact_lock(1296387415, hashtext(%s))"
REPORT_LOCKS = """DO $$ BEGIN RAISE NOTICE '%', (
    SELECT count(DISTINCT (locktype, relation, objid)) FROM pg_locks WHERE pid = pg_backend_pid()
       AND NOT EXISTS (SELECT FROM pg_prepared_statements WHERE prepare_time = statement_timestamp())); END $$"""
# Every thousandth node has a legacy id and a referrer, and the node after it is a duplicate.
REKEYS = [f"default:{LEGACY_CONCEPT}:{UUID(digest(n))}" for n in (7, 1007, 2007)]
MERGES = [f"v1:domain0:entity8:{UUID(digest(n))}" for n in (8, 1008, 2008)]


def longest_wait(installed, url):
    """The longest wait for memQL's own lock, while a new process repairs a rekey or a merge."""
    waits = []
    with psycopg.connect(url, autocommit=True) as writer, ThreadPoolExecutor(1) as pool:
        for address in (REKEYS[0], MERGES[0]):
            repair = pool.submit(installed.run, "repair", "store", address, *APPLY)
            while not repair.done():
                waits.append(timed(lambda id=address: writer.execute(WRITERS_LOCK, [id]))[0])
                time.sleep(0.002)
            repair.result()
    return max(waits)


def locks_and_memory(url):
    """The most objects that a page, a repair or an undo has locked at once, apart from first uses."""
    counts, texts, run = [], connection._texts, connection.Transaction.run

    def note(notice):
        counts.append(int(notice.message_primary))

    def reporting(query):
        """Count just before any lock is given up."""
        ends = ("ROLLBACK", "COMMIT")
        return tuple(each for text in texts(query) for each in (*[REPORT_LOCKS] * text.startswith(ends), text))

    def listening(tx, *queries):
        tx._connection.add_notice_handler(note)
        try:
            return run(tx, *queries, REPORT_LOCKS)[:-1]
        finally:
            tx._connection.remove_notice_handler(note)

    with closing(open_store(StoreConfig("footprint", url, url))) as store:
        work(store, REKEYS[1], MERGES[1])
        with patch.object(connection, "_texts", reporting), patch.object(connection.Transaction, "run", listening):
            work(store, REKEYS[2], MERGES[2])
        used = "SELECT sum(total_bytes) AS bytes FROM pg_backend_memory_contexts"
        backends = store.reader, store.database(primary=True)
        return max(counts), max(float(each.read_piece(lambda tx: tx.rows(used))[0].bytes) for each in backends)


def work(store, *addresses):
    store.browse(Browse(CONCEPT))
    store.search([SHORT_ID])
    for address in addresses:
        store.history(store.node(address))
        searched = store.engine.preview(Repair(address)).references.searched
        found = tuple(each for piece in store.find_references(searched) for each in piece.found)
        applied = store.engine.apply(Repair(address, references=found), None, Signature("benchmark", "benchmark"))
        store.engine.apply(Undo(applied.entry.id), None, Signature("benchmark", "benchmark"))
