"""Compares the rights that a store's logins have with those that idadmin needs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from psycopg import sql

from idadmin.stores import AUDIT_SECONDS, StoreError
from idadmin.stores.engine import journal
from idadmin.stores.postgres import catalog
from idadmin.stores.postgres.connection import Database
from idadmin.stores.types import Diagnosis, Fact
from idadmin.text.phrases import first_few

READER = "idadmin_reader"
REPAIRER = "idadmin_repairer"
NAMED = 8
# Roles belong to the whole server, where another store or an administrator may have made them.
ROLES = f"""\
-- Only this block needs CREATEROLE, and only if a role or the membership is missing.
DO $$ BEGIN
    IF to_regrole('{READER}') IS NULL THEN CREATE ROLE {READER} LOGIN; END IF;
    IF to_regrole('{REPAIRER}') IS NULL THEN CREATE ROLE {REPAIRER} LOGIN; END IF;
    IF NOT pg_has_role('{REPAIRER}', '{READER}', 'USAGE') THEN GRANT {READER} TO {REPAIRER}; END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING
        MESSAGE = 'Making the two logins needs CREATEROLE, and ADMIN on one that exists. Nothing was changed.',
        HINT = 'Have an administrator run the DO block of this script, then run all of it again as the owner.';
END $$;
-- The rest needs the owner of the tables."""
FUTURE_GRANTS = (
    f"USAGE ON SCHEMAS TO {READER}",
    f"SELECT ON TABLES TO {READER}",
    f"INSERT, UPDATE, DELETE ON TABLES TO {REPAIRER}",
)


class Grant(NamedTuple):
    privileges: str  # Such as "INSERT, UPDATE". USAGE alone is for a sequence.
    schema: str
    name: str


@dataclass(frozen=True)
class Survey:
    """What a kind of store reports of itself, from the catalog alone."""

    facts: Sequence[Fact]
    advice: Sequence[str]
    reading: Sequence[Grant]
    repairing: Sequence[Grant]  # On top of `reading`.
    problems: Sequence[str] = ()
    creators: Sequence[str] = ()  # The roles whose future schemas and tables idadmin must be able to use.


JOURNAL_READING = [Grant("SELECT", journal.SCHEMA, name) for name in ("format", "entries", "addresses", "moves")]
JOURNAL_WRITING = [
    Grant("INSERT, UPDATE", journal.SCHEMA, "entries"),
    Grant("INSERT", journal.SCHEMA, "addresses"),
    Grant("INSERT", journal.SCHEMA, "moves"),
    Grant("SELECT, INSERT, DELETE", journal.SCHEMA, "images"),
]


def diagnose(store: str, survey: Survey, reader: Database, repairer: Database | None) -> Diagnosis:
    server = catalog.server(reader)
    with reader.read() as tx:
        journaled = bool(tx.rows(journal.query("exists")))
    reading = [*survey.reading, *(JOURNAL_READING if journaled else ())]
    repairing = [*survey.repairing, *(JOURNAL_WRITING if journaled else ())]
    problems = [*survey.problems, *_missing(reader, "read", reading)]
    advice = list(survey.advice)
    if not journaled:
        hint = f"There is no journal. To repair, run `idadmin enable-repairs {store}`, then this again for its grants."
        (problems if repairer else advice).append(hint)
    if repairer:
        try:
            mismatch = catalog.mismatch(reader, repairer)
            problems += [mismatch] if mismatch else _missing(repairer, "repair", reading + repairing)
        except StoreError as error:
            problems.append(f"The repair URL does not work. {error}")
    facts = (
        Fact("Server", f"PostgreSQL {server.version}{', a replica' if server.replica else ''}"),
        Fact("Database", f"{server.database}, read as {server.login}"),
        Fact("Journal", "present" if journaled else "absent"),
        *survey.facts,
    )
    return Diagnosis(facts, tuple(problems), tuple(advice), _script(reading, repairing, survey.creators))


def _missing(database: Database, purpose: str, grants: Sequence[Grant]) -> list[str]:
    single = [(privilege, grant.schema, grant.name) for grant in grants for privilege in grant.privileges.split(", ")]
    privileges, schemas, names = (list(column) for column in zip(*single, strict=True))
    with database.read(AUDIT_SECONDS) as tx:
        rows = tx.rows(catalog.query("missing_grants", privileges=privileges, schemas=schemas, names=names))
    lacking = ["{} on {}.{}".format(*single[position - 1]) for (position,) in sorted(rows)]
    return [f"The {purpose} login lacks {first_few(lacking, NAMED)}."] if lacking else []


def _script(reading: Sequence[Grant], repairing: Sequence[Grant], creators: Sequence[str]) -> str:
    return "\n".join(
        [
            "BEGIN;",
            ROLES,
            *_granting(reading, READER, set()),
            *_granting(repairing, REPAIRER, {grant.schema for grant in reading}),
            *(["-- For the partitions that the application creates later."] if creators else ()),
            *(
                f"ALTER DEFAULT PRIVILEGES FOR ROLE {_quoted(creator)} GRANT {grant};"
                for creator in creators
                for grant in FUTURE_GRANTS
            ),
            "COMMIT;",
        ]
    )


def _granting(grants: Sequence[Grant], role: str, usable: set[str]) -> list[str]:
    grouped: dict[tuple[str, str], list[str]] = defaultdict(list)
    for grant in dict.fromkeys(grants):
        grouped[grant.schema, grant.privileges].append(f"{_quoted(grant.schema)}.{_quoted(grant.name)}")
    schemas = sorted({grant.schema for grant in grants} - usable)
    return [
        *(f"GRANT USAGE ON SCHEMA {_quoted(schema)} TO {role};" for schema in schemas),
        *(f"GRANT {privileges} ON {', '.join(names)} TO {role};" for (_, privileges), names in sorted(grouped.items())),
    ]


def _quoted(name: str) -> str:
    """A partition's name comes from the store's users, and this script goes to a terminal."""
    quoted = sql.Identifier(name).as_string()
    if quoted.isprintable():
        return quoted
    return "U&" + "".join(char if char.isprintable() and char != "\\" else f"\\+{ord(char):06X}" for char in quoted)
