from contextlib import ExitStack, closing

import pytest

from idadmin.stores.config import StoreConfig
from idadmin.stores.graph.store import GraphStore
from tests.stores.graph.bolt import bolt, graph_db  # noqa: F401


@pytest.fixture
def store_with(graph_db, tmp_path):  # noqa: F811
    """Opens the store with these recipes in a file, or with the defaults."""

    def open_store(recipes=""):
        path = tmp_path / "recipes.toml"
        path.write_text(recipes, encoding="utf-8")
        config = StoreConfig("events", graph_db.url, recipes=str(path) if recipes else "")
        return stores.enter_context(closing(GraphStore(config)))

    with ExitStack() as stores:
        yield open_store


@pytest.fixture
def store(store_with):
    return store_with()
