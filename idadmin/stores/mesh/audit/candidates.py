"""The queries that discard certainly healthy rows. The judge decides about the rest."""

from collections.abc import Callable, Collection
from functools import partial

from psycopg import sql

from idadmin.identity.mesh import ACCESS_TABLE, LONGEST_FIRST, Key
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.judge.warning_rules import in_wrong_schema
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import top_segments
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, exists_in
from idadmin.stores.postgres import Queries

query = Queries(__file__, "candidates.sql")

MAX_SEGMENTS = 5000
ONE_IN = 10


def may_share(table: Relation, rows: int) -> sql.SQL:
    return query("may_share", table=table.source, rows=rows)


def shared_paths(place: Place, table: Relation, start: Key | None, end: Key | None, rows: int) -> sql.SQL:
    """Read about `rows` rows of a table of this place, or fewer if their ids have slashes."""
    tables = (place.table, *place.histories)
    end_namespace, end_id = end or (None, None)
    return query(
        "shared_paths",
        table=table.source,
        after=ranges.after(start),
        one_in=ONE_IN,
        rows=rows // ONE_IN,
        has_namespace=exists_in(tables, "o.namespace = other.namespace"),
        has_key=exists_in(tables, "o.namespace = other.namespace AND o.id = other.id"),
        end_namespace=end_namespace,
        end_id=end_id,
    )


def faulty_rows(judge: Judge, place: Place, wanted: Collection[str]) -> Callable[..., sql.SQL] | None:
    """Return the query for the other candidates in a place's node table. It still takes `after` and `rows`."""
    table = place.table
    every_row = place.is_mirror and rules.STALE_MIRROR.name in wanted
    wrong_split = rules.WRONG_SPLIT.name in wanted
    misplaced = rules.MISPLACED_ROW.name in wanted and not every_row
    behind = place.histories if rules.VERSION_BEHIND_HISTORY.name in wanted else ()
    # History is scanned once, for mesh_nodes. A satellite looks up its share from its own rows.
    split = place.histories if place.is_satellite and rules.SPLIT_HISTORY.name in wanted else ()
    if not (every_row or wrong_split or misplaced or behind or split):
        return None
    return partial(
        query,
        "faulty_rows",
        table=table.source,
        every_row=every_row,
        wrong_split=wrong_split,
        misplaced=misplaced,
        top_segments=_own_top_segments(judge, place) if misplaced else [],
        takes_grants=table.name == ACCESS_TABLE,
        behind=exists_in(behind, "o.namespace = t.namespace AND o.id = t.id AND o.version > t.version"),
        split=exists_in(split, "o.path = t.path AND o.namespace <> t.namespace"),
        **_routing_segments(judge.layout, place),
    )


def twins(table: Relation, start: str, rows: int) -> sql.SQL:
    return query("twins_by_index" if table.case_folded else "twins_by_scan", table=table.source, start=start, rows=rows)


def _own_top_segments(judge: Judge, place: Place) -> list[str]:
    [[row]] = judge.reader.each(top_segments(place.table, MAX_SEGMENTS))
    found = {subpath.partition("/")[0] for subpath in row.subpaths}
    return sorted(found - in_wrong_schema(judge.reader, judge.layout, place, found))


def _routing_segments(layout: Layout, place: Place) -> dict[str, list[str]]:
    """Return the path segments that select this table, and those that take precedence and select another."""
    name = place.table.name
    own = [segment for segment, table in LONGEST_FIRST if table == name]
    longer = LONGEST_FIRST[: LONGEST_FIRST.index((own[-1], name))] if own else LONGEST_FIRST
    others = [segment for segment, table in longer if table != name and layout.find(place.schema, table)]
    return {"own_segments": own, "other_segments": others}
