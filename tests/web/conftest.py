import pytest


@pytest.fixture
def mesh(add_store, mesh_db):
    """`mesh_db`, which the pages know as the store `portal`."""
    add_store("portal", mesh_db)
    return mesh_db
