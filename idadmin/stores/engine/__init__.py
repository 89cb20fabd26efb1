"""Applies and journals plans in PostgreSQL. A plan's step is one statement, and how many rows it has to meet."""

from psycopg import sql

from idadmin.stores.types import Step


def step(title: str, statement: sql.Composable, rows: int | None, refusal: str = "") -> Step:
    return Step(title, statement.as_string(), rows, refusal)
