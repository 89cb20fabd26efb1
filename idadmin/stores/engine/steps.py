"""A plan's steps: each is one statement, and the number of rows that it has to meet."""

from collections.abc import Sequence

from psycopg import sql

from idadmin.stores import Interrupted, Rejected
from idadmin.stores.postgres import Result
from idadmin.stores.types import Step


def step(title: str, statement: sql.Composable, rows: int | None, refusal: str = "") -> Step:
    return Step(title, statement.as_string(), rows, refusal)


def check_counts(steps: Sequence[Step], results: Sequence[Result]) -> None:
    for planned, result in zip(steps, results, strict=True):
        if planned.rows is not None and result.affected != planned.rows:
            if planned.refusal:
                raise Rejected(f"{planned.refusal} Nothing was changed.")
            raise Interrupted(
                f"The step “{planned.title}” met {result.affected:,} rows instead of {planned.rows:,}: "
                "a writer or a trigger got in the way. Nothing was changed."
            )
