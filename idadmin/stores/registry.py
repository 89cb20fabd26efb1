"""Opens a store as the kind that it is, and lists the rules and actions of all kinds."""

from functools import cache

from idadmin.stores import Store, StoreConfig, Unavailable
from idadmin.stores.graph.store import GraphStore
from idadmin.stores.memql.store import MemqlStore
from idadmin.stores.mesh.store import MeshStore
from idadmin.stores.postgres import Database, catalog
from idadmin.stores.postgres.store import PostgresStore
from idadmin.stores.postgres.urls import locate
from idadmin.stores.types import TO, Rule

POSTGRES_KINDS: tuple[type[PostgresStore], ...] = (MeshStore, MemqlStore)
KINDS: tuple[type[Store], ...] = (*POSTGRES_KINDS, GraphStore)
RULES: dict[str, Rule] = {rule.name: rule for kind in KINDS for rule in kind.rules}
ACTIONS = [action for kind in KINDS for action in kind.actions]
PARAMETERS = list(dict.fromkeys([TO, *(each for action in ACTIONS for each in action.parameters)]))

_opened: dict[StoreConfig, Store] = {}


def open_store(config: StoreConfig) -> Store:
    """The one Store of this process for that configuration. A store that fails to open is tried again next time."""
    if config not in _opened:  # Under no lock: behind one, each caller would wait out the timeouts of all before it.
        store = GraphStore(config) if GraphStore.accepts(config.url) else _open_postgres(config)
        if _opened.setdefault(config, store) is not store:
            store.close()
    return _opened[config]


def close_stores() -> None:
    while _opened:
        _opened.popitem()[1].close()
    _database.cache_clear()


def locate_store(url: str) -> tuple[str, str]:
    """The server and the database that a URL names, without its password."""
    return GraphStore.locate(url) if GraphStore.accepts(url) else locate(url)


@cache
def _database(config: StoreConfig) -> Database:
    """Shared by the attempts to open a store, so that its pool limit and its watchdog hold for them too."""
    return Database(config.url)


def _open_postgres(config: StoreConfig) -> Store:
    database = _database(config)
    marks = {kind.marker: kind for kind in POSTGRES_KINDS}
    try:
        with database.read() as tx:
            found, encoding = catalog.existing_names(tx, list(marks)), catalog.encoding(tx.last())
        if encoding != "UTF8":
            raise Unavailable(
                f"This database's encoding is {encoding}, and idadmin reads only UTF8. "
                "Dump it, and restore it into a database that has ENCODING 'UTF8'."
            )
        if not found:
            raise Unavailable(f"This database is no node store: it has no table named {' or '.join(marks)}.")
        if len(found) > 1:
            raise Unavailable(f"This database has both {' and '.join(marks)}, so its kind is unclear.")
    except BaseException:
        database.close()
        raise
    return marks[found[0]](config, database)
