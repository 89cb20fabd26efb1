from contextlib import contextmanager

import pytest

from idadmin.demo import postgres
from idadmin.demo.schemas import add_partition, create_schema
from idadmin.stores.config import StoreConfig
from tests.support.database import Database
from tests.support.incidents import audit, duplicate, repair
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


def test_pages_audits_and_repairs_recover_when_a_store_restarts(running, portal, add_store, settings, viewer):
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
