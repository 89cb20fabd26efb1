"""Find nodes: by path through the indexes, and by id or name in a scan of bounded steps."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.content.texts import masked
from idadmin.identity.mesh import Key, child_of, keys_of, path_of, schema_of, table_of
from idadmin.stores import PAGE_SIZE, pack, unpack
from idadmin.stores.mesh.judge.judge import Judge, JudgedNode
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Relation, any_of
from idadmin.stores.postgres import Queries, compose
from idadmin.stores.types import Fact, Hits, Row, Scan
from idadmin.text.phrases import first_few, write_key

query = Queries(__file__, "search.sql")

PREFIX_ROWS = 200
MAX_PARTITIONS = 5
MAX_KEYS = 8
NAMESPACES = 5_000
ROWS = 20_000
STEP_SECONDS = 0.3


class ScanCursor(NamedTuple):
    """How far a scan has come. Exact ids and tails are tried in every table first, as an index alone finds those."""

    by_text: bool
    table: str
    begun: bool = False  # That table has been scanned up to the following key.
    namespace: str = ""
    id: str = ""


def search(reader: Reader, partitions: PartitionCache, readings: Sequence[str]) -> Hits:
    partition_map = partitions.covering(reader, [schema_of(text) for text in readings], fresh=True)
    queries: dict[Relation, list[sql.SQL]] = defaultdict(list)
    more = False
    for text in filter(None, readings):
        begun = (subpath for subpath in partition_map.sorted_subpaths if subpath.lower().startswith(text.lower()))
        segments = list(dict.fromkeys(child_of("", subpath) for subpath in begun))
        more |= len(segments) > MAX_PARTITIONS
        for table in partition_map.tables_for([text, *segments[:MAX_PARTITIONS]]):
            queries[table].append(by_prefix(table, text))
    hits = [(table, row.path) for table, results in reader.gather(queries).items() for rows in results for row in rows]
    paths = {path for _, path in hits}
    ranked = sorted(paths, key=lambda path: _rank(path, readings))[:PAGE_SIZE]
    judged = Judge(reader, partition_map.layout, partitions).for_listing(hit for hit in hits if hit[1] in ranked)
    rows = _rows(sorted(judged, key=lambda each: ranked.index(each.node.path)))
    unread = dict.fromkeys([*reader.notes.values(), *partition_map.notes])
    return Hits(tuple(rows[:PAGE_SIZE]), more or max(len(paths), len(rows)) > PAGE_SIZE, tuple(unread))


def scan(reader: Reader, partitions: PartitionCache, readings: Sequence[str], after: str) -> Scan:
    texts = [text for text in readings if text]
    if not texts:
        return Scan()
    partition_map = partitions.get(fresh=not after)
    cursor = ScanCursor(*unpack(after, bool, str, bool, str, str)) if after else ScanCursor(False, "")
    tables = sorted((table for table in partition_map.layout.tables if table.rows), key=str)
    work = [(by_text, table) for by_text in (False, True) for table in tables if (by_text, str(table)) >= cursor[:2]]
    hits: list[tuple[Relation, str]] = []
    deadline = time.monotonic() + STEP_SECONDS
    while work:
        by_text, table = work[0]
        start = cursor[3:] if cursor[:3] == (by_text, str(table), True) else None
        keys, reached = (_by_text if by_text else _by_id)(reader, table, texts, start, PAGE_SIZE - len(hits))
        hits += [(table, path_of(key)) for key in keys]
        if reached:
            cursor = ScanCursor(by_text, str(table), True, *reached)
        elif work := work[1:]:
            cursor = ScanCursor(work[0][0], str(work[0][1]))
        if len(hits) >= PAGE_SIZE or time.monotonic() > deadline:
            break
    live_hits = {(partition_map.layout.owner(table), path) for table, path in hits if not table.is_history}
    judged = sorted(Judge(reader, partition_map.layout, partitions).for_listing(hits), key=lambda each: each.node.path)
    # A live node is reported for its live row, so that it does not come again with its history.
    rows = _rows(each for each in judged if not each.node.live or (each.node.place, each.node.path) in live_hits)
    looked = _progress(cursor, tables) if work else f"Looked at every id and name in {len(tables):,} tables."
    unlisted = () if after else (*partition_map.failure, *(flaw for _, flaw in partition_map.layout.flaws))
    return Scan(tuple(rows), pack(*cursor) if work else "", looked, (*unlisted, *reader.notes.values()))


def parse(text: str) -> list[Fact]:
    keys = keys_of(text)[::-1]
    if len(keys) < 2:
        return []
    return [
        Fact("Schema", schema_of(text) or "as registered in the application"),
        Fact("Table", table_of(text)),
        Fact("Possible keys", first_few([write_key(key) for key in keys], MAX_KEYS)),
    ]


def by_prefix(table: Relation, text: str) -> sql.SQL:
    lower = compose("lower({})", text)
    return query(
        "by_prefix",
        table=table.source,
        byte_ordered=table.byte_ordered,
        text=text,
        ceiling=table.ceiling(text),
        folded=sql.SQL("lower(t.path)" if table.case_folded else "t.path"),
        folded_start=lower if table.case_folded else compose("least({}, upper({}), {})", lower, text, table.collated),
        folded_ceiling=table.ceiling(lower),
        max_rows=PREFIX_ROWS,
        limit=PAGE_SIZE + 1,
    )


def _rank(path: str, readings: Sequence[str]) -> tuple[int, int, str]:
    """Sort exact matches first, then those in another case, then prefixes; within each, by the order of readings."""
    folded = path.lower()
    tests = [
        *(path == text for text in readings),
        *(folded == text.lower() for text in readings),
        *(path.startswith(text) for text in readings),
        True,
    ]
    return tests.index(True), path.count("/"), path


def _by_id(
    reader: Reader, table: Relation, texts: list[str], start: Key | None, limit: int
) -> tuple[list[Key], Key | None]:
    """Return the next keys whose path ends in a text, and where to continue."""
    statement = query("by_id", table=table.source, after=start and start[0], **_tails(texts), max_rows=NAMESPACES)
    rows = reader.rows({table: statement}).get(table, [])
    # A row without an id marks the step's end.
    if len(rows) > limit:
        rows = [row for row in rows if row.position <= rows[limit - 1].position]
    elif not rows or rows[-1].id is not None:
        return [(row.namespace, row.id) for row in rows], None
    return [(row.namespace, row.id) for row in rows if row.id is not None], (rows[-1].namespace, "")


def _by_text(
    reader: Reader, table: Relation, texts: list[str], start: Key | None, limit: int
) -> tuple[list[Key], Key | None]:
    """Return the next keys that match one of these texts, and where to continue."""
    matches = any_of(query("matches", text=text, column=sql.SQL("t.path" if "/" in text else "t.id")) for text in texts)
    common = {"table": table.source, "after": ranges.after(start), "matches": matches, "max_rows": ROWS}
    # If masked names use up the limit, read the whole step: neither a hit nor the cursor may point to such a name.
    for most in (limit, None):
        statements = [query("by_text", **common, **_tails(texts), limit=most), ranges.edge(table, start, ROWS)]
        rows, edge = reader.gather({table: statements}).get(table, [[], []])
        keys = list(islice(((row.namespace, row.id) for row in rows if _visibly_matches(row, texts)), limit))
        if len(keys) == limit:
            return keys, keys[-1]
        if len(rows) < limit:
            break
    return keys, (edge[0].namespace, edge[0].id) if edge else None


def _tails(texts: list[str]) -> dict[str, list[str]]:
    """Split each text into the end of a namespace and an id, as a path that ends in it may be split."""
    keys = dict.fromkeys(key for text in texts for key in [("", text), *keys_of(text)[-MAX_KEYS:]])
    return {"heads": [head and f"/{head}" for head, _ in keys], "ids": [id_ for _, id_ in keys]}


def _visibly_matches(row: Any, texts: list[str]) -> bool:
    """Confirm a match of the SQL, which has seen the names unmasked."""
    names = [masked(name) for name in row.names]
    return names == row.names or any(
        row.path.lower().startswith(text)
        or any(text in shown.lower() for shown in (row.path if "/" in text else row.id, *names))
        for text in map(str.lower, texts)
    )


def _rows(judged: Iterable[JudgedNode]) -> list[Row]:
    return [row for each in judged for row in each.rows(vanished=not each.node.live)]


def _progress(cursor: ScanCursor, tables: Sequence[Relation]) -> str:
    done = sum(str(table) < cursor.table for table in tables)
    part = f", and in {cursor.table} up to {cursor.namespace or 'its root'}" if cursor.begun else ""
    what = "ids and names that hold the text" if cursor.by_text else "this exact id"
    return f"Looked for {what} in {done:,} of {len(tables):,} tables{part}."
