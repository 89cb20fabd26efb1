"""Versions that several ids have at one instant: repeats collapse, and the others go back a little."""

import json
from collections import Counter, defaultdict
from datetime import datetime
from functools import lru_cache

from psycopg import sql

from idadmin.identity.memql.timestamps import free_before
from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.repair.statements import COLLAPSED, Versions, query
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import as_texts, compose
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import counted

MICROSECONDS = query("microseconds")


class Crowding:
    def __init__(self, tx: Transaction, versions: Versions, terms: Terms) -> None:
        self._versions = versions
        self._order = [member.id for member in terms.members]
        self.collapsed: list[tuple[str, datetime]] = []
        self.shifted: dict[str, dict[int, int]] = defaultdict(dict)  # By id: an instant, and how far it goes back.
        if len(self._order) > 1:
            self._read(tx, sum(member.versions for member in terms.members))

    @property
    def shifts(self) -> int:
        return sum(map(len, self.shifted.values()))

    def settled(self, id: str) -> int:
        """How many of an id's versions these steps take care of."""
        return len(self.shifted.get(id, ())) + sum(owner == id for owner, _ in self.collapsed)

    def steps(self, target: str) -> list[Step]:
        versions, steps = self._versions, []
        if self.collapsed:
            where = compose("{} AND {}", versions.under(self._order[1:]), self._outranked(repeats=True))
            title = f"Set aside {counted(len(self.collapsed), 'version')} that another key has too"
            steps.append(step(title, images.delete(versions.table, where, COLLAPSED), len(self.collapsed)))
        for id, distances in self.shifted.items():
            usual = Counter(distances.values()).most_common(1)[0][0]
            earlier = query(
                "earlier",
                table=versions.table.sql,
                under=versions.under([id]),
                outranked=self._outranked(),
                target=target,
                microseconds=MICROSECONDS,
                usual=usual,
                exceptions=json.dumps({at: far for at, far in distances.items() if far != usual}),
            )
            title = f"Find an earlier instant for {counted(len(distances), 'version')} of {id}"
            steps.append(step(title, images.save_moves(versions.table, earlier), len(distances)))
        return steps + (versions.shift(target, self.shifts) if self.shifted else [])

    def _read(self, tx: Transaction, all_versions: int) -> None:
        versions = self._versions
        shared = {"table": versions.table.sql, "microseconds": MICROSECONDS}
        tests = {"outranked": self._outranked(), "repeats": self._outranked(repeats=True)}
        crowded = tx.rows(query("crowded", under=versions.under(self._order[1:]), order=self._order, **tests, **shared))
        self.collapsed = [(row.id, row.at) for row in crowded if row.repeats]
        if not (differing := [row for row in crowded if not row.repeats]):
            return
        times = {"first": min(row.at for row in differing), "last": max(row.at for row in differing)}
        taken = tx.rows(query("taken", under=versions.under(self._order), reach_back=all_versions, **times, **shared))
        for row, free in zip(
            differing, free_before([row.microseconds for row in differing], taken[0].instants), strict=True
        ):
            self.shifted[row.id][row.microseconds] = row.microseconds - free

    def _outranked(self, repeats: bool = False) -> sql.SQL:
        table = self._versions.table
        names = tuple(
            name for name in table.written if name not in ("id", "createdAt") and not table.columns[name].identity
        )
        rows, concept = self._versions.nodes.rows, self._versions.place.beside_id
        equal = _and_equal(names) if repeats else sql.SQL("")
        return query("outranked", rows=rows, concept=concept, order=self._order, and_equal=equal)


@lru_cache
def _and_equal(names: tuple[str, ...]) -> sql.SQL:
    return compose("\n          {}", query("and_equal", theirs=as_texts("o", names), ours=as_texts("t", names)))
