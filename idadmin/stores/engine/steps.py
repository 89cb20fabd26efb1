"""Runs a plan's steps, and checks how many rows each has met."""

from collections.abc import Sequence

from psycopg import sql

from idadmin.stores.errors import Interrupted, Rejected
from idadmin.stores.postgres import Result, Script, Transaction, compose
from idadmin.stores.types.plans import Step


def prepare(tx: Transaction, steps: Sequence[Step]) -> None:
    """Run the steps that only read, and are slow the first time."""
    tx.run(*(_query(step) for step in steps if step.is_prepared))


def _query(step: Step) -> Script:
    return Script(step.statements or (step.sql,), step.sql)


def run(tx: Transaction, entry_id: str, steps: Sequence[Step], record: sql.Composable) -> Result:
    """Run the steps and write the entry in one round trip. Any count but the planned one rolls all of it back."""
    tx.queue(compose("SET LOCAL idadmin.entry = {}", entry_id))
    *results, recorded = tx.run(*map(_query, steps), record)
    for planned, result in zip(steps, results, strict=True):
        if planned.rows is not None and result.affected != planned.rows:
            if planned.refusal:
                raise Rejected(f"{planned.refusal} Nothing was changed.")
            raise Interrupted(
                f"The step “{planned.title}” met {result.affected:,} rows instead of {planned.rows:,}: "
                "a writer or a trigger got in the way. Nothing was changed."
            )
    return recorded
