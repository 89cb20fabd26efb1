"""Writers that imitate the applications and their background jobs. Each write has a mark of its own."""

import re
from typing import NamedTuple

from psycopg.sql import SQL, Identifier

from idadmin.demo import writers
from tests.stores.engine.scenarios import content, model, new_mark

ENGINE_LOCK = "SELECT pg_advisory_xact_lock(1296387415, hashtext(%s))"
EDIT = (
    'UPDATE "MemoryNodes" SET payload = payload || jsonb_build_object(%s::text, 1) WHERE id = %s AND "createdAt" = %s'
)
VERSIONS = 'SELECT id, "createdAt" FROM "MemoryNodes" WHERE id = ANY (%s) AND concept = %s ORDER BY 2, 1'


class Write(NamedTuple):
    changed: bool
    mark: str | None = None  # Of the content that it made current.
    lasting: frozenset = frozenset()  # The marks that it put in history, where no later write replaces them.
    pruned: frozenset = frozenset()


def history_of(path):
    schema = path.partition("/")[0].lower()
    return Identifier("old_versions" if schema == "old" else schema, "mesh_node_history")


class Hub:
    """Saves under one key, counting on from the version that it read at its start. It hears of no repair."""

    def __init__(self, db, scenario, key, step=1):
        self.key, self.table, self.step = key, scenario.home, step
        self.live, self.history = Identifier(*scenario.repair.place.split(".")), history_of(key[0])
        top = SQL("(SELECT max(version) FROM {} WHERE namespace = %s AND id = %s)")
        read = SQL("SELECT coalesce({}, {}, 0)").format(top.format(self.live), top.format(self.history))
        [(self.version,)] = db.sql(read, key * 2)

    def write(self, connection):
        self.version += self.step
        mark = new_mark()
        saved = writers.save(
            connection, *self.key, self.version, model(mark), node_type="LanguageModel", table=self.table
        )
        find = SQL("SELECT FROM {} WHERE namespace = %s AND id = %s AND content ->> 'mark' = %s").format(self.history)
        recorded = connection.execute(find, [*self.key, mark]).rowcount > 0
        return Write(saved.rowcount > 0, mark, frozenset([mark] if recorded else []))

    def lock(self, connection):
        lock = SQL("SELECT FROM {} WHERE namespace = %s AND id = %s FOR UPDATE").format(self.live)
        connection.execute(lock, self.key)


class Deleter:
    def __init__(self, scenario):
        self.path, self.table = scenario.repair.address, scenario.home

    def write(self, connection):
        return Write(writers.delete(connection, self.path, table=self.table).rowcount > 0)


class Appender:
    """Appends under one id. Only some of memQL's writers take its lock."""

    def __init__(self, scenario, key, locks):
        self.concept, self.key, self.locks = scenario.home, key, locks

    def write(self, connection):
        if self.locks:
            self.lock(connection)
        mark = new_mark()
        writers.append(connection, self.concept, *self.key, content(mark))
        return Write(True, mark, frozenset([mark]))

    def lock(self, connection):
        connection.execute(ENGINE_LOCK, self.key)


class Editor:
    """memQL's background job, which changes every stored version in place."""

    def __init__(self, scenario):
        self.node = [[id for (id,) in scenario.keys], scenario.home]

    def write(self, connection):
        edits = {new_mark(): key for key in connection.execute(VERSIONS, self.node).fetchall()}
        made = frozenset(mark for mark, key in edits.items() if connection.execute(EDIT, [mark, *key]).rowcount)
        return Write(bool(made), lasting=made)


class Retention:
    """Prunes the node's oldest version."""

    def __init__(self, scenario):
        if scenario.kind == "mesh":
            self.parameters = [scenario.repair.address]
            self.prune = SQL(
                """DELETE FROM {0} t WHERE (namespace, id, version) = (
                       SELECT namespace, id, version FROM {0} WHERE path = %s ORDER BY last_modified LIMIT 1)
                   RETURNING t::text"""
            ).format(history_of(scenario.repair.address))
        else:
            self.parameters = Editor(scenario).node
            self.prune = f'DELETE FROM "MemoryNodes" t WHERE (id, "createdAt") = ({VERSIONS} LIMIT 1) RETURNING t::text'

    def write(self, connection):
        rows = connection.execute(self.prune, self.parameters).fetchall()
        return Write(bool(rows), pruned=frozenset(re.findall(r"mark-\d+", str(rows))))


def cast(db, scenario):
    """Every writer that can meet this repair. The first uses its target, and the second puts the duplicate back."""
    if scenario.kind == "mesh":
        hubs = [Hub(db, scenario, key) for key in scenario.keys]
        hubs += [Hub(db, scenario, key, step=0) for key in scenario.keys[:2]]
        return [*hubs, Deleter(scenario), Retention(scenario)]
    appenders = [Appender(scenario, key, locks) for locks in (True, False) for key in scenario.keys]
    return [*appenders, Editor(scenario), Retention(scenario)]
