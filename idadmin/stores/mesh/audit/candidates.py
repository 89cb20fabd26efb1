"""The SQL that discards what is certainly healthy. Whatever it lets through, the rules judge."""

from collections.abc import Collection, Iterable

from psycopg import sql

from idadmin.identity.mesh import ACCESS_TABLE, LONGEST_FIRST, Key
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge.warning_rules import in_wrong_schema
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import tops
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation
from idadmin.stores.postgres.queries import Queries, compose, joined

query = Queries(__file__, "candidates.sql")

MOST_TOPS = 5000


def shared_paths(place: Place, table: Relation, start: Key | None, rows: int) -> sql.SQL:
    """From one piece of the place's node table or history."""
    holders = [each.source for each in (place.table, *place.histories)]
    return query(
        "shared_paths",
        piece=_piece(table, sql.SQL("t.namespace, t.id"), start, rows),
        has_namespace=_any(query("has_namespace", table=holder) for holder in holders),
        has_key=_any(query("has_key", table=holder) for holder in holders),
    )


def suspect_rows(place: Place, condition: sql.Composable, start: Key | None, rows: int) -> sql.SQL:
    columns = compose("t.namespace, t.id, t.path, t.node_type, t.version, {}", query("content_id"))
    return query("suspect_rows", piece=_piece(place.table, columns, start, rows), condition=condition)


def row_condition(ask: Asks, layout: Layout, place: Place, wanted: Collection[str]) -> sql.Composable | None:
    """What makes a live row suspect under these rules, apart from a slash in its id."""
    histories = [history.source for history in place.histories]
    tests: list[sql.Composable] = []
    if place.is_mirror and rules.STALE_MIRROR.name in wanted:
        return sql.SQL("true")
    if rules.WRONG_SPLIT.name in wanted:
        tests.append(query("misnamed"))
    if rules.MISPLACED_ROW.name in wanted:
        tests += [query("foreign", tops=_tops_at_home(ask, layout, place)), _in_wrong_table(layout, place)]
    if rules.VERSION_BEHIND_HISTORY.name in wanted:
        tests += [query("behind", history=history) for history in histories]
    # History is walked once, for mesh_nodes. A satellite finds its share from its own rows.
    if place.is_satellite and rules.SPLIT_HISTORY.name in wanted:
        tests += [query("strayed", history=history) for history in histories]
    return _any(tests) if tests else None


def twins(table: Relation, start: str, rows: int) -> sql.SQL:
    return query("folded_piece" if table.case_folded else "folded_whole", table=table.source, start=start, rows=rows)


def _tops_at_home(ask: Asks, layout: Layout, place: Place) -> list[str]:
    [marks] = ask.each(tops(place.table, MOST_TOPS))
    found = {mark.partition("/")[0] for (mark,) in marks}
    return sorted(found - in_wrong_schema(ask, layout, place, found))


def _in_wrong_table(layout: Layout, place: Place) -> sql.SQL:
    name = place.table.name
    own = [segment for segment, table in LONGEST_FIRST if table == name]
    outranking = LONGEST_FIRST[: LONGEST_FIRST.index((own[-1], name))] if own else LONGEST_FIRST
    rivals = [segment for segment, table in outranking if table != name and layout.find(place.schema, table)]
    tests = [query("has_segment", segments=rivals)]
    if own:
        tests.append(compose("NOT {}", query("has_segment", segments=own)))
    return _any(tests if name == ACCESS_TABLE else [query("is_grant"), *tests])


def _piece(table: Relation, columns: sql.Composable, start: Key | None, rows: int) -> sql.SQL:
    return query("piece", columns=columns, table=table.source, after=ranges.after(start), rows=rows)


def _any(tests: Iterable[sql.Composable]) -> sql.SQL:
    return joined(tests, " OR ")
