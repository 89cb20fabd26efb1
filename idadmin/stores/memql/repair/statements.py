"""The steps that move, shift, insert and check one node's versions, for repairs and their undo."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial

from psycopg import sql

from idadmin.stores.engine import images, step
from idadmin.stores.engine.rows import as_they_are, update
from idadmin.stores.memql.judge.stored import CurrentRow
from idadmin.stores.memql.schema.periods import by_period
from idadmin.stores.memql.schema.tables import NODES, SECRETS, NodeTable, Place
from idadmin.stores.postgres import Queries, Query, Table, as_texts, compose, joined
from idadmin.stores.types import REPAIR_AUTHOR, Step
from idadmin.text.phrases import counted

query = Queries(__file__, "statements.sql")

SCRATCH = "idadmin-scratch"
PROVENANCE = {"kind": "migration", "name": "idadmin-merge"}
COLLAPSED, SHIFTED, COPY = "collapsed", "shifted", "copy"

Times = Collection[datetime]
Build = Callable[["VersionSteps"], sql.Composable]


def moves_of(table: Table, entry: str | sql.Composable) -> sql.SQL:
    """Return a query for the `old_id`, `old_at`, `new_id` and `new_at` of an entry's moves."""
    return query("moves", saved=images.saved_moves(table, entry))


def split_moved(table: str, recorded: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The journal records an id with a version's timestamp, or with the rest of a side table's key."""
    id, *rest = recorded
    is_version = table.rpartition(".")[2] in (NODES, SECRETS)
    return (id,), "version of " * is_version + ", ".join(rest)


def move_rows(table: Table, where: sql.Composable, old: str, new: str, slot: sql.Composable) -> sql.SQL:
    """Give rows another id, and record their old and new keys. `slot` is the rest of a key."""
    record = images.save_moves(table, query("mapping", old=old, new=new))
    return query("move", table=table.sql, new=new, where=where, slot=slot, record=record)


def locking(table: Table, where: sql.Composable) -> sql.SQL:
    """Background jobs edit rows without memQL's advisory lock, and FOR UPDATE fails beside a compressed chunk."""
    return update(table, where, as_they_are(["id"]))


def lock_rows(what: str, table: Table, where: sql.Composable, rows: int) -> Step:
    return step(f"Lock {what} against edits", locking(table, where), rows)


class VersionSteps:
    """TimescaleDB cannot move a row in time, and a trigger can divert an insert. So a row changes its id by UPDATE,
    and its timestamp by a copy that is inserted under a scratch id."""

    def __init__(self, place: Place) -> None:
        self.place, self.nodes, self.table = place, place.nodes, place.nodes.table
        self.sql_args = place.sql_args
        self._query = partial(query, **self.sql_args)

    def during(self, times: Times, build: Build) -> Query:
        """Build a statement for each period of these times. It sees only the rows of that period."""

        def narrowed(nodes: NodeTable) -> sql.Composable:
            return build(self if nodes is self.nodes else VersionSteps(self.place._replace(nodes=nodes)))

        return by_period(self.nodes, times, narrowed)

    def under(self, ids: Collection[str]) -> sql.SQL:
        return self._query("under", ids=list(ids))

    def is_at(self, id: str, at: datetime) -> sql.SQL:
        return compose('{} AND t."createdAt" = {}', self.under([id]), at)

    def up_to(self, id: str, newest: datetime) -> sql.SQL:
        """Bound by time: a row count alone misses a new version if retention prunes an old one meanwhile."""
        return compose('{} AND t."createdAt" <= {}', self.under([id]), newest)

    def row(self, current: CurrentRow) -> sql.SQL:
        """Return a subquery for an id's current row, be it a version or a heartbeat."""
        source = self.nodes.sql_args["heartbeats" if current.is_heartbeat else "rows"]
        return self._query("row_at", source=source, id=current.id, at=current.written)

    def move(self, old: str, new: str, rows: int, times: Times, where: Build) -> Step:
        slot = as_texts("t", ["createdAt"])
        move = self.during(times, lambda part: move_rows(self.table, where(part), old, new, slot))
        return step(f"Move {counted(rows, 'version')} to {new}", move, rows)

    def shift(self, new: str, rows: int, times: Times) -> list[Step]:
        """Apply the moves to another timestamp under `new` that this entry has just recorded. `times` has both ends."""
        table, moves = self.table, moves_of(self.table, images.THIS_ENTRY)

        def shifting(name: str, part: VersionSteps) -> sql.SQL:
            return query(name, **part.sql_args, moves=moves, new=new)

        source, where = partial(shifting, "shifting"), partial(shifting, "is_shifting")
        given = {"createdAt": sql.SQL("new_at")}
        insert, adopt = self.insert("Copy them to new timestamps", source, new, rows, given, times)
        lock = self.during(times, lambda part: locking(table, where(part)))
        remove = self.during(times, lambda part: images.delete(table, where(part), SHIFTED))
        return [
            step("Lock those versions against edits", lock, rows),
            insert,
            step("Delete the rows at the old timestamps", remove, rows),
            adopt,
        ]

    def append_copy(self, kept: CurrentRow, new: str, at: datetime) -> list[Step]:
        """Append a copy of the kept row. Columns that a heartbeat lacks come from its id's last version."""
        version = self.row(kept._replace(written=kept.last_version))
        source = compose("{} t", version)
        given: dict[str, sql.Composable | None] = {}
        if kept.is_heartbeat and self.nodes.heartbeats:
            source = compose("{} t, {} h", version, self.row(kept))
            given = {name: sql.Identifier("h", name) for name in self.nodes.heartbeats.columns}
        given["provenance"] = compose("{}::jsonb", json.dumps(PROVENANCE))
        given |= {name: None for name, column in self.table.columns.items() if column.identity}
        values = {**given, "createdAt": at, "createdBy": REPAIR_AUTHOR}
        return self.insert("Append a copy of the chosen content", lambda _: source, new, 1, values, [at])

    def insert(
        self, title: str, source: Build, new: str, rows: int, given: Mapping[str, object], times: Times
    ) -> list[Step]:
        """Insert the rows `t` of `source` under `new`. `given` overrides columns; None means the default."""
        chosen = {name: given.get(name, sql.Identifier("t", name)) for name in self.table.written} | {"id": SCRATCH}
        values = {name: value for name, value in chosen.items() if value is not None}
        columns, selected = joined(map(sql.Identifier, values)), joined(values.values())
        inserting = partial(self._query, "insert", columns=columns, values=selected, at=values["createdAt"])
        insert = self.during(times, lambda part: inserting(source=source(part)))
        adopt = self.during(times, lambda part: query("adopt", **part.sql_args, new=new, scratch=SCRATCH))
        return [step(title, insert, rows), step(f"Rename the inserted rows to {new}", adopt, rows)]

    def note_content(self, kept: CurrentRow, payload: sql.Composable) -> Step:
        return step("Record the kept content's digest", query("note_content", row=self.row(kept), payload=payload), 1)

    def any_version(self, ids: Collection[str]) -> Query:
        return self.nodes.in_all_chunks(self._query("any_version", under=self.under(ids)))

    def checks(self, sources: Collection[str], target: str, newest: datetime) -> list[Step]:
        return [
            step("Check that no version is left behind", self.any_version(sources), 0),
            step("Check the current content", self._query("check_content", id=target, newest=newest), 1),
        ]
