"""Throwaway databases, copied from templates that are built once."""

import secrets
from contextlib import contextmanager

import psycopg

from idadmin.demo.schemas import add_partition, create_schema
from tests.support.database import Database
from tests.support.servers import TIMESCALE

LINGUISTIC = "TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"


def build_mesh(connection):
    create_schema(connection, "mesh")
    for name, history in {"provider": "beside", "acme": "beside", "old": "versions", "doc": "none"}.items():
        add_partition(connection, name, history)


def build_memql(connection):
    create_schema(connection, "memql")
    if TIMESCALE:
        connection.execute("CREATE EXTENSION IF NOT EXISTS timescaledb")
        for table in ('"MemoryNodes"', '"SecretMemoryNodes"'):
            connection.execute(
                "SELECT create_hypertable(%s, 'createdAt', chunk_time_interval => interval '7 days', "
                "migrate_data => true)",
                [table],
            )


BUILDERS = {"mesh": build_mesh, "memql": build_memql, "empty": lambda connection: None}


class Databases:
    """Names are random, so that several test runs can share a server."""

    def __init__(self, server, front):
        self.server = server
        self.front = front
        self.templates = {}
        self.admin = psycopg.connect(server.url(), autocommit=True)

    @contextmanager
    def new(self, template):
        name = f"test_{template}_{secrets.token_hex(6)}"
        self.admin.execute(f"CREATE DATABASE {name} TEMPLATE {self._template(template)}")
        database = Database(name, self.front.url(name), self.server.url(name))
        try:
            yield database
        finally:
            database.close()
            self._drop(name)
            for role in database.roles:
                self.admin.execute(f"DROP ROLE IF EXISTS {role}")

    def close(self):
        for name in self.templates.values():
            self._drop(name)
        self.admin.close()

    def _template(self, kind):
        if kind not in self.templates:
            build, name = BUILDERS[kind], f"template_{kind}_{secrets.token_hex(6)}"
            self.admin.execute(f"CREATE DATABASE {name} {LINGUISTIC}")
            with psycopg.connect(self.server.url(name)) as connection:
                build(connection)
            # A database cannot be copied while anyone is connected, as TimescaleDB's scheduler would be.
            self.admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            self.admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            self.templates[kind] = name
        return self.templates[kind]

    def _drop(self, name):
        self.admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
