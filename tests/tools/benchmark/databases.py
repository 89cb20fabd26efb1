"""The large stores: each is built once on a server, and used again if it is there."""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from idadmin.demo.schemas import create_schema
from tests.support.databases import LINGUISTIC
from tests.tools.benchmark.report import say

SQL = Path(__file__).with_name("sql")
PARTITIONS = 200


@dataclass(frozen=True)
class Shape:
    """A store as `<kind>_large.sql` fills it, then changed by the script `change`, or spread over `weeks` chunks."""

    kind: str
    nodes: int
    change: str = ""
    partitions: int = PARTITIONS
    weeks: int = 0
    timescale: bool = True

    @property
    def name(self):
        size = next(f"{self.nodes // n}{unit}" for n, unit in ((10**6, "m"), (1000, "k")) if self.nodes % n == 0)
        partitions = "" if self.partitions == PARTITIONS else f"p{self.partitions}"
        chunks = f"{'h' if self.timescale else 'r'}{self.weeks}" if self.weeks else ""
        return "_".join(filter(None, [self.kind, size, self.change, partitions, chunks]))

    @property
    def faults(self):
        """How many errors an audit has to find."""
        return self.nodes if self.change == "legacy" else self.nodes // 1000 * (2 if self.kind == "memql" else 1)


class Databases:
    def __init__(self, server, psql=None):
        self.server = server
        self._psql = psql or shutil.which("psql")

    def url(self, shape):
        """For reading only."""
        if not self._run("SELECT 1 FROM pg_database WHERE datname = %s", shape.name):
            self._build(shape)
        return self.server.url(shape.name)

    @contextmanager
    def copy(self, shape):
        """The URL of a copy to write to."""
        self.url(shape)
        name = f"{shape.name}_copy"
        self._disconnect(shape.name)
        self._create(name, f"TEMPLATE {shape.name} STRATEGY FILE_COPY")
        try:
            yield self.server.url(name)
        finally:
            self._run(f"DROP DATABASE {name} WITH (FORCE)")

    def script(self, url, name, **variables):
        """What psql prints for one of the scripts."""
        options = [f"--set={variable}={value}" for variable, value in (variables | {"ON_ERROR_STOP": 1}).items()]
        command = [self._psql, "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", *options]
        return subprocess.check_output([*command, f"--file={SQL / name}.sql", url], text=True)

    def _build(self, shape):
        """It gets its name only when it is whole."""
        say(f"Building {shape.name}")
        draft = f"{shape.name}_draft"
        self._create(draft, LINGUISTIC)
        url = self.server.url(draft)
        with psycopg.connect(url) as connection:
            create_schema(connection, shape.kind)
        self.script(url, f"{shape.kind}_large", nodes=shape.nodes, partitions=shape.partitions)
        if shape.change or shape.weeks:
            self.script(url, shape.change or "production", weeks=shape.weeks, timescale=shape.timescale)
            run(url, "VACUUM ANALYZE")
        self._disconnect(draft)
        self._run(f"ALTER DATABASE {draft} RENAME TO {shape.name}")

    def _disconnect(self, name):
        """TimescaleDB's scheduler stays connected."""
        self._run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", name)

    def _create(self, name, options):
        self._run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        self._run(f"CREATE DATABASE {name} {options}")

    def _run(self, query, *values):
        return run(self.server.url(), query, *values)


def run(url, query, *values):
    """The rows of one statement, on a connection of its own."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query, values or None)
        return cursor.fetchall() if cursor.description else []
