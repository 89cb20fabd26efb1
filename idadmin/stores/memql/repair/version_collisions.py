"""Versions that several ids have at one timestamp: repeats are deleted, and the others move slightly earlier."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache, partial

from psycopg import sql

from idadmin.stores.engine import images, step
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.repair.statements import COLLAPSED, VersionSteps
from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import Queries, Transaction, as_texts, compose
from idadmin.stores.types import Step
from idadmin.text.phrases import counted

query = Queries(__file__, "version_collisions.sql")


class TimestampCollisions:
    def __init__(self, tx: Transaction, versions: VersionSteps, inputs: MergeInputs) -> None:
        self._versions = versions
        self._order = [member.id for member in inputs.members]
        self.collapsed: list[tuple[str, datetime]] = []
        self.shifted: dict[str, dict[int, int]] = defaultdict(dict)  # By id and timestamp: microseconds earlier.
        if len(self._order) > 1:
            self._query = partial(query, **inputs.place.sql_args, order=self._order)
            self._outranked = self._query("outranked", condition=True)
            self._repeats = self._query("outranked", condition=_same_values(versions.nodes))
            self._read(tx, sum(member.versions for member in inputs.members))

    @property
    def shifts(self) -> int:
        return sum(map(len, self.shifted.values()))

    def settled(self, id: str) -> int:
        """Count the versions of an id that these steps delete or move."""
        return len(self.shifted.get(id, ())) + sum(owner == id for owner, _ in self.collapsed)

    def steps(self, target: str) -> list[Step]:
        versions, steps = self._versions, []
        if self.collapsed:
            where = compose("{} AND {}", versions.under(self._order[1:]), self._repeats)
            title = f"Save and delete {counted(len(self.collapsed), 'version')} that another key has too"
            steps.append(step(title, images.delete(versions.table, where, COLLAPSED), len(self.collapsed)))
        for id, distances in self.shifted.items():
            usual = Counter(distances.values()).most_common(1)[0][0]
            exceptions = json.dumps({at: far for at, far in distances.items() if far != usual})
            rows = {"under": versions.under([id]), "outranked": self._outranked}
            earlier = self._query("earlier", **rows, target=target, usual=usual, exceptions=exceptions)
            title = f"Find an earlier timestamp for {counted(len(distances), 'version')} of {id}"
            steps.append(step(title, images.save_moves(versions.table, earlier), len(distances)))
        return steps + (versions.shift(target, self.shifts) if self.shifted else [])

    def _read(self, tx: Transaction, all_versions: int) -> None:
        under, tests = self._versions.under, {"outranked": self._outranked, "repeats": self._repeats}
        colliding = tx.rows(self._query("colliding", under=under(self._order[1:]), **tests))
        self.collapsed = [(row.id, row.at) for row in colliding if row.repeats]
        if not (differing := [row for row in colliding if not row.repeats]):
            return
        times = {"first": min(row.at for row in differing), "last": max(row.at for row in differing)}
        taken = tx.rows(self._query("taken", under=under(self._order), margin=all_versions, **times))[0].microseconds
        for row, free in zip(differing, free_before([row.microseconds for row in differing], taken), strict=True):
            self.shifted[row.id][row.microseconds] = row.microseconds - free


def free_before(colliding: Sequence[int], taken: Iterable[int]) -> list[int]:
    """Return the nearest free microsecond before each colliding one. Later versions go first, to keep the order."""
    blocked, free = set(taken), list(colliding)
    slot = max(colliding, default=0)
    for position in sorted(range(len(colliding)), key=lambda position: -colliding[position]):
        slot = min(slot, colliding[position]) - 1
        while slot in blocked:
            slot -= 1
        free[position] = slot
    return free


@lru_cache(maxsize=16)
def _same_values(nodes: NodeTable) -> sql.SQL:
    """Return the condition that the versions `o` and `t` differ only in their ids."""
    table = nodes.table
    names = [name for name in table.written if name not in ("id", "createdAt") and not table.columns[name].identity]
    return compose("({}) IS NOT DISTINCT FROM ({})", as_texts("o", names), as_texts("t", names))
