"""One throwaway database, as a test sees it."""

import secrets
from typing import NamedTuple
from urllib.parse import urlsplit

import psycopg
from psycopg.sql import SQL, Identifier
from psycopg.types.json import Jsonb

from idadmin.demo import schemas, writers

# The journal, and the tables that triggers feed, are no part of an exact undo.
CHECKED_TABLES = """
    SELECT schemaname, tablename FROM pg_tables
    WHERE schemaname NOT IN ('pg_catalog', 'information_schema', 'idadmin_journal')
      AND schemaname !~ '^(pg_temp|_timescaledb)'
      AND tablename NOT IN ('work_run_head_events', 'memory_node_schemas')
"""
CHECKSUM = """
    SELECT {name}, md5(coalesce(string_agg(whole_row::text, E'\\n' ORDER BY whole_row::text COLLATE "C"), ''))
    FROM {table} whole_row
"""


def raw_json(text):
    """Content that is stored as typed, such as `1.10` or JSON's `null`."""
    return Jsonb(text, dumps=str)


class Login(NamedTuple):
    name: str
    url: str


class Database:
    """`url` is for the product, and may lead through PgBouncer. The methods use `direct_url`, as a superuser."""

    def __init__(self, name, url, direct_url):
        self.name = name
        self.url = url
        self.direct_url = direct_url
        self.roles = []
        self._connection = None

    def connect(self, **options):
        """A new connection for the caller to close. It is transactional unless given `autocommit=True`."""
        return psycopg.connect(self.direct_url, **options)

    @property
    def connection(self):
        """The autocommit connection that the other methods share."""
        if self._connection is None or self._connection.closed:
            self._connection = self.connect(autocommit=True, prepare_threshold=None)
        return self._connection

    def close(self):
        if self._connection is not None:
            self._connection.close()

    def sql(self, query, params=None):
        cursor = self.connection.execute(query, params)
        return cursor.fetchall() if cursor.description is not None else []

    def checksums(self):
        """The MD5 of every node, history and side table, by `schema.table`."""
        queries = [
            SQL(CHECKSUM).format(name=f"{schema}.{table}", table=Identifier(schema, table))
            for schema, table in self.sql(CHECKED_TABLES)
        ]
        return dict(self.sql(SQL(" UNION ALL ").join(queries))) if queries else {}

    def role(self, *grants):
        """A new login with only these rights, each written as in `"SELECT ON ALL TABLES IN SCHEMA acme"`."""
        name, password = f"login_{secrets.token_hex(6)}", secrets.token_hex(12)
        self.sql(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        self.roles.append(name)
        for grant in grants:
            self.sql(f"GRANT {grant} TO {name}")
        parts = urlsplit(self.url)
        return Login(name, parts._replace(netloc=f"{name}:{password}@{parts.netloc.rpartition('@')[2]}").geturl())

    def logins(self, script):
        """Run `doctor --sql`'s script, and return the URLs of its logins. They get names of their own."""
        reader, repairer = self.role(), self.role()
        script = script.replace("idadmin_reader", reader.name).replace("idadmin_repairer", repairer.name)
        self.sql(script.replace("\\set ON_ERROR_STOP on", ""))
        return reader.url, repairer.url

    def add_partition(self, name, history="beside"):
        schemas.add_partition(self.connection, name, history)

    def save(self, namespace, id, version, content, **options):
        """Write a mesh node; the number of rows changed is 0 if the version guard refused it."""
        return writers.save(self.connection, namespace, id, version, content, **options).rowcount

    def delete(self, path, **options):
        """Delete a mesh path, and return how many rows it had."""
        return writers.delete(self.connection, path, **options).rowcount

    def append(self, concept, id, payload, **options):
        """Write a memQL version; the number of rows added is 0 if it was diverted as a heartbeat."""
        return writers.append(self.connection, concept, id, payload, **options).rowcount
