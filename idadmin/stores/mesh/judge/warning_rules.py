"""The rules that only warn: case twins, misplaced rows and stale mirror rows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from idadmin.batching import batched
from idadmin.identity.mesh import (
    ACCESS_TABLE,
    GRANT,
    MARKER_KEY,
    MARKER_SCHEMA,
    MIRROR_SCHEMA,
    NODE_TABLE,
    Key,
    is_mirrored,
    path_of,
    schema_of,
    table_of,
)
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge.key_rules import fault_at
from idadmin.stores.mesh.judge.stored import Live, Sighting, present
from idadmin.stores.mesh.schema.partitions import MOST_TOPS, Atlas, tops
from idadmin.stores.mesh.schema.reader import TABLES_AT_ONCE, Asks, Rows
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Layout, Place, Relation
from idadmin.stores.postgres.connection import LAST_INSTANT, Query
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.faults import Fault
from idadmin.text.phrases import write_key

query = Queries(__file__, "warning_rules.sql")


def twin_questions(place: Place, paths: Collection[str]) -> list[Query]:
    table = place.table
    common = {"table": table.source, "author": table.author, "created": table.created, "paths": list(paths)}
    if table.case_folded:
        return [query("twins", near=True, **common)]
    between = query("between_cases", collated=table.collated)
    return [query("twins", near=between, **common), query("twins_in_bytes", collated=table.collated, **common)]


def case_twins(place: Place, sightings: Sequence[Sighting], answers: Sequence[Rows]) -> dict[str, Fault]:
    """The fault of each wanted path that has twins. It stands at the oldest of them."""
    own = {seen.path: list(seen.live.values()) for seen in sightings}
    groups: dict[tuple[str, str], list[Live]] = defaultdict(list)
    for row in (row for rows in answers for row in rows if not place.mirrors(row.wanted)):
        twin = Live(
            (row.namespace, row.id), "", "", 0, row.written, row.author or "", None, None, row.created, "", "", True
        )
        groups[row.wanted, row.folded].append(twin)
    faults = {}
    for (wanted, folded), others in groups.items():
        rows = sorted(
            [*others, *own.get(wanted, ())], key=lambda row: (row.created or row.written or LAST_INSTANT, row.key)
        )
        paths = list(dict.fromkeys(path_of(row.key) for row in rows))
        if len(paths) > 1:
            seen = Sighting(place, paths[0], {row.key: row for row in rows}, {})
            evidence = [f"{path} differs from the older {paths[0]} only by case." for path in paths[1:]]
            later = [row for row in rows if path_of(row.key) != paths[0]]
            faults[wanted] = fault_at(seen, rules.CASE_TWIN, evidence, later, canonical=folded, needs=("key",))
    return faults


def misplaced_rows(ask: Asks, layout: Layout, place: Place, sightings: Sequence[Sighting]) -> list[Fault]:
    rows = [seen for seen in sightings if seen.live and not place.mirrors(seen.path) and not _is_marker(seen)]
    strangers = in_wrong_schema(ask, layout, place, [seen.path for seen in rows])
    faults = []
    for seen in rows:
        evidence = []
        if seen.path in strangers:
            evidence.append(f"Its path picks the schema {schema_of(seen.path)}, but it is in {place.schema}.")
        table, picked = place.table.name, table_of(seen.path)
        # A partition without that satellite table has nowhere else to keep the row.
        if picked != table and layout.find(place.schema, picked):
            evidence.append(f"Its path picks the table {picked}, but it is in {table}.")
        if any(live.type == GRANT for live in seen.live.values()) and layout.find(place.schema, ACCESS_TABLE):
            if table != ACCESS_TABLE:
                evidence.append(f"It is a grant outside the table {ACCESS_TABLE}, so it grants nothing.")
            elif evidence:
                evidence.append("It still grants access, although the application can neither read nor delete it.")
        if evidence:
            live = seen.live.values()
            faults.append(
                fault_at(seen, rules.MISPLACED_ROW, evidence, live, keys=tuple(sorted(seen.live)), needs=("key",))
            )
    return faults


def _is_marker(seen: Sighting) -> bool:
    return (seen.place.schema, seen.place.table.name, seen.path) == (MARKER_SCHEMA, NODE_TABLE, path_of(MARKER_KEY))


def in_wrong_schema(ask: Asks, layout: Layout, place: Place, paths: Collection[str]) -> set[str]:
    """Those paths that belong in another schema than this place's.

    A partition may be registered under any schema. So a path is out of place only if the schema that it picks exists,
    or if this schema is named after a partition of its own.
    """
    foreign = {path for path in paths if schema_of(path) not in (None, place.schema)}
    homeless = {path for path in foreign if schema_of(path) not in layout.partitions}
    if homeless and place.schema != SHARED_SCHEMA:
        [marks] = ask.each(tops((layout.find(place.schema) or place).table, MOST_TOPS))
        if any(schema_of(mark) == place.schema for (mark,) in marks):
            return foreign
    return foreign - homeless


def stale_mirrors(ask: Asks, layout: Layout, atlas: Callable[[], Atlas], sightings: Sequence[Sighting]) -> list[Fault]:
    copies = [seen for seen in sightings if seen.place.mirrors(seen.path)]
    orphans = {key: live.type for seen in copies for key, live in seen.live.items()}
    _drop_sourced(ask, orphans, lambda path: [layout.find(schema_of(path))])
    _drop_sourced(ask, orphans, lambda path: atlas().places_for(path))
    if not orphans:
        return []
    # A node that was deleted meanwhile took its copy with it.
    [rows] = ask.each(present(copies[0].place.table, orphans))
    remaining = {(row.namespace, row.id) for row in rows}
    faults = []
    for seen in copies:
        if keys := sorted(remaining & set(seen.live)):
            evidence = [f"No partition has a mirrored node under {write_key(key)}." for key in keys]
            stale = [seen.live[key] for key in keys]
            faults.append(fault_at(seen, rules.STALE_MIRROR, evidence, stale, keys=tuple(keys), needs=("key",)))
    return faults


def _drop_sourced(ask: Asks, orphans: dict[Key, str], homes: Callable[[str], Sequence[Place | None]]) -> None:
    """Remove the mirror rows that have a source in one of their path's homes."""
    wanted: dict[Relation, list[Key]] = defaultdict(list)
    for key in orphans:
        for home in homes(path_of(key)):
            if home and not home.is_satellite and home.schema != MIRROR_SCHEMA:
                wanted[home.table].append(key)
    for tables in batched(wanted, TABLES_AT_ONCE):
        for rows in ask.each(*(present(table, wanted[table]) for table in tables)):
            for namespace, id_, type_ in rows:
                if is_mirrored(type_) or orphans.get((namespace, id_)) == (type_ or ""):
                    orphans.pop((namespace, id_), None)
