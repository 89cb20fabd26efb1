"""The `doctor` report of a mesh, read from the catalog alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from idadmin.identity.mesh import MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES
from idadmin.stores.mesh.schema.release import RELEASE_QUERIES, release_warning
from idadmin.stores.mesh.schema.tables import Place, read_layout
from idadmin.stores.postgres import Queries, Table, Transaction, describe
from idadmin.stores.postgres.doctor import Grant, Survey
from idadmin.stores.types import Fact
from idadmin.text.phrases import first_few

query = Queries(__file__, "doctor.sql")

HISTORY_TRIGGER = "mesh_node_copy_to_history"
MIRROR_TRIGGER = "mesh_node_mirror_access_objects"
KNOWN_TRIGGERS = frozenset(
    {
        HISTORY_TRIGGER,
        "mesh_node_notify",
        MIRROR_TRIGGER,
        *("trg_partition_notify", "trg_partition_notify_iu", "trg_partition_notify_d"),
        # These rebuild permissions, and fire only for nodes whose repair is refused or checks the outcome.
        *("policy_or_role_changed_ins", "policy_or_role_changed_upd", "policy_or_role_changed_del"),
        *("access_changed", "zzz_group_recompute_ins", "zzz_group_recompute_del"),
        *(f"{name}_notify" for name in NODE_TABLES),
    }
)
MAX_NAMES = 5
SMALL_TABLE_ROWS = 50_000


def survey(tx: Transaction) -> Survey:
    layout = read_layout(tx)
    tables = describe(tx, [(table.schema, table.name) for table in layout.tables])
    main_places = [partition[NODE_TABLE] for partition in layout.partitions.values()]
    histories = Counter(map(_history_layout, main_places))
    triggers = Counter(name for table in tables.values() for name in table.triggers)
    _, [release] = results = tx.each(*RELEASE_QUERIES)
    marker = "absent" if not release.has_table else "unreadable" if release.version is None else str(release.version)
    facts = [
        Fact("Migration marker", marker),
        Fact("Partitions", f"{len(main_places):,}, with {len(layout.places):,} node tables"),
        Fact("History", ", ".join(f"{where} in {count:,}" for where, count in histories.most_common())),
        Fact("Auth mirror", "present" if layout.find(MIRROR_SCHEMA) else "absent"),
        Fact("Triggers", ", ".join(f"{name} on {count:,}" for name, count in sorted(triggers.items())) or "none"),
    ]
    reading = [Grant("SELECT", table.schema, table.name) for table in layout.tables]
    repairing = [
        Grant("INSERT, UPDATE, DELETE", table.schema, table.name) for table in layout.tables if table.name != "access"
    ]
    return Survey(
        facts=facts,
        advice=[*_advice(main_places, tables), *filter(None, [release_warning(results)])],
        reading=reading,
        repairing=repairing,
        problems=[f"{place} cannot be audited in full. {flaw}" for place, flaw in layout.flaws],
        creators=[row.owner for row in tx.rows(query("owners", name=NODE_TABLE))],
    )


def _history_layout(place: Place) -> str:
    if len(place.histories) != 1:
        return "both beside the nodes and in a _versions schema" if place.histories else "absent"
    return "beside the nodes" if place.histories[0].schema == place.schema else "in a _versions schema"


def _advice(main_places: Sequence[Place], tables: dict[tuple[str, str], Table]) -> Iterator[str]:
    described = list(tables.values())
    findings: dict[str, Sequence[object]] = {
        "No text_pattern_ops index on path, so large folders are slower to list": [
            place for place in main_places if not place.table.byte_ordered
        ],
        "No index on lower(path), so an audit looks for case twins in one long read": [
            # The application gives that index to no partition without history, and those are small.
            place
            for place in main_places
            if not place.table.case_folded and (place.histories or place.table.rows > SMALL_TABLE_ROWS)
        ],
        "The primary key does not start with (namespace, id), so every look-up may read the whole table": [
            table for table in described if table.key[:2] != ("namespace", "id")
        ],
        "There is a history table, but not the trigger that is known to feed it": [
            table
            for place in main_places
            if place.histories and (table := tables.get((place.schema, NODE_TABLE)))
            if HISTORY_TRIGGER not in table.triggers
        ],
        "A trigger or foreign key is unknown to idadmin, so previews warn that undo does not cover its effects": [
            table for table in described if table.surprises(KNOWN_TRIGGERS)
        ],
    }
    for advice, affected in findings.items():
        if affected:
            yield f"{advice}: {first_few(affected, MAX_NAMES)}."
