"""Each folder here is what a release stored. Every later release has to open it, and undo its repairs."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.incidents import store_variables, undo

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/state.sql"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def stores(release, mesh_db, memql_db):
    stores = {"portal": mesh_db, "memql": memql_db}
    for name, db in stores.items():
        with db.connect() as connection:
            connection.execute((release / f"{name}.sql").read_text())
        db.sql("SET TimeZone = 'UTC'")
    return stores


def test_every_recorded_repair_is_undone_exactly(release, stores, add_store, transactional_db):
    originals, actions = json.loads((release / "originals.json").read_text()), set()
    for name, db in stores.items():
        before = db.checksums()
        # The stand-ins gain tables, which no recorded repair may touch.
        expected = before | originals[name]
        assert before != expected
        store = add_store(name, db)
        for entry in store.journal.entries():
            undo(store, entry)
            actions.add((name, entry.action))
        assert db.checksums() == expected
    assert len(actions) == 6


def test_the_recorded_state_opens_whole(release, stores, run, start):
    run.home.mkdir(mode=0o700)
    with closing(sqlite3.connect(run.home / "state.sqlite3")) as state:
        state.executescript((release / "state.sql").read_text())
    env = store_variables("portal", stores["portal"]) | store_variables("memql", stores["memql"])
    server = start("serve", "--port", 0, env=env)
    with server.signed_in() as client:

        def follow(url, link):
            return client.get(server.address + re.search(link, client.get(server.address + url).text)[0]).text

        assert "A note that must survive." in follow(
            "/findings/?store=portal&status=ignored", r"/findings/finding-\w+/"
        )
        assert "Repaired" in follow("/repairs/", r"/repairs/batches/batch-\w+/")
        assert "Our convention." in client.get(f"{server.address}/findings/?status=ignored").text
        assert "A request that must survive." in client.get(f"{server.address}/repairs/").text
        assert ">operator<" in client.get(f"{server.address}/users/").text
    assert run("audit", "--format", "jsonl", env=env).stdout == ""
