from contextlib import closing

import pytest

from tests.stores.mesh.helpers import opened


@pytest.fixture(scope="module")
def shared_db(new_database):
    with new_database("mesh") as database:
        with closing(opened(database)) as store:
            store.engine.enable()
        yield database


@pytest.fixture
def db(shared_db):
    """An empty mesh with a journal. It is shared, so a test that changes tables or roles takes `mesh_db` instead."""
    yield shared_db
    tables = shared_db.sql(
        "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND oid >= 16384 AND relname <> 'format' "
        "AND pg_relation_size(oid) > 0"
    )
    deletes = "".join(f"DELETE FROM {table};" for (table,) in tables)
    shared_db.sql(f"SET session_replication_role = replica; {deletes} RESET session_replication_role")


@pytest.fixture
def store(db):
    with closing(opened(db)) as store:
        yield store


@pytest.fixture
def own_store(mesh_db):
    """The store of `mesh_db`, with a journal."""
    with closing(opened(mesh_db)) as store:
        store.engine.enable()
        yield store
