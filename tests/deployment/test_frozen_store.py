"""A store that keeps its connections open and stops answering."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from itertools import islice

import pytest
import requests

from idadmin import worker
from idadmin.findings import audits
from idadmin.jobs import queue
from idadmin.stores import pool_limit, retries, watchdog
from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import ConnectionLost, PoolTimeout, StoreError, TimedOut, Unavailable, Unreachable
from idadmin.stores.postgres import sockets
from idadmin.stores.postgres.connection import Database
from idadmin.stores.registry import close_stores, open_store
from tests.stores.engine.proxy import Proxy, is_commit
from tests.stores.graph.bolt import bolt  # noqa: F401
from tests.support.freezer import Freezer
from tests.support.incidents import duplicate, repair, store_variables
from tests.support.processes import PATIENCE, eventually


@pytest.fixture
def hasty(monkeypatch):
    for name in ("GRACE_SECONDS", "QUIET_SECONDS", "PROBE_EVERY_SECONDS", "WRITE_PATIENCE_SECONDS"):
        monkeypatch.setattr(watchdog, name, 0.3)
    monkeypatch.setattr(sockets, "PROBE_SECONDS", 0.5)


@pytest.fixture
def freezer(mesh_db):
    with closing(Freezer(mesh_db.url)) as freezer:
        yield freezer
        close_stores()


@pytest.fixture
def database(freezer, hasty):
    with closing(Database(freezer.url)) as database:
        assert ask(database)
        yield database


def ask(database, seconds=3600, query="SELECT 1"):
    with database.read(seconds) as tx:
        return tx.rows(query) == [(1,)]


def recovers(read):
    def works():
        with suppress(Unreachable):
            read()
            return True

    return eventually(works)


def test_a_frozen_store_is_given_up_then_refused_at_once_and_comes_back(freezer, database):
    freezer.freeze()
    with pytest.raises(ConnectionLost, match="did not answer"):
        ask(database)
    with pytest.raises(Unreachable, match="does not answer"):
        ask(database)
    freezer.thaw()
    assert recovers(lambda: ask(database))


def test_one_dead_connection_ends_at_its_deadline_and_takes_the_idle_ones_along(freezer, database):
    with database.read(), database.read():
        pass
    freezer.freeze_open_connections()
    with pytest.raises(ConnectionLost, match="did not answer"):
        ask(database, 0.5)
    assert ask(database, 5)


def test_a_rollback_has_a_deadline_too(freezer, database):
    freezer.freeze(at=b"ROLLBACK")
    assert ask(database)
    assert freezer.holding.is_set()


def test_a_slow_query_is_left_to_the_store(database, monkeypatch):
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 2)
    assert ask(database, 5, "SELECT 1 FROM pg_sleep(1)")
    with pytest.raises(TimedOut):
        ask(database, 0.1, "SELECT 1 FROM pg_sleep(1)")


def test_a_pooler_that_still_takes_logins_does_not_hide_the_freeze(mesh_db, hasty):
    thawed = threading.Event()
    with closing(Proxy(mesh_db.url)) as proxy, closing(Database(proxy.url)) as database:
        proxy.trap(lambda link, rest: thawed.wait(), lambda statement: statement.startswith("BEGIN"))
        proxy.trap(lambda link, rest: thawed.wait(), lambda statement: statement == "SELECT 1")  # The probe.
        try:
            with pytest.raises(ConnectionLost, match="did not answer"):
                ask(database)
        finally:
            thawed.set()


def test_a_crowd_that_opens_a_frozen_store_shares_one_pool_and_few_wait(freezer, hasty, monkeypatch):
    monkeypatch.setattr(pool_limit, "SHORT_WAIT_SECONDS", 0.1)
    config = StoreConfig("frozen", freezer.url)
    freezer.freeze()
    with ThreadPoolExecutor(30) as crowd:
        visits = as_completed([crowd.submit(open_store, config) for _ in range(30)])
        turned_away = list(islice(visits, 30 - pool_limit.POOL_SIZE - pool_limit.LONG_WAITS))
        assert {type(visit.exception()) for visit in turned_away} == {PoolTimeout}
        assert {type(visit.exception()) for visit in visits} == {Unreachable}
    with pytest.raises(Unreachable, match="does not answer"):
        open_store(config)
    freezer.thaw()
    assert recovers(lambda: open_store(config))


@pytest.mark.parametrize("committed", [True, False])
def test_a_commit_that_passes_the_deadline_is_looked_up(
    mesh_db, transactional_db, add_store, hasty, monkeypatch, committed
):
    def stay_silent(link, rest):
        link.ask(rest if committed else ["ROLLBACK"])

    def has_written():
        return any("SET LOCAL idadmin.entry" in each for sent in list(proxy.statements.values()) for each in sent)

    monkeypatch.setattr("idadmin.stores.engine.engine.SECONDS", 1.5)
    monkeypatch.setattr(retries, "ATTEMPTS", 1)
    path = duplicate(mesh_db)
    with closing(Proxy(mesh_db.url)) as proxy:
        store = add_store("portal", proxy)
        trap = proxy.trap(stay_silent, lambda statement: is_commit(statement) and has_written())
        if committed:
            assert repair(store, path).entry.action == "merge"
        else:
            with pytest.raises(ConnectionLost, match="The journal shows that nothing changed"):
                repair(store, path)
        assert trap.sprung_at
        assert len(store.journal.entries()) == committed


def test_a_commit_on_a_store_that_stays_frozen_is_not_guessed(freezer, mesh_db, transactional_db, add_store, hasty):
    path, store = duplicate(mesh_db), add_store("portal", freezer)
    freezer.freeze(at=b"Q\0\0\0\x0bCOMMIT")
    with pytest.raises(Unavailable, match="cannot be read to see whether"):
        repair(store, path)
    freezer.thaw()
    recovers(store.journal.entries)
    assert eventually(store.journal.entries)[0].action == "merge", "the commit arrived after all"


@contextmanager
def working():
    stop = threading.Event()
    thread = threading.Thread(target=worker.work, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def status(job):
    job.refresh_from_db()
    return job.status


def test_its_audit_holds_up_no_other_store_and_can_be_stopped(freezer, mesh_db, memql, add_store, monkeypatch):
    monkeypatch.setattr(watchdog, "QUIET_SECONDS", PATIENCE)  # So nothing but the stop ends the wait.
    duplicate(mesh_db)
    add_store("frozen", freezer, writable=False)
    freezer.freeze(at=b"LIMIT 50000")
    with working():
        stuck = audits.start("frozen", "tester")
        assert freezer.holding.wait(PATIENCE)
        other = audits.start("memql", "tester")
        eventually(lambda: status(other) == "done")
        assert status(stuck) == "running"
        queue.stop(stuck, "tester")
        eventually(lambda: status(stuck) != "running")
    assert stuck.status == "stopped"


@pytest.mark.parametrize("when", ["before it is opened", "between queries", "in a query"])
def test_a_frozen_graph_is_refused_at_once_and_comes_back(bolt, hasty, monkeypatch, when):  # noqa: F811
    def search():
        return open_store(config).search(["needle"])

    def is_refused_at_once():
        with pytest.raises(StoreError) as refusal:
            search()
        return "does not answer" in str(refusal.value)

    monkeypatch.setattr("idadmin.stores.graph.schema.bolt.connection.CONNECT_SECONDS", 1)
    with closing(Freezer(bolt.url)) as freezer:
        config = StoreConfig("events", freezer.url)
        if when != "before it is opened":
            recovers(search)
        freezer.freeze(at=b"needle" if when == "in a query" else b"")
        eventually(is_refused_at_once)
        freezer.thaw()
        assert recovers(search)
        close_stores()


@pytest.mark.slow
def test_a_real_server_stays_up_under_a_crowd_on_a_frozen_store(start, freezer, mesh_db, memql_db):
    node = f"/stores/frozen/node/?path={duplicate(mesh_db)}"
    stores = store_variables("frozen", freezer) | store_variables("memql", memql_db)
    server = start("serve", "--port", 0, env=stores)
    browser = server.signed_in()

    def get(path):
        return requests.get(server.address + path, cookies=browser.cookies, timeout=PATIENCE)

    assert get(node).status_code == 200
    freezer.freeze()
    with ThreadPoolExecutor(30) as crowd:
        visits = [crowd.submit(get, path) for path in [node, "/repairs/"] * 15]
        assert freezer.holding.wait(PATIENCE)
        assert [get(path).status_code for path in ("/health", "/login/", "/stores/memql/browse/")] == [200] * 3
        assert sum(not visit.done() for visit in visits) >= pool_limit.POOL_SIZE
    assert [visit.result().status_code for visit in visits] == [503, 200] * 15
    freezer.thaw()
    eventually(lambda: get(node).status_code == 200)
    assert (server.stop(), "Traceback" in server.stderr) == (0, False)
