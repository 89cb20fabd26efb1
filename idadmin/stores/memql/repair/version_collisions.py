"""Versions that several ids have at one timestamp: repeats are deleted, and the others move slightly earlier."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial

from psycopg import sql

from idadmin.stores.engine import images, step
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.repair.statements import COLLAPSED, VersionSteps
from idadmin.stores.memql.schema.periods import bound
from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import FIRST_INSTANT, Queries, Transaction, as_texts, compose
from idadmin.stores.types import Step
from idadmin.text.phrases import counted

query = Queries(__file__, "version_collisions.sql")

MICROSECOND = timedelta(microseconds=1)


class TimestampCollisions:
    def __init__(self, tx: Transaction, versions: VersionSteps, inputs: MergeInputs) -> None:
        self._versions = versions
        self._order = [member.id for member in inputs.members]
        self.collapsed: list[tuple[str, datetime]] = []
        self.shifted: dict[str, dict[int, int]] = defaultdict(dict)  # By id and timestamp: microseconds earlier.
        self._shift_times: list[datetime] = []  # The old and the new timestamps.
        if len(self._order) > 1:
            self._read(tx, inputs)

    @property
    def shifts(self) -> int:
        return sum(map(len, self.shifted.values()))

    def settled(self, id: str) -> int:
        """Count the versions of an id that these steps delete or move."""
        return len(self.shifted.get(id, ())) + sum(owner == id for owner, _ in self.collapsed)

    def steps(self, target: str) -> list[Step]:
        versions, steps = self._versions, []
        if self.collapsed:
            title = f"Save and delete {counted(len(self.collapsed), 'version')} that another key has too"
            delete = versions.during([at for _, at in self.collapsed], self._delete_repeats)
            steps.append(step(title, delete, len(self.collapsed)))
        for id, distances in self.shifted.items():
            title = f"Find an earlier timestamp for {counted(len(distances), 'version')} of {id}"
            record = versions.during(self._shift_times, partial(self._record_shifts, id, target))
            steps.append(step(title, record, len(distances)))
        return steps + (versions.shift(target, self.shifts, self._shift_times) if self.shifted else [])

    def _outranked(self, part: VersionSteps, repeating: bool = False) -> sql.SQL:
        condition = _same_values(self._versions.nodes) if repeating else True
        return query("outranked", **part.sql_args, order=self._order, condition=condition)

    def _delete_repeats(self, part: VersionSteps) -> sql.SQL:
        where = compose("{} AND {}", part.under(self._order[1:]), self._outranked(part, repeating=True))
        return images.delete(part.table, where, COLLAPSED)

    def _record_shifts(self, id: str, target: str, part: VersionSteps) -> sql.SQL:
        distances = self.shifted[id]
        usual = Counter(distances.values()).most_common(1)[0][0]
        exceptions = json.dumps({at: far for at, far in distances.items() if far != usual})
        rows = {"under": part.under([id]), "outranked": self._outranked(part)}
        earlier = query("earlier", **part.sql_args, **rows, target=target, usual=usual, exceptions=exceptions)
        return images.save_moves(part.table, earlier)

    def _colliding(self, part: VersionSteps) -> sql.SQL:
        tests = {"outranked": self._outranked(part), "repeats": self._outranked(part, repeating=True)}
        return query("colliding", **part.sql_args, order=self._order, under=part.under(self._order[1:]), **tests)

    def _read(self, tx: Transaction, inputs: MergeInputs) -> None:
        versions = self._versions
        ids_by_day = Counter(day for id in self._order for day in inputs.histories[id].days)
        shared_days = [day for day, ids in ids_by_day.items() if ids > 1]
        if versions.nodes.chunked and not shared_days:
            return
        colliding = tx.rows(versions.during(shared_days, self._colliding))
        self.collapsed = [(row.id, row.at) for row in colliding if row.repeats]
        if not (differing := [row for row in colliding if not row.repeats]):
            return
        margin = sum(member.versions for member in inputs.members) * MICROSECOND
        times = [row.at for row in differing]
        self._shift_times = times + [max(at, FIRST_INSTANT + margin) - margin for at in times]
        around = partial(query, "taken", first=bound(min(self._shift_times)), last=max(times))
        taken = versions.during(self._shift_times, lambda part: around(**part.sql_args, under=part.under(self._order)))
        used = (at for row in tx.rows(taken) for at in row.microseconds or ())
        for row, free in zip(differing, free_before([row.microseconds for row in differing], used), strict=True):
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
