"""No page claims what it did not check."""

from contextlib import contextmanager

import pytest

from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import PartlyRead
from idadmin.stores.memql.schema import locks
from idadmin.stores.mesh.schema import partitions, reader
from tests.stores.memql.helpers import A1, AGENT
from tests.support.processes import eventually
from tests.support.reading import fragment, visit
from tests.support.repairs import repair_of
from tests.web.test_search import patient, streamed  # noqa: F401

NODE = "/stores/portal/node/"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(reader, "SETTINGS", (*reader.SETTINGS, "SET LOCAL lock_timeout = '20ms'"))
    monkeypatch.setattr(locks, "LOCK_TIMEOUT", "20ms")


@contextmanager
def locked(db, table):
    with db.connect() as connection:
        connection.execute(f"LOCK {table}")
        yield


def test_a_locked_table_is_named_by_a_nodes_page_a_folder_and_a_search(viewer, mesh):
    mesh.save("Acme", "report", 1, {})
    with locked(mesh, "acme.mesh_nodes"):
        for place in ("", "acme.mesh_nodes"):
            page = visit(viewer, NODE, 503, path="Acme/report", place=place)
            assert "What could not be read acme.mesh_nodes could not be read" in page.text
        folder = visit(viewer, "/stores/portal/browse/", path="Acme").text
        assert "acme.mesh_nodes could not be read" in folder
        assert "Nothing is stored" not in folder
        search = visit(viewer, "/search/", q="Acme/report")
        assert "acme.mesh_nodes could not be read" in search.text
        scanned = " ".join(step.text for step in streamed(viewer, search))
        assert scanned.endswith("Not every table could be read, so there may be more.")
        assert "acme.mesh_nodes could not be read" not in scanned  # It is on the page already.
    visit(viewer, NODE, path="Acme/report")
    visit(viewer, NODE, 404, path="Acme/nothing")


def test_the_end_of_a_scan_remembers_what_an_earlier_step_could_not_read(viewer, mesh, monkeypatch):
    monkeypatch.setattr("idadmin.stores.mesh.browse.search.STEP_SECONDS", 0)
    mesh.save("Acme", "report", 1, {})
    mesh.save("Provider", "other", 1, {})
    with locked(mesh, "acme.mesh_nodes"):
        *earlier, last = streamed(viewer, fragment(viewer, "/stores/portal/scan/?q=port"))
    assert any("acme.mesh_nodes could not be read" in step.text for step in earlier)
    assert (
        last.text == "The scan found nothing beyond the indexes. Not every table could be read, so there may be more."
    )


def test_a_node_whose_history_is_locked_is_not_called_healthy(viewer, mesh):
    mesh.save("Acme", "report", 1, {})
    with locked(mesh, "acme.mesh_node_history"):
        text = visit(viewer, NODE, path="Acme/report").text
    assert "not fully checked" in text
    assert "The history of acme.mesh_nodes could not be read" in text
    assert "no fault found" not in text


def test_a_node_in_a_locked_satellite_is_not_called_vanished(viewer, mesh):
    mesh.save("Acme/_Thread", "t", 1, {}, table="mesh_nodes")
    mesh.sql("INSERT INTO acme.threads (namespace, id) VALUES ('Acme/_Thread', 't'); DELETE FROM acme.mesh_nodes")
    with locked(mesh, "acme.threads"):
        assert "acme.threads could not be read" in visit(viewer, NODE, 503, path="Acme/_Thread/t").text


def test_a_repair_does_not_call_a_node_missing_that_may_be_in_a_locked_table(add_store, mesh_db):
    store = add_store("portal", mesh_db)
    mesh_db.sql("INSERT INTO doc.mesh_nodes (namespace, id) VALUES ('Elsewhere', 'x')")
    with locked(mesh_db, "doc.mesh_nodes"), pytest.raises(PartlyRead, match=r"doc\.mesh_nodes could not be read"):
        store.engine.preview(repair_of("Elsewhere/x"))


def test_a_locked_memql_table_is_named(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    memql_db.append(AGENT, A1, {}, table="SecretMemoryNodes")
    with locked(memql_db, '"SecretMemoryNodes"'):
        assert "SecretMemoryNodes is locked" in visit(viewer, "/stores/memql/node/", 503, path=A1).text
        assert "SecretMemoryNodes is locked" in visit(viewer, "/search/", q=A1).text


def test_a_table_that_the_login_may_not_read_is_named(viewer, settings, add_store, memql_db):
    memql_db.append(AGENT, A1, {}, table="SecretMemoryNodes")
    settings.STORES = {"memql": StoreConfig("memql", memql_db.role('SELECT ON "MemoryNodes"').url)}
    note = "may not read SecretMemoryNodes"
    assert note in visit(viewer, "/stores/memql/node/", 503, path=A1).text
    visit(viewer, "/stores/memql/node/", 404, path=A1, place=f"MemoryNodes/{AGENT}")
    assert note in visit(viewer, "/search/", q=A1).text
    assert "Not every table could be read" in visit(viewer, "/stores/memql/referrers/", path=A1).text


def test_a_reference_into_a_locked_table_is_not_called_missing_nor_its_referrers_complete(viewer, mesh):
    mesh.save("Acme", "report", 1, {"by": "Provider/gone"})
    mesh.save("Provider", "model", 1, {"about": "Acme/report"})
    assert visit(viewer, NODE, path="Acme/report").values("data-mark") == ["not found"]
    with locked(mesh, "provider.mesh_nodes"):
        page = visit(viewer, NODE, path="Acme/report")
        assert page.values("data-mark") == ["not checked"]
        assert "provider.mesh_nodes could not be read" in page.text
        first = visit(viewer, "/stores/portal/referrers/", path="Acme/report")
        scanned = " ".join(step.text for step in (first, *streamed(viewer, first)))
        assert "provider.mesh_nodes could not be read" in scanned
        assert "Not every table could be read" in scanned


@pytest.mark.parametrize("kind", ["mesh", "memql"])
def test_a_prefix_search_that_stops_says_so_and_its_scan_finds_the_rest(viewer, add_store, request, kind):
    db = request.getfixturevalue(f"{kind}_db")
    add_store("store", db, writable=False)
    prefix, write = {
        "mesh": ("Acme/item-", lambda n: db.save("Acme", f"item-{n}", 1, {})),
        "memql": (f"{AGENT}:item-", lambda n: db.append(AGENT, f"{AGENT}:item-{n}", {})),
    }[kind]
    for number in range(50):
        write(number)
    assert "stopped" not in visit(viewer, "/search/", q=prefix).text
    write(50)
    page = visit(viewer, "/search/", q=prefix)
    assert "The search stopped at the first 50." in page.text
    first = fragment(viewer, page.values("hx-get")[0])
    found = [text for part in (page, first, *streamed(viewer, first)) for text in part.values("data-copy")]
    assert len(found) == len(set(found)) == 51


def test_a_failed_refresh_of_the_partitions_is_shown_until_one_succeeds(
    viewer, add_store, mesh_db, settings, monkeypatch, caplog
):
    monkeypatch.setattr(partitions, "SMALL_STORE_PARTITIONS", 0)
    monkeypatch.setattr(partitions, "LARGE_STORE_SECONDS", 0)
    monkeypatch.setattr(partitions, "IDLE_FACTOR", 0)
    mesh_db.save("Acme", "report", 1, {})
    login = mesh_db.role("pg_read_all_data")
    settings.STORES = {"portal": StoreConfig("portal", login.url)}

    def top():
        return visit(viewer, "/stores/portal/browse/").text

    eventually(lambda: "Acme" in top())
    mesh_db.sql("REVOKE EXECUTE ON FUNCTION pg_relation_size(regclass) FROM PUBLIC")
    eventually(lambda: "The list of partitions could not be refreshed" in top())
    assert "permission denied for function pg_relation_size" in caplog.text
    assert "could not be refreshed" in visit(viewer, "/search/", q="Acme").text
    mesh_db.sql("GRANT EXECUTE ON FUNCTION pg_relation_size(regclass) TO PUBLIC")
    eventually(lambda: "could not be refreshed" not in top())
