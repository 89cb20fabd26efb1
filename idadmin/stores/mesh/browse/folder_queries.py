"""What one table holds in a folder, within bounds and under any collation."""

from typing import NamedTuple

from psycopg import sql

from idadmin.identity.mesh import Key, child_of, keys_of, path_of, prefix_of
from idadmin.stores.mesh.schema import partitions
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "folder_queries.sql")

FEW = 500
MOST_NAMESPACES = 500
MOST_SLASH_IDS = 25


class Stop(NamedTuple):
    """A position in a table's key order: one key, or a whole namespace below the folder."""

    namespace: str
    id: str = ""
    whole: bool = False

    def entry(self, folder: str) -> str | None:
        """The folder's entry that it belongs to. None if the collation merely sorts it among them."""
        path = self.namespace if self.whole else path_of((self.namespace, self.id))
        return child_of(folder, path) if path.startswith(prefix_of(folder)) else None


START = Stop("", whole=True)  # No namespace below a folder is empty.


def stop_of(folder: str, key: Key) -> Stop:
    return Stop(key[0], whole=True) if len(key[0]) > len(folder) else Stop(key[0], key[1])


def marks(table: Relation, folder: str, floor: str, limit: int) -> sql.SQL:
    """The first entries from `floor` on, in the order of their bytes."""
    prefix = prefix_of(folder)
    common = {"table": table.source, "floor": max(floor, prefix), "limit": limit, **partitions.marking(folder)}
    if table.byte_ordered:
        within = query("below_in_bytes", end=f"{folder}0") if folder else True
        return query("marks_in_bytes", within=within, beyond=partitions.query("beyond_in_bytes"), **common)
    return query("marks_of_few", prefix=prefix, ceiling=table.ceiling(prefix), few=FEW, **common)


def walk(reader: Reader, table: Relation, folder: str, after: Stop, most_ids: int) -> tuple[list[Stop], bool]:
    """The next stops in a table with too many rows for `marks`, and whether they are the last.

    A linguistic collation sorts other folders' paths among a folder's own, so no range can be skipped. But the keys of
    the folder and of those above it come first, and below it one stop for each namespace is enough.
    """
    prefix = prefix_of(folder)
    resumes_namespaces = after.whole and after != START
    lanes = [] if resumes_namespaces else [key for key in keys_of(prefix) if len(key[0]) >= len(after.namespace)]

    def within(start: str, resumed: str | None) -> dict[str, object]:
        floor = {"from": sql.SQL(">="), "start": start} if resumed is None else {"from": sql.SQL(">"), "start": resumed}
        return {"table": table.source, "ceiling": table.ceiling(start), **floor}

    resumed_ids = {} if after.whole else {after.namespace: after.id}
    ids = [
        query("ids", namespace=above, limit=most_ids, **within(start, resumed_ids.get(above))) for above, start in lanes
    ]
    below = query(
        "namespaces", limit=MOST_NAMESPACES, **within(prefix, after.namespace if resumes_namespaces else folder)
    )
    *keys, namespaces = reader.gather({table: [*ids, below]}).get(table, [[]])
    stops = [Stop(namespace, row.id) for (namespace, _), rows in zip(lanes, keys, strict=False) for row in rows]
    if len(stops) >= most_ids:
        return stops[:most_ids], False
    return [*stops, *(Stop(row.namespace, whole=True) for row in namespaces)], len(namespaces) < MOST_NAMESPACES


def probe(table: Relation, folder: str, paths: list[str], type_: str) -> sql.SQL:
    if table.byte_ordered:
        under = query("under_in_bytes")
    else:
        under = query("under_in_collation", ceiling=table.ceiling(sql.SQL("entry.path || '/'")))
    return query(
        "probe",
        table=table.source,
        folder=folder,
        skip=len(prefix_of(folder)),
        paths=paths,
        under=under,
        typed=query("typed", table=table.source, type=type_) if type_ else True,
        with_ids=not table.is_history,
        label_ceiling=table.ceiling(sql.SQL("entry.label")),
        most_ids=MOST_SLASH_IDS + 1,
    )
