"""What `doctor` reports of a mesh, from the catalog alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from idadmin.content.phrases import first_few
from idadmin.identity.mesh import MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES
from idadmin.stores.mesh.layout import Place, read_layout
from idadmin.stores.nodes import Fact
from idadmin.stores.postgres.catalog import Table, describe
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.doctor import Grant, Survey

HISTORY_TRIGGER = "mesh_node_copy_to_history"
KNOWN_TRIGGERS = frozenset(
    {
        HISTORY_TRIGGER,
        "mesh_node_notify",
        "mesh_node_mirror_access_objects",
        *(f"{name}_notify" for name in NODE_TABLES),
    }
)
NAMED = 5


def survey(tx: Transaction) -> Survey:
    layout = read_layout(tx)
    tables = describe(tx, [(table.schema, table.name) for table in layout.tables])
    primaries = [partition[NODE_TABLE] for partition in layout.partitions.values()]
    histories = Counter(map(_history_layout, primaries))
    triggers = Counter(name for table in tables.values() for name in table.triggers)
    facts = [
        Fact("Partitions", f"{len(primaries):,}, with {len(layout.places):,} node tables"),
        Fact("History", ", ".join(f"{where} in {count:,}" for where, count in histories.most_common())),
        Fact("Auth mirror", "present" if layout.find(MIRROR_SCHEMA) else "absent"),
        Fact("Triggers", ", ".join(f"{name} on {count:,}" for name, count in sorted(triggers.items())) or "none"),
    ]
    reading = [Grant("SELECT", table.schema, table.name) for table in layout.tables]
    repairing = [
        Grant("INSERT, UPDATE, DELETE", table.schema, table.name) for table in layout.tables if table.name != "access"
    ]
    return Survey(facts, list(_advice(primaries, tables)), reading, repairing)


def _history_layout(place: Place) -> str:
    if len(place.histories) != 1:
        return "both beside the nodes and in a _versions schema" if place.histories else "absent"
    return "beside the nodes" if place.histories[0].schema == place.schema else "in a _versions schema"


def _advice(primaries: Sequence[Place], tables: dict[tuple[str, str], Table]) -> Iterator[str]:
    described = list(tables.values())
    findings: dict[str, Sequence[object]] = {
        "No text_pattern_ops index on path, so large folders are slower to list": [
            place for place in primaries if not place.table.byte_ordered
        ],
        "No index on lower(path), so an audit looks for case twins in one long read": [
            place for place in primaries if not place.table.case_folded
        ],
        "The primary key does not start with (namespace, id), so every look-up may read the whole table": [
            table for table in described if table.key[:2] != ("namespace", "id")
        ],
        "There is a history table, but not the trigger that is known to feed it": [
            table
            for place in primaries
            if place.histories and (table := tables.get((place.schema, NODE_TABLE)))
            if HISTORY_TRIGGER not in table.triggers
        ],
        "A trigger or foreign key is unknown to idadmin, so previews warn that undo does not cover its effects": [
            table for table in described if table.surprises(KNOWN_TRIGGERS)
        ],
    }
    for advice, affected in findings.items():
        if affected:
            yield f"{advice}: {first_few(affected, NAMED)}."
