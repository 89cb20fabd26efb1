import psycopg
import pytest

from idadmin.demo import stores
from idadmin.demo.stores import sample_stores
from idadmin.demo.writers import delete
from tests.support.planted import GLM
from tests.support.servers import scratch_folder

NODES = "SELECT namespace, id, version, content FROM provider.mesh_nodes ORDER BY 1, 2"


def models(urls):
    with psycopg.connect(urls["portal"]) as connection:
        return connection.execute(NODES).fetchall()


@pytest.fixture
def folder(monkeypatch):
    """Loading only the incidents of memQL keeps these tests quick."""
    monkeypatch.setitem(stores.SAMPLES, "memql", stores.SAMPLES["memql"][1:])
    with scratch_folder() as folder:
        yield folder


@pytest.mark.slow
def test_changes_are_kept_between_runs_until_a_reset_renews_the_same_data(folder):
    with sample_stores(folder) as urls, psycopg.connect(urls["portal"]) as connection:
        assert list(urls) == ["portal", "memql", "production"]
        original = models(urls)
        delete(connection, GLM)
    with sample_stores(folder) as urls:
        assert len(models(urls)) == len(original) - 2
    with sample_stores(folder, reset=True) as urls:
        assert models(urls) == original


def test_an_interrupted_load_leaves_nothing_behind(empty_db, monkeypatch):
    def lose_connection(connection):
        empty_db.sql("SELECT pg_terminate_backend(%s)", [connection.info.backend_pid])

    incidents = stores.SAMPLES["memql"][1]
    monkeypatch.setitem(stores.SAMPLES, "memql", (incidents, lose_connection, incidents))
    with pytest.raises(psycopg.OperationalError), empty_db.connect(autocommit=True) as connection:
        stores.load_store(connection, "memql")
    assert empty_db.checksums() == {}
    assert empty_db.sql("SELECT to_regnamespace('standin')") == [(None,)]
