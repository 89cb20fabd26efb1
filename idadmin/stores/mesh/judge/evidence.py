"""Which of a path's keys is the right one. A higher version, a later write and the slash itself are no evidence."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from idadmin.identity.mesh import Key
from idadmin.stores.mesh.judge.stored import Sighting
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.mesh.schema.tables import Layout
from idadmin.stores.postgres.connection import LAST_INSTANT
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.plans import Option

query = Queries(__file__, "evidence.sql")

NAMED = "The node's own content names this key."
OLDEST = "It is the oldest key, by history or creation date."
PARENT = "A node exists at its namespace."
SIBLINGS = "Siblings of the same type in its namespace have slashes in their ids too."


class Weighed(NamedTuple):
    target: Key
    certain: bool  # The node's own content settles it.
    options: tuple[Option, ...]  # The best first.


def weigh(ask: Asks, layout: Layout, sightings: Sequence[Sighting]) -> list[Weighed]:
    """The evidence at each of these paths of one place."""
    doubtful = [seen for seen in sightings if len(_named(seen)) != 1 and len(seen.keys) > 1]
    surroundings = _surroundings(ask, layout, doubtful) if doubtful else {}
    return [_weighed(seen, surroundings) for seen in sightings]


def _weighed(seen: Sighting, surroundings: dict[Key, tuple[bool, bool]]) -> Weighed:
    named, oldest = _named(seen), _oldest(seen)
    signs = {key: (key in named, key == oldest, *surroundings.get(key, (False, False))) for key in {*seen.keys, *named}}
    # Where rows name different keys, only the one that the kept content names leaves the node healthy.
    ranked = sorted(
        sorted(signs), key=lambda key: (key == seen.latest.named, signs[key], key in seen.live), reverse=True
    )
    words = (NAMED, OLDEST, PARENT, SIBLINGS)
    options = [
        Option(key, tuple(word for word, holds in zip(words, signs[key], strict=False) if holds)) for key in ranked
    ]
    return Weighed(ranked[0], len(named) == 1, tuple(options))


def _named(seen: Sighting) -> set[Key]:
    return {state.named for state in seen.current if state.named}


def _oldest(seen: Sighting) -> Key | None:
    """The key that is known to be older than every other."""
    ages: list[tuple[tuple[datetime, datetime], Key]] = []
    for key in seen.keys:
        first = seen.chains[key].first if key in seen.chains else None
        created = seen.live[key].created if key in seen.live else None
        # .NET's unset date is in the year 1. A faulty writer may copy the creation date, so history breaks a tie.
        known = [time for time in (first, created) if time and time.year > 1]
        if not known:
            return None
        ages.append(((min(known), first or LAST_INSTANT), key))
    ages.sort()
    return ages[0][1] if len(ages) > 1 and ages[0][0] < ages[1][0] else None


def _surroundings(ask: Asks, layout: Layout, sightings: Sequence[Sighting]) -> dict[Key, tuple[bool, bool]]:
    place = sightings[0].place
    tables = dict.fromkeys(each.table for each in (place, layout.find(place.schema)) if each and each.table.readable)
    parent = joined((query("parent", table=table.source) for table in tables), " OR ")
    wanted = [(*key, seen.state(key).type) for seen in sightings for key in seen.keys]
    namespaces, ids, types = map(list, zip(*wanted, strict=True))
    [rows] = ask.each(
        query("surroundings", table=place.table.source, parent=parent, namespaces=namespaces, ids=ids, types=types)
    )
    return {(row.namespace, row.id): (row.has_parent, row.has_siblings) for row in rows}
