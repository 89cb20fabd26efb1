"""Finds nodes: by path through the indexes, and by id or name in bounded steps."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.mesh import Key, child_of, keys_of, path_of, schema_of, table_of
from idadmin.stores.cursors import pack, unpack
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.mesh.judge.judge import Examined, Examiner
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Place, Relation
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.nodes import Fact, Row, Scan
from idadmin.text.phrases import write_key

query = Queries(__file__, "search.sql")

NEAR = 200
MOST_PARTITIONS = 5
MOST_KEYS = 8
NAMESPACES = 5_000
ROWS = 20_000
STEP_SECONDS = 0.3


class Position(NamedTuple):
    """How far a scan has come. It tries exact ids in every table first, as those need no row to be read."""

    by_text: bool
    table: str
    begun: bool = False  # In that table, up to the following key.
    namespace: str = ""
    id: str = ""


def search(reader: Reader, directory: Directory, readings: Sequence[str]) -> list[Row]:
    atlas = directory.covering(reader, [schema_of(text) for text in readings], fresh=True)
    questions: dict[Relation, list[sql.SQL]] = defaultdict(list)
    for text in filter(None, readings):
        begun = (mark for mark in atlas.ordered_marks if mark.lower().startswith(text.lower()))
        tops = list(dict.fromkeys(child_of("", mark) for mark in begun))[:MOST_PARTITIONS]
        for table in atlas.tables_for([text, *tops]):
            questions[table].append(_starting(table, text))
    hits = [
        (table, row.path) for table, answers in reader.gather(questions).items() for rows in answers for row in rows
    ]
    ranked = sorted({path for _, path in hits}, key=lambda path: _rank(path, readings))[:PAGE_SIZE]
    examined = _examine(Examiner(reader, atlas.layout, directory), [hit for hit in hits if hit[1] in ranked])
    return _rows(sorted(examined, key=lambda each: ranked.index(each.seen.path)))[:PAGE_SIZE]


def scan(reader: Reader, directory: Directory, readings: Sequence[str], after: str) -> Scan:
    texts = [text for text in readings if text]
    if not texts:
        return Scan()
    atlas = directory.atlas(fresh=not after)
    position = Position(*unpack(after, bool, str, bool, str, str)) if after else Position(False, "")
    tables = sorted((table for table in atlas.layout.tables if table.rows), key=str)
    work = [(by_text, table) for by_text in (False, True) for table in tables if (by_text, str(table)) >= position[:2]]
    hits: list[tuple[Relation, str]] = []
    deadline = time.monotonic() + STEP_SECONDS
    while work:
        by_text, table = work[0]
        start = position[3:] if position[:3] == (by_text, str(table), True) else None
        keys, reached = (_by_text if by_text else _by_id)(reader, table, texts, start, PAGE_SIZE - len(hits))
        hits += [(table, path_of(key)) for key in keys]
        if reached:
            position = Position(by_text, str(table), True, *reached)
        elif work := work[1:]:
            position = Position(work[0][0], str(work[0][1]))
        if len(hits) >= PAGE_SIZE or time.monotonic() > deadline:
            break
    live_hits = {(atlas.layout.owner(table), path) for table, path in hits if not table.is_history}
    examined = _examine(Examiner(reader, atlas.layout, directory), hits)
    # A live node is reported for its live row, so that it does not come again with its history.
    rows = _rows(each for each in examined if not each.seen.live or (each.seen.place, each.seen.path) in live_hits)
    looked = _progress(position, tables) if work else f"Looked at every id and name in {len(tables):,} tables."
    return Scan(tuple(rows), pack(*position) if work else "", " ".join([looked, *reader.notes.values()]))


def parse(text: str) -> list[Fact]:
    keys = keys_of(text)[::-1]
    if len(keys) < 2:
        return []
    more = f", and {len(keys) - MOST_KEYS:,} more" if len(keys) > MOST_KEYS else ""
    return [
        Fact("Schema", schema_of(text) or "as registered in the application"),
        Fact("Table", table_of(text)),
        Fact("Possible keys", ", ".join(map(write_key, keys[:MOST_KEYS])) + more),
    ]


def _starting(table: Relation, text: str) -> sql.SQL:
    path, lower = sql.SQL("t.path"), compose("lower({})", text)
    if table.byte_ordered:
        verbatim = query("in_bytes", text=text)
    else:
        verbatim = query("in_collation", path=path, start=text, ceiling=table.ceiling(text))
    first = lower if table.case_folded else compose("least({}, upper({}), {})", lower, text, table.collated)
    path = sql.SQL("lower(t.path)") if table.case_folded else path
    any_case = query("in_collation", path=path, start=first, ceiling=table.ceiling(lower))
    return query(
        "starting", table=table.source, text=text, verbatim=verbatim, any_case=any_case, look=NEAR, limit=PAGE_SIZE
    )


def _rank(path: str, readings: Sequence[str]) -> tuple[int, int, str]:
    """Exact, then in another case, then by prefix; within each, the more literal reading first."""
    folded = path.lower()
    tests = [
        *(path == text for text in readings),
        *(folded == text.lower() for text in readings),
        *(path.startswith(text) for text in readings),
        True,
    ]
    return tests.index(True), path.count("/"), path


def _by_id(
    reader: Reader, table: Relation, ids: list[str], start: Key | None, room: int
) -> tuple[list[Key], Key | None]:
    """The next keys with one of these ids, and where to go on. A row without an id marks the end of the look."""
    after = compose("t.namespace > {}", start[0]) if start else True
    question = query("by_id", table=table.source, after=after, ids=ids, look=NAMESPACES)
    rows = reader.rows({table: question}).get(table, [])
    if len(rows) > room:
        rows = [row for row in rows if row.position <= rows[room - 1].position]
    elif not rows or rows[-1].id is not None:
        return [(row.namespace, row.id) for row in rows], None
    return [(row.namespace, row.id) for row in rows if row.id is not None], (rows[-1].namespace, "")


def _by_text(
    reader: Reader, table: Relation, texts: list[str], start: Key | None, room: int
) -> tuple[list[Key], Key | None]:
    """The next keys whose id or name holds one of these texts, and where to go on."""
    matches = joined((query("matches", text=text) for text in texts), " OR ")
    question = query(
        "containing", table=table.source, after=ranges.after(start), matches=matches, ids=texts, look=ROWS, limit=room
    )
    rows, edge = reader.gather({table: [question, ranges.edge(table, start, ROWS)]}).get(table, [[], []])
    keys = [(row.namespace, row.id) for row in rows]
    if len(keys) == room:
        return keys, keys[-1]
    return keys, (edge[0].namespace, edge[0].id) if edge else None


def _examine(examiner: Examiner, hits: Iterable[tuple[Relation, str]]) -> list[Examined]:
    wanted: dict[Place, set[str]] = defaultdict(set)
    for table, path in hits:
        wanted[examiner.layout.owner(table)].add(path)
    return sorted(examiner.for_page(wanted), key=lambda each: each.seen.path)


def _rows(examined: Iterable[Examined]) -> list[Row]:
    return [row for each in examined if not each.is_copy for row in each.rows(vanished=not each.seen.live)]


def _progress(position: Position, tables: Sequence[Relation]) -> str:
    done = sum(str(table) < position.table for table in tables)
    part = f", and in {position.table} up to {position.namespace or 'its root'}" if position.begun else ""
    sought = "ids and names that hold the text" if position.by_text else "this exact id"
    return f"Looked for {sought} in {done:,} of {len(tables):,} tables{part}."
