"""The doctor's report on a memQL store, and the least privileges that idadmin needs on it."""

from idadmin.stores.memql.schema import tables
from idadmin.stores.memql.schema.tables import HEARTBEATS, NODES, QUEUE, SCHEMAS, Layout, NodeTable
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.postgres.doctor import Grant, Survey
from idadmin.stores.types import Fact

query = Queries(__file__, "doctor.sql")

KNOWN_TRIGGERS = frozenset(
    {
        *("memory_node_shared_schema", "secret_memory_node_shared_schema", "memory_liveness_shared_schema"),
        *("memory_node_liveness", "memory_node_prune_liveness"),
        *("work_run_head_insert", "work_run_head_update", "work_run_head_delete"),
        *("pipeline_library_retirement_fence", "ts_insert_blocker"),
    }
)


def survey(tx: Transaction) -> Survey:
    layout = tables.read_layout(tx)
    schema = layout.schema
    changed = [name for name in (*layout.nodes, HEARTBEATS) if name in layout.tables]
    changed += [table.name for table in layout.vectors]
    # Triggers insert into these tables, with the caller's privileges.
    fed = [name for name in (QUEUE, SCHEMAS) if name in layout.tables]
    sequences = tx.rows(query("sequences", schema=schema, tables=changed + fed))
    consulted = [row.name for row in tx.rows(query("named_by_triggers", schema=schema, tables=changed))]
    counted = [table.name for table in tables.find_id_tables(tx, layout, everywhere=True)]
    facts = [fact for nodes in layout.nodes.values() for fact in _facts(nodes)]
    facts.append(Fact("Side tables", ", ".join(name for name in layout.tables if name not in layout.nodes) or "none"))
    surprises = [warning for name in changed for warning in layout.tables[name].surprises(KNOWN_TRIGGERS)]
    return Survey(
        facts=facts,
        advice=[*tables.unread_tables(tx, layout).values(), *_advice(layout), *surprises],
        reading=[Grant("SELECT", schema, name) for name in layout.tables if name != QUEUE],
        repairing=[
            *(Grant("SELECT", schema, name) for name in sorted({*consulted, *counted} - layout.tables.keys())),
            *(Grant("INSERT, UPDATE, DELETE", schema, name) for name in changed),
            *(Grant("INSERT", schema, name) for name in fed),
            *(Grant("USAGE", *sequence) for sequence in sequences),
        ],
    )


def _facts(nodes: NodeTable) -> list[Fact]:
    table = nodes.table
    traits = {
        f"key ({', '.join(table.key)})": bool(table.key),
        "a hypertable": nodes.is_hypertable,
        "range partitions": nodes.chunked and not nodes.is_hypertable,
        "compressed chunks": bool(nodes.compressed),
        "a partition column": nodes.partitioned,
        "no provenance": "provenance" not in table.columns,
    }
    indexes = [f"({prefix.rstrip(',').replace(',', ', ')})" for prefix in sorted(nodes.index_prefixes)]
    return [
        Fact(str(table), ", ".join(trait for trait, holds in traits.items() if holds)),
        Fact(f"Indexes of {table.name} start with", ", ".join(indexes) or "none"),
        Fact(f"Triggers of {table.name}", ", ".join(sorted(table.triggers)) or "none"),
    ]


def _advice(layout: Layout) -> list[str]:
    advice = []
    for nodes in layout.nodes.values():
        if nodes.name == NODES and not nodes.has_concept_index:  # memQL gives the secret table none.
            advice.append(
                f'{nodes.table} has no index on (concept, id, "createdAt" DESC), so each page of a folder reads its '
                "whole concept. memQL's own migrations add that index."
            )
        if not nodes.is_indexed_by("id"):
            advice.append(f"{nodes.table} has no index that starts with id, so a search by prefix needs a scan.")
        if nodes.name == NODES and nodes.is_hypertable and not nodes.prunes_writes:
            advice.append(
                f"With this TimescaleDB, each write to {nodes.table} locks every chunk. So repairs are slower, and "
                "fail while any chunk is being rewritten. From version 2.29, they lock only their own chunks."
            )
        if nodes.compressed:
            advice.append(f"{nodes.table} has compressed chunks. Nodes with rows in them cannot be repaired.")
    return advice
