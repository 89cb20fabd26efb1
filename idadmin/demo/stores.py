"""The sample stores: loaded on first use, and kept between runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import psycopg
from psycopg.sql import SQL, Identifier

from idadmin.demo.postgres import Server, run_postgres
from idadmin.demo.samples import billing, memql_healthy, memql_incidents, mesh_healthy, mesh_incidents
from idadmin.demo.schemas import create_schema

KINDS: dict[str, Literal["mesh", "memql"]] = {"portal": "mesh", "memql": "memql"}
SAMPLES = {
    "portal": (mesh_healthy.write, mesh_incidents.write, billing.write_mesh),
    "memql": (memql_healthy.write, memql_incidents.write, billing.write_memql),
}


@contextmanager
def sample_stores(folder: Path, reset: bool = False) -> Iterator[dict[str, str]]:
    """Run the stores that are kept in `folder`, and yield each one's URL by name. `reset` renews their data."""
    with run_postgres(folder, reset=reset) as server:
        for store in KINDS:
            _load_once(server, store)
        yield {store: server.url(store) for store in KINDS}


def load_store(connection: psycopg.Connection, store: str) -> None:
    """Fill an empty database in one transaction, so that an interrupted load leaves it empty."""
    with connection.transaction():
        create_schema(connection, KINDS[store])
        with connection.pipeline():
            for write in SAMPLES[store]:
                write(connection)
        connection.execute("ANALYZE")


def _load_once(server: Server, store: str) -> None:
    with psycopg.connect(server.url(), autocommit=True) as admin:
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [store]).fetchone():
            admin.execute(SQL("CREATE DATABASE {}").format(Identifier(store)))
    with psycopg.connect(server.url(store), autocommit=True) as connection:
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'standin'").fetchone():
            load_store(connection, store)
