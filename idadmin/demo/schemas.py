"""The tables and triggers of each kind of store."""

from importlib.resources import files
from typing import Literal

from psycopg import Connection


def create_schema(connection: Connection, kind: Literal["mesh", "memql"]) -> None:
    """Create the tables. Embeddings are vectors where the server has pgvector, and arrays elsewhere."""
    if connection.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone():
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    connection.execute((files("idadmin.demo") / "sql" / f"{kind}.sql").read_bytes())


def add_partition(connection: Connection, name: str, history: Literal["beside", "versions", "none"] = "beside") -> None:
    connection.execute("SELECT standin.add_partition(%s, %s)", [name, history])


def add_marker(connection: Connection, migration: int = 54) -> None:
    """Add the partition `admin` if it is missing, and set the migration marker in it."""
    connection.execute("SELECT standin.add_marker(%s)", [migration])
