"""A small mesh whose repairs need approval: enough duplicates for single repairs and for a batch."""

from psycopg import Connection

from idadmin.demo.samples.invent import ago
from idadmin.demo.schemas import add_marker, add_partition
from idadmin.demo.writers import save

RELAY = "Provider/Relay"
MODELS = [f"{size}-{generation}" for size in ("small", "medium", "large") for generation in range(1, 5)]


def write(db: Connection) -> None:
    add_marker(db)
    add_partition(db, "provider")
    for number, name in enumerate(MODELS):
        content = {"id": f"house/{name}", "providerRef": RELAY, "enabled": True}
        save(db, RELAY, f"house/{name}", 1, content, at=ago(30), by="setup", node_type="LanguageModel")
        content |= {"contextWindow": 64_000}
        at = ago(3, minutes=number)
        save(db, f"{RELAY}/house", name, 2, content, at=at, by="catalog-sync", node_type="LanguageModel")
