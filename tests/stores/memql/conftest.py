import pytest

from tests.stores.memql.helpers import World


@pytest.fixture
def world(memql_db):
    with World(memql_db) as opened:
        yield opened


@pytest.fixture(scope="package")
def _shared_db(new_database):
    with new_database("memql") as database:
        yield database


@pytest.fixture
def plain(_shared_db):
    """An empty store in a database that these tests share, so they must not alter its tables."""
    with World(_shared_db) as opened:
        opened.empty()
        yield opened
