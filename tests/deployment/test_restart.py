import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from idadmin.demo import postgres
from idadmin.demo.schemas import add_partition, create_schema
from idadmin.findings import audits
from idadmin.stores import retries
from idadmin.stores.config import StoreConfig
from tests.support.database import Database
from tests.support.incidents import audit, duplicate, repair, statuses
from tests.support.processes import PATIENCE
from tests.support.servers import SETTINGS, chosen_binaries, scratch_folder


@pytest.fixture
def running(monkeypatch):
    """`with running() as db` starts one and the same server, on one port."""
    port = postgres.free_port()
    monkeypatch.setattr(postgres, "free_port", lambda: port)

    @contextmanager
    def run():
        with postgres.run_postgres(folder, bin_folder=chosen_binaries(), settings=SETTINGS) as server:
            db = Database("postgres", server.url(), server.url())
            yield db
            db.close()

    with scratch_folder() as folder:
        yield run


def test_pages_audits_and_repairs_recover_when_a_store_restarts(
    running, portal, add_store, settings, viewer, monkeypatch
):
    monkeypatch.setattr(retries, "OUTAGE_SECONDS", 0.2)

    def status(store="restarting"):
        return viewer.get(f"/stores/{store}/browse/").status_code

    with running() as db:
        create_schema(db.connection, "mesh")
        add_partition(db.connection, "provider", "beside")
        path = duplicate(db)
        store = add_store("restarting", db)
        assert status() == 200
    with running():
        assert status() == 200, "the first request after a restart meets no dead connection"

    settings.STORES["down_at_first"] = StoreConfig("down_at_first", db.url)
    assert (status(), status("down_at_first"), status("portal")) == (503, 503, 200)
    assert "Cannot connect" in audit(store).note

    with running():
        assert (status(), status("down_at_first")) == (200, 200)
        assert audit(store).result["errors"] == 1
        assert repair(store, path).entry.action == "merge"


def test_an_audit_survives_a_restart(running, transactional_db, add_store, monkeypatch):
    planned, down = threading.Event(), threading.Event()

    def once_down(check):
        def run():
            planned.set()
            down.wait(PATIENCE)
            return check.run()

        return replace(check, run=run)

    with ThreadPoolExecutor(1) as background:
        with running() as db:
            create_schema(db.connection, "mesh")
            add_partition(db.connection, "provider", "beside")
            path, store = duplicate(db), add_store("restarting", db)
            checks = store.checks
            monkeypatch.setattr(store, "checks", lambda rules: list(map(once_down, checks(rules))))
            job = background.submit(audit, store)
            planned.wait(PATIENCE)
        down.set()
        time.sleep(0.5)
        with running():
            assert audits.is_complete(job.result())
    assert statuses() == {path: "new"}
