"""Applies and journals plans in PostgreSQL. A plan's step is a query, and how many rows it has to meet."""

from idadmin.stores.postgres import Query, Script
from idadmin.stores.types import Step


def step(title: str, query: Query, rows: int | None, refusal: str = "") -> Step:
    if isinstance(query, Script):
        return Step(title, query.text, rows, refusal, query.statements, query.is_prepared)
    return Step(title, query if isinstance(query, str) else query.as_string(), rows, refusal)
