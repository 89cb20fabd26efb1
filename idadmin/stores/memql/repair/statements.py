"""The steps that move, shift, add and check one node's versions, for repairs and their undo."""

import json
from collections.abc import Collection, Mapping
from datetime import datetime

from psycopg import sql

from idadmin.stores.engine import images
from idadmin.stores.engine.images import THIS_ENTRY
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.judge.stored import State
from idadmin.stores.memql.schema.tables import Place
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import counted

query = Queries(__file__, "statements.sql")

SCRATCH = "idadmin-scratch"
PROVENANCE = json.dumps({"kind": "migration", "name": "idadmin-merge"})
COLLAPSED, SHIFTED, COPY = "collapsed", "shifted", "copy"


def moves_of(table: Table, entry: str | sql.Composable) -> sql.SQL:
    """An entry's moves, to select `old_id`, `old_at`, `new_id` and `new_at` from."""
    return query("moves", saved=images.saved_moves(table, entry))


class Versions:
    """TimescaleDB cannot move a row in time, and a trigger can divert an insert. So a row changes its id by UPDATE,
    and its instant by a copy that is inserted under a scratch id."""

    def __init__(self, place: Place) -> None:
        self.place, self.nodes, self.table = place, place.nodes, place.nodes.table

    def under(self, ids: Collection[str]) -> sql.SQL:
        return query("under", reach=self.nodes.reach, ids=list(ids), concept=self.place.beside_id)

    def is_at(self, id: str, at: datetime) -> sql.SQL:
        return query("is_at", under=self.under([id]), at=at)

    def up_to(self, id: str, newest: datetime) -> sql.SQL:
        """A count alone misses a new version when retention prunes an old one at the same time."""
        return query("up_to", under=self.under([id]), newest=newest)

    def hold(self, what: str, where: sql.Composable, rows: int) -> Step:
        """Background jobs edit versions in place, without the engine's lock."""
        return step(f"Lock {what} against edits", query("hold", table=self.table.sql, where=where), rows)

    def row(self, state: State) -> sql.SQL:
        """An id's current row, be it a version or a heartbeat."""
        rows = self.nodes.heartbeat_rows if state.is_heartbeat else self.nodes.rows
        return query("row_at", rows=rows, id=state.id, at=state.written, concept=self.place.beside_id)

    def move(self, old: str, new: str, rows: int, where: sql.Composable) -> Step:
        record = images.save_moves(self.table, query("mapping", old=old, new=new))
        move = query("move", table=self.table.sql, new=new, where=where, record=record)
        return step(f"Move {counted(rows, 'version')} to {new}", move, rows)

    def shift(self, new: str, rows: int) -> list[Step]:
        """Carry out the moves to another instant under `new` that this entry has just recorded."""
        shared = {"moves": moves_of(self.table, THIS_ENTRY), "reach": self.nodes.reach, "new": new}
        source = query("shifting", table=self.table.sql, **shared)
        insert, adopt = self.insert("Copy them to their new instants", source, sql.SQL("new_at"), new, rows)
        shifting = query("is_shifting", **shared)
        remove = step("Remove them from their old instants", images.delete(self.table, shifting, SHIFTED), rows)
        return [self.hold("them", shifting, rows), insert, remove, adopt]

    def append_copy(self, kept: State, new: str, at: datetime) -> list[Step]:
        """A heartbeat may lack some of a version's columns, which then come from its id's last version."""
        version = self.row(kept._replace(written=kept.last_version))
        source = compose("{} t", version)
        given: dict[str, sql.Composable | None] = {}
        if kept.is_heartbeat and self.nodes.heartbeats:
            source = compose("{} t, {} h", version, self.row(kept))
            given = {name: sql.Identifier("h", name) for name in self.nodes.heartbeats.columns}
        given["provenance"] = compose("{}::jsonb", PROVENANCE)
        given |= {name: None for name, column in self.table.columns.items() if column.identity}
        return self.insert("Append a copy of the chosen content", source, at, new, 1, given)

    def save_copy(self, id: str, at: datetime) -> Step:
        """So that an undo can tell whether the copy has been edited."""
        return step("Save the appended copy in the journal", images.save(self.table, self.is_at(id, at), COPY), 1)

    def insert(
        self,
        title: str,
        source: sql.Composable,
        at: sql.Composable | datetime,
        new: str,
        rows: int,
        given: Mapping[str, sql.Composable | None] | None = None,
    ) -> list[Step]:
        """Add the rows `t` of `source` under `new`. `given` replaces columns, or with None leaves them to default."""
        own = {"id": SCRATCH, "createdAt": at}
        chosen = {name: {**(given or {}), **own}.get(name, sql.Identifier("t", name)) for name in self.table.written}
        values = {name: value for name, value in chosen.items() if value is not None}
        insert = query(
            "insert",
            table=self.table.sql,
            columns=joined(map(sql.Identifier, values)),
            values=joined(values.values()),
            source=source,
            at=at,
        )
        adopt = query("adopt", table=self.table.sql, reach=self.nodes.reach, new=new, scratch=SCRATCH)
        return [step(title, insert, rows), step(f"Store the inserted rows under {new}", adopt, rows)]

    def note_content(self, kept: State, payload: sql.Composable) -> Step:
        return step("Note the content to keep", query("note_content", row=self.row(kept), payload=payload), 1)

    def checks(self, sources: Collection[str], target: str, newest: datetime) -> list[Step]:
        content = query(
            "check_content",
            rows=self.nodes.rows,
            heartbeats=self.nodes.heartbeat_rows,
            id=target,
            concept=self.place.beside_id,
            newest=newest,
        )
        leftovers = query("leftovers", table=self.table.sql, under=self.under(sources))
        return [
            step("Check that no version is left behind", leftovers, 0),
            step("Check the current content", content, 1),
        ]
