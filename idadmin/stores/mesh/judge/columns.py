"""Compare the columns other than the content between the rows of a merge, and choose which value to keep."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.content.texts import masked
from idadmin.identity.mesh import Key, path_of
from idadmin.stores.mesh.judge.stored import KeyHistory, KeyState, StoredNode
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, Relation, keyed
from idadmin.stores.postgres import Queries, compose, joined
from idadmin.stores.types import Difference

query = Queries(__file__, "columns.sql")

LONGEST_MASKED = 100_000
LONGEST_SHOWN = 80

Keys = Sequence[Sequence[object]]


class Cell(NamedTuple):
    digest: str | None  # None for NULL.
    is_default: bool
    text: str | None  # None for NULL, or if it was not read.

    @property
    def has_value(self) -> bool:
        return self.digest is not None and not self.is_default


@dataclass(frozen=True)
class ColumnDiff:
    """A column in which the rows differ."""

    name: str
    identity: bool  # An identity column, which cannot be updated.
    cells: dict[Key, Cell]

    @property
    def conflict(self) -> bool:
        return len({cell.digest for cell in self.cells.values() if cell.has_value}) > 1

    def kept(self, node: StoredNode, winner: KeyState, survivor: Key | None) -> Key:
        """Choose the row with the kept content or, if only others have a value, the last written of those."""
        if self.identity and survivor:
            return survivor
        ranks = {key: (cell.has_value, key == winner.key, node.state(key).recency) for key, cell in self.cells.items()}
        return max(ranks, key=ranks.__getitem__)

    def difference(self, keys: Sequence[Key], kept: Key) -> Difference:
        values = tuple((key, self._shown(self.cells.get(key))) for key in keys)
        return Difference(self.name, values, kept, self.conflict)

    def _shown(self, cell: Cell | None) -> str:
        if cell is None or cell.digest is None:
            return ""
        if cell.text is None:
            return "(too long to show)"
        # Mask it under the column's name, which may mark it as a secret.
        text = masked(cell.text, self.name) or '""'
        text = text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 1] + "…"
        return f"{text} (default)" if cell.is_default else text


def compare(db: QueryRunner, nodes: Sequence[StoredNode], *, texts: bool) -> dict[str, list[ColumnDiff]]:
    """Return, by path, the columns in which the live rows of one place differ. Reads only rows that do differ."""
    differing = [node for node in nodes if len({live.columns_digest for live in node.live.values()}) > 1]
    keys = [key for node in differing for key in node.live]
    return _compare(db, {differing[0].place.table: keys}, texts) if differing else {}


def compare_with(db: QueryRunner, node: StoredNode, history: KeyHistory) -> list[ColumnDiff]:
    """Compare the live rows of one node with the highest version in a key's history."""
    rows: dict[Relation, Keys] = {node.place.table: [*node.live], history.table: [(*history.key, history.version)]}
    return _compare(db, rows, texts=True).get(node.path, [])


def conflicts(columns: Sequence[ColumnDiff]) -> list[str]:
    return [column.name for column in columns if column.conflict]


def _cells(table: Relation, columns: Sequence[Any], keys: Keys, texts: bool) -> sql.SQL:
    cells = []
    for column in columns:
        default = sql.SQL(f"({column.default})::{column.type}" if column.default else "NULL")
        cells.append(compose("({}, t.{}::text, ({})::text)", column.name, sql.Identifier(column.name), default))
    longest = LONGEST_MASKED if texts else -1
    return query("cells", table=table.identifier, cells=joined(cells), where=keyed(keys), longest=longest)


def _compare(db: QueryRunner, rows: Mapping[Relation, Keys], texts: bool) -> dict[str, list[ColumnDiff]]:
    """Compare these rows in the columns of the first table, which is the node table."""
    [described] = db.each(query("columns", table=next(iter(rows)).identifier.as_string()))
    columns = [column for column in described if column.name not in (*BOOKKEEPING, "content")]
    held = {table: [each for each in columns if not table.is_history or each.name in table.columns] for table in rows}
    paths: dict[str, dict[str, dict[Key, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for result in db.each(*(_cells(table, held[table], rows[table], texts) for table in rows if held[table])):
        for namespace, id_, name, *cell in result:
            paths[path_of((namespace, id_))][name][namespace, id_] = Cell(*cell)
    return {
        path: [
            ColumnDiff(column.name, column.identity, cells[column.name])
            for column in columns
            if len({cell.digest for cell in cells[column.name].values()}) > 1
        ]
        for path, cells in paths.items()
    }
