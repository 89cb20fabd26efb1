"""The audit's SQL filter, which discards the ids that are certainly healthy."""

from collections.abc import Collection

from psycopg import sql

from idadmin.identity.memql.ids import FORBIDDEN_PREFIXES, UUID
from idadmin.stores.memql.schema.id_lookup import IRREGULAR
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "candidates.sql")

SMALL_PAYLOAD = 1000  # Bytes. Reading a larger one takes longer than matching a pattern.


def candidate_condition(rules: Collection[str]) -> sql.SQL:
    """Return a condition that is true for every row whose id may break one of these rules."""
    return query(
        "is_candidate",
        irregular=IRREGULAR,
        concept_prefix="concept-prefix" in rules,
        words=[prefix.rstrip("-") for prefix in FORBIDDEN_PREFIXES],
        kind_prefix="kind-prefix" in rules,
        small_payload=SMALL_PAYLOAD,
        ends_in_uuid=f":{UUID}$",
    )
