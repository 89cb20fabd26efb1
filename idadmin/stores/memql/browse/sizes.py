"""How many versions each concept has: counted in a small table, and otherwise estimated by PostgreSQL's statistics."""

from collections import Counter
from collections.abc import Mapping

from idadmin.stores.memql.schema.id_lookup import ConceptSizes, IdLookup
from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import Queries, Transaction

query = Queries(__file__, "sizes.sql")

SMALL_TABLE_BYTES = 16 * 2**20
WELL_COVERED = 0.9  # Of a table's bytes. The newest chunk often has no statistics yet.


def read_sizes(
    tx: Transaction, lookup: IdLookup, concepts: Mapping[NodeTable, list[str]]
) -> tuple[dict[str, str], list[str]]:
    """Return the concepts' sizes in words, and what is wrong with them. A size that is not known is left out."""
    sizes = {nodes: _cached(tx, lookup, nodes, names) for nodes, names in concepts.items() if names}
    versions = sum((Counter(size.versions) for size in sizes.values()), Counter[str]())
    estimated = {name for nodes, size in sizes.items() if not size.counted for name in concepts[nodes]}
    gaps = {nodes: size.covered for nodes, size in sizes.items() if size.covered < WELL_COVERED}
    # The statistics name only the commonest concepts.
    rare = estimated - {name for nodes in gaps for name in concepts[nodes]}
    words = dict.fromkeys(rare, "few") | {name: _words(count, name in estimated) for name, count in versions.items()}
    return words, [_gap(nodes, covered) for nodes, covered in gaps.items()]


def _cached(tx: Transaction, lookup: IdLookup, nodes: NodeTable, concepts: list[str]) -> ConceptSizes:
    return lookup.sizes.get_or_read(f"{nodes.name} {len(concepts)}", lambda: _read(tx, nodes))


def _read(tx: Transaction, nodes: NodeTable) -> ConceptSizes:
    parts = tx.rows(query("statistics", name=nodes.table.sql.as_string()))
    total = sum(part.bytes for part in parts)
    if total <= SMALL_TABLE_BYTES and not nodes.compressed:
        counts = nodes.in_all_chunks(query("counts", table=nodes.table.sql))
        return ConceptSizes(dict(tx.rows(counts)), counted=True, covered=1)
    versions: Counter[str] = Counter()
    for part in parts:
        for concept, share in zip(part.concepts or (), part.shares or (), strict=True):
            versions[concept] += round(share * part.rows)
    unknown = sum(part.bytes for part in parts if not part.analyzed)
    return ConceptSizes(versions, counted=False, covered=1 - unknown / max(total, 1))


def _words(versions: int, estimated: bool) -> str:
    return f"about {round(versions, 2 - len(str(versions))):,}" if estimated else f"{versions:,}"


def _gap(nodes: NodeTable, covered: float) -> str:
    return (
        f"PostgreSQL has statistics on {covered:.0%} of {nodes.name}, so sizes are too low or missing. "
        "An ANALYZE of the table renews them."
    )
