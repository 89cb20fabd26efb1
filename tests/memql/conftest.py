import pytest

from tests.memql.world import World


@pytest.fixture
def world(memql_db):
    with World(memql_db) as opened:
        yield opened


@pytest.fixture(scope="module")
def _module_db(new_database):
    with new_database("memql") as database:
        yield database


@pytest.fixture
def plain(_module_db):
    """An empty store in a database that the module's tests share, so they must leave its tables as they are."""
    with World(_module_db) as opened:
        opened.empty()
        yield opened
