"""Searches that no index serves, in bounded steps: for part of an id or a name, and for what refers to a node."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from psycopg import sql

from idadmin.batching import batched
from idadmin.identity.memql.ids import parse
from idadmin.identity.memql.mentions import like_escaped
from idadmin.stores import PAGE_SECONDS, PAGE_SIZE, DamagedLink, TimedOut, pack, unpack
from idadmin.stores.memql.browse.content import visibly_naming
from idadmin.stores.memql.browse.search import judged_rows
from idadmin.stores.memql.judge.judge import FOLDER, Judge
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.memql.schema.payloads import NAME_FIELDS
from idadmin.stores.memql.schema.ranges import NodeId, ids_by_concept, matching, split_table
from idadmin.stores.memql.schema.tables import SECRETS, NodeTable, Place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Row, Scan

query = Queries(__file__, "scans.sql")

STEP_SECONDS = 0.5


class Sweep(NamedTuple):
    """One pass over a table. SQL narrows, and `confirm` keeps those ids of a concept that match once masked."""

    nodes: NodeTable
    what: str
    condition: sql.Composable
    confirm: Callable[[Place, list[str]], Collection[str]] | None = None  # If so, the condition reads payloads.


def scan(tx: Transaction, lookup: IdLookup, readings: Sequence[str], after: str) -> Scan:
    """Look at every id, and then, unless the text is a full id, at every display name."""
    texts = list(dict.fromkeys(reading.lower() for reading in readings if reading))
    if not texts:
        return Scan()

    def confirm(place: Place, ids: list[str]) -> set[str]:
        rows = judged_rows(tx, lookup, place.nodes, [NodeId(place.concept, id) for id in ids])
        return {row.address for row in rows if any(text in row.name.lower() for text in texts)}

    collation = sql.Identifier("C" if all(text.isascii() for text in texts) else "default")
    in_id = query("contains", patterns=[f"%{like_escaped(text)}%" for text in texts], collation=collation)
    tables = lookup.layout(tx).open
    sweeps = [Sweep(nodes, "ids", in_id) for nodes in tables]
    if parse(readings[-1]).concept:
        return _step(tx, lookup, sweeps, after, "ids")
    # A text that holds another adds no match.
    shortest = [text for text in texts if not any(other in text for other in texts if other != text)]
    tests = (f'$.{field} like_regex {_literal(text)} flag "iq"' for field in NAME_FIELDS for text in shortest)
    named = query("named", path=" || ".join(tests), in_id=in_id)
    sweeps += [Sweep(nodes, "names", named, confirm) for nodes in tables if nodes.name != SECRETS]
    return _step(tx, lookup, sweeps, after, "ids and names")


def referrers(tx: Transaction, lookup: IdLookup, address: str, after: str) -> Scan:
    layout = lookup.layout(tx)

    def condition(nodes: NodeTable) -> sql.SQL:
        path = f"strict $.** ? (@ == {_literal(address)})"
        return query("names", address=address, path=path, in_payload=nodes.name != SECRETS)

    def confirm(place: Place, ids: list[str]) -> set[str]:
        return visibly_naming(Judge(tx, lookup, layout, place, FOLDER), ids, address, condition(place.nodes))

    what = "versions, but not at masked values"
    return _step(tx, lookup, [Sweep(nodes, what, condition(nodes), confirm) for nodes in layout.open], after, what)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _step(tx: Transaction, lookup: IdLookup, sweeps: list[Sweep], after: str, everything: str) -> Scan:
    """Scan ranges until the page is full or the step's time is up."""
    ranges = [(sweep, each) for sweep in sweeps for each in split_table(tx, sweep.nodes, sweep.confirm is not None)]
    number, resumes, concept, id = unpack(after, int, int, str, str) if after else (0, 0, "", "")
    if min(number, resumes) < 0:
        raise DamagedLink
    last = NodeId(concept, id) if resumes else None
    rows: list[Row] = []
    deadline = time.monotonic() + STEP_SECONDS
    while number < len(ranges) and len(rows) < PAGE_SIZE and time.monotonic() < deadline:
        sweep, row_range = ranges[number]
        room = PAGE_SIZE - len(rows)
        found = list(islice(_matches(tx, sweep, row_range, last), room))
        judged = judged_rows(tx, lookup, sweep.nodes, found)
        rows += [row for row in judged if (row.place.partition("/")[2], row.address) in found]
        number, last = (number, found[-1]) if len(found) == room else (number + 1, None)
    unread = () if after else lookup.layout(tx).unread()
    if number >= len(ranges):
        return Scan(tuple(rows), "", f"Looked at all {everything}.", unread)
    cursor = pack(number, int(last is not None), *(last or ("", "")))
    return Scan(tuple(rows), cursor, _progress([sweep.what for sweep, _ in ranges], number), unread)


def _progress(subjects: list[str], done: int) -> str:
    what = subjects[done]
    before = "" if what == subjects[0] else f"all {subjects[0]} and "
    return f"Looked at {before}about {subjects[:done].count(what) / subjects.count(what):.0%} of the {what}."


def _matches(tx: Transaction, sweep: Sweep, row_range: sql.Composable, last: NodeId | None) -> Iterator[NodeId]:
    """Yield only confirmed matches, so that neither a hit nor a cursor tells of a masked value."""
    nodes, _, condition, confirm = sweep
    if nodes.chunked and not tx.rows(query("any_match", **nodes.sql_args, row_range=row_range, condition=condition)):
        return
    deadline, limit = time.monotonic() + PAGE_SECONDS, PAGE_SIZE
    while candidates := matching(tx, nodes, row_range, condition, last, limit):
        for batch in batched(candidates, PAGE_SIZE):
            if time.monotonic() > deadline:
                raise TimedOut(f"A step of the search passed its limit of {PAGE_SECONDS} s.")
            for concept, ids in ids_by_concept(batch).items():
                confirmed = confirm(Place(nodes, concept), ids) if confirm else ids
                yield from (NodeId(concept, id) for id in ids if id in confirmed)
        if len(candidates) < limit:
            return
        last, limit = candidates[-1], 10 * limit
