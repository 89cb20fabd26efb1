"""A page of a node's history. Versions have no numbers, so a cursor is the newest timestamp that its page may show."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from idadmin.stores import BadInput, pack, unpack
from idadmin.stores.history_pages import WINDOW, cut_page
from idadmin.stores.memql.browse.content import describe
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.postgres import FIRST_INSTANT, Queries, Transaction, joined
from idadmin.stores.types import History, Node, Version

query = Queries(__file__, "history.sql")


def read_history(tx: Transaction, lookup: IdLookup, node: Node, cursor: str, backwards: bool) -> History:
    at = unpack(cursor, datetime)[0] if cursor else None
    place = lookup.layout(tx).place(node.place)
    wanted = ("older", "newer") if at else ("newest",)
    sides = (query("side", **place.sql_args, side=query(side, at=at), limit=WINDOW) for side in wanted)
    ids = [row.address for row in node.rows]
    nearby = query("history", **place.sql_args, ids=ids, sides=joined(sides, " UNION ALL "))
    rows = tx.last().rows(place.nodes.in_all_chunks(nearby))
    per_timestamp = Counter(row.written for row in rows if not row.is_heartbeat)
    versions = [
        replace(
            describe(node, pack(row.id, row.written, row.partition), row.author),
            collides=not row.is_heartbeat and per_timestamp[row.written] > 1,
            note="heartbeat" if row.is_heartbeat else row.partition and f"partition {row.partition}",
        )
        for row in rows
    ]
    versions.sort(key=lambda version: version.order, reverse=True)
    newer = sum(row.written > at for row in rows) if at else 0
    page = cut_page(versions, newer, backwards, lambda position: _cursor(versions, position))
    # One id's rows in many partitions can use up its limit at one timestamp, and hide that it has older ones.
    if not page.next and len(page.versions) >= WINDOW and (oldest := page.versions[-1].written):
        return replace(page, next=pack(oldest - timedelta.resolution))
    return page


def seek(target: int | datetime) -> str:
    if isinstance(target, int) and target > 1:
        raise BadInput("memQL does not number its versions. Give a time instead.")
    return pack(target if isinstance(target, datetime) else FIRST_INSTANT)


def _cursor(versions: list[Version], at: int) -> str | None:
    return None if versions[at - 1].written == versions[at].written else pack(versions[at].written)
