"""The columns beside the content: where the rows of a merge differ, and whose value stays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.content import Content
from idadmin.content.masking import Masker
from idadmin.content.values import Masked
from idadmin.identity.mesh import HISTORY_TABLE, Key, path_of
from idadmin.stores.engine.rows import BEFORE, RESULT
from idadmin.stores.mesh.judge.stored import Chain, Sighting, State
from idadmin.stores.mesh.repair.statements import keyed
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, PAYLOAD, VERSIONS_SUFFIX, Relation
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.plans import Difference

query = Queries(__file__, "columns.sql")

LONGEST_MASKED = 100_000
LONGEST_SHOWN = 80
DROPPED = query(
    "dropped",
    before=BEFORE,
    result=RESULT,
    bookkeeping=list(BOOKKEEPING),
    payload=list(PAYLOAD),
    history=HISTORY_TABLE,
    suffix=VERSIONS_SUFFIX,
)


class Cell(NamedTuple):
    digest: str | None  # None: NULL.
    is_default: bool
    text: str | None  # None: NULL, or not read.

    @property
    def has_value(self) -> bool:
        return self.digest is not None and not self.is_default


@dataclass(frozen=True)
class Column:
    """One in which the rows differ."""

    name: str
    identity: bool  # It cannot be updated.
    cells: dict[Key, Cell]

    @property
    def conflict(self) -> bool:
        return len({cell.digest for cell in self.cells.values() if cell.has_value}) > 1

    def kept(self, seen: Sighting, winner: State, survivor: Key | None) -> Key:
        """The row with the kept content, unless only others have a value: then the last written of those."""
        if self.identity and survivor:
            return survivor
        ranks = {key: (cell.has_value, key == winner.key, seen.state(key).recency) for key, cell in self.cells.items()}
        return max(ranks, key=ranks.__getitem__)

    def difference(self, keys: Sequence[Key], kept: Key) -> Difference:
        values = tuple((key, self._shown(self.cells.get(key))) for key in keys)
        return Difference(self.name, values, kept, self.conflict)

    def _shown(self, cell: Cell | None) -> str:
        if cell is None or cell.digest is None:
            return ""
        if cell.text is None:
            return "(too long to show)"
        # Under its name, which may mark it as a secret.
        masked = Masker(Content(None)).mask({self.name: cell.text})
        assert isinstance(masked, dict)
        [value] = masked.values()
        text = (value.shown if isinstance(value, Masked) else str(value)) or '""'
        text = text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 1] + "…"
        return f"{text} (default)" if cell.is_default else text


def compare(ask: Asks, sightings: Sequence[Sighting], *, texts: bool) -> dict[str, list[Column]]:
    """By path, the columns in which the live rows of one place differ. Only rows that do differ are read."""
    differing = [seen for seen in sightings if len({live.beside for live in seen.live.values()}) > 1]
    if not differing:
        return {}
    table = differing[0].place.table
    described = _describe(ask, table)
    keys = [key for seen in differing for key in seen.live]
    [rows] = ask.each(_cells(table, described, keys, texts))
    return _differing(described, rows)


def compare_with(ask: Asks, seen: Sighting, chain: Chain) -> list[Column]:
    """The same for one path whose content comes from the top of a chain."""
    described = _describe(ask, seen.place.table)
    questions = [_cells(seen.place.table, described, sorted(seen.live), True)]
    if copied := [column for column in described if column.name in chain.table.columns]:
        questions.append(_cells(chain.table, copied, [(*chain.key, chain.version)], True))
    rows = [row for answer in ask.each(*questions) for row in answer] if described else []
    return _differing(described, rows).get(seen.path, [])


def conflicts(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.conflict]


def _describe(ask: Asks, table: Relation) -> list[Any]:
    [rows] = ask.each(query("columns", table=sql.Identifier(table.schema, table.name).as_string()))
    return [row for row in rows if row.name not in (*BOOKKEEPING, "content")]


def _cells(table: Relation, columns: Sequence[Any], keys: Sequence[Sequence[object]], texts: bool) -> sql.SQL:
    cells = [
        query(
            "cell",
            name=column.name,
            column=sql.Identifier(column.name),
            default=sql.SQL(column.default or "NULL"),
            type=sql.SQL(column.type if column.default else "text"),
        )
        for column in columns
    ]
    return query(
        "cells",
        table=sql.Identifier(table.schema, table.name),
        cells=joined(cells) if cells else sql.SQL("('', '', '')"),
        where=keyed(keys),
        longest=LONGEST_MASKED if texts else -1,
    )


def _differing(described: Sequence[Any], rows: Sequence[Any]) -> dict[str, list[Column]]:
    paths: dict[str, dict[str, dict[Key, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        key = (row.namespace, row.id)
        paths[path_of(key)][row.name][key] = Cell(row.digest, row.is_default, row.text)
    return {
        path: [
            Column(column.name, column.identity, cells[column.name])
            for column in described
            if len({cell.digest for cell in cells[column.name].values()}) > 1
        ]
        for path, cells in paths.items()
    }
