"""Records what this release stores, for every later one to open: `python -m tests.formats.record FOLDER`."""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.dashboard import MANAGE, environment
from tests.support.database import raw_json
from tests.support.databases import Databases
from tests.support.servers import scratch_server

AGENT, NODE = "v1:agents:agent", "v1:cluster:node"
EXACT = raw_json('{"price": 1.10, "big": 123456789012345678901234567890, "none": null}')
TRIAGE = """
from idadmin.accounts.roles import Actor, Role
from idadmin.findings import triage
from idadmin.findings.models import Finding
from idadmin.repairs import approvals
left = Finding.objects.filter(address="Acme/left/alone")
triage.add_note(left.get(), "operator", "A note that must survive.")
triage.ignore(left, "operator", "Known.")
triage.mute("memql", "concept-prefix", "v1:agents:agent", "operator", "Our convention.")
consent = approvals.Consent("plan-0000000000000000", "Why not.")
approvals.ask(Actor("operator", Role.OPERATOR), "portal", consent, "A request that must survive.", "")
"""
REPAIRS = [
    ["portal", "Acme/merge/three/keys", "--to", '["Acme", "merge/three/keys"]'],
    ["portal", "Acme/keep/numbers", "--to", '["Acme/keep", "numbers"]', "--keep-numbers"],
    ["portal", "Acme/_Thread/a/b", "--to", '["Acme/_Thread", "a/b"]'],
    ["portal", "Old/re/key", "--to", '["Old", "re/key"]'],
    ["portal", "Acme/restore", "--to", '["Acme", "restore"]'],
    ["portal", "--all"],
    ["memql", f"{AGENT}:both", "--to", f'["{AGENT}:both"]', "--content-from", f'["default:{AGENT}:both"]'],
    ["memql", f"{NODE}:edge", "--to", f'["{NODE}:edge"]'],
    ["memql", "--all"],
]


def day(number):
    return f"2025-01-{number:02}T00:00Z"


def plant_mesh(db):
    for number, namespace in enumerate(["Acme", "Acme/merge", "Acme/merge/three"], 1):
        db.save(
            namespace, "Acme/merge/three/keys".removeprefix(f"{namespace}/"), 1, EXACT, at=day(number), by=namespace
        )
    for namespace, id, table in [
        ("keep", "numbers", "mesh_nodes"),
        ("left", "alone", "mesh_nodes"),
        ("_Thread/a", "b", "threads"),
    ]:
        parent, _, last = f"Acme/{namespace}".rpartition("/")
        db.save(f"Acme/{namespace}", id, 1, {"side": 1}, at=day(1), table=table)
        db.save(parent, f"{last}/{id}", 1, raw_json("null"), at=day(2), table=table)
    db.save("Old/re", "key", 1, EXACT, at=day(1))
    for id in ("restore", "lift"):
        db.save("Acme", id, 5, {"at": 5}, at=day(1))
        db.delete(f"Acme/{id}")
    db.save("Acme", "lift", 1, {"at": 1}, at=day(2))


def plant_memql(db):
    db.append(AGENT, f"default:{AGENT}:a1", EXACT, at=day(1))
    db.sql(
        "INSERT INTO node_vectors (id, concept, vector_field) VALUES (%s, %s, 'text')", [f"default:{AGENT}:a1", AGENT]
    )
    db.append(AGENT, f"{AGENT}:agent-boss", {"team": [f"default:{AGENT}:a1"]}, at=day(2), by=f"default:{AGENT}:a1")
    for number, prefix in [(1, "default:"), (1, ""), (2, "")]:
        db.append(AGENT, f"{prefix}{AGENT}:both", {"from": prefix, "day": number}, at=day(number))
    for number, prefix in enumerate(["", "", "default:", "default:"], 1):
        db.append(NODE, f"{prefix}{NODE}:edge", {"lastSeen": number}, at=day(number))


def dump(db):
    """The journal whole, and the rows of the store's own tables, whose definitions the tests supply."""
    command = ["pg_dump", db.direct_url, "--no-owner", "--no-privileges", "--inserts", "--rows-per-insert=100"]
    parts = (
        ["--schema=idadmin_journal"],
        ["--exclude-schema=idadmin_journal", "--data-only", "--on-conflict-do-nothing"],
    )
    text = "".join(
        subprocess.run([*command, *part], check=True, capture_output=True, text=True).stdout for part in parts
    )
    return "SET session_replication_role = replica;\n" + re.sub(r"^(--.*|\\.*|SET .*|)\n", "", text, flags=re.MULTILINE)


def record(folder, home, stores):
    variables = {
        f"IDADMIN_STORE_{name}_{part}": db.url for name, db in stores.items() for part in ("URL", "REPAIR_URL")
    }

    def idadmin(*args, status=0):
        assert subprocess.run([*MANAGE, *args], env=environment(home, variables)).returncode == status, args

    originals = {}
    for name, db in stores.items():
        db.sql("SET TimeZone = 'UTC'")
        originals[name] = db.checksums()
        idadmin("enable-repairs", name)
    idadmin("login-link", "operator", "--role", "operator")
    idadmin("audit", status=1)
    idadmin("shell", "-c", TRIAGE)
    for repair in REPAIRS:
        idadmin("repair", *repair, "--apply", "--reason", "Recorded for later releases.")
    folder.mkdir()
    (folder / "originals.json").write_text(json.dumps(originals, indent=1, sort_keys=True) + "\n")
    for name, db in stores.items():
        (folder / f"{name}.sql").write_text(dump(db))
    with closing(sqlite3.connect(home / "state.sqlite3")) as state:
        state.execute("UPDATE jobs_job SET host = '', pid = 0")
        (folder / "state.sql").write_text("\n".join(state.iterdump()) + "\n")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        scratch_server() as server,
        closing(Databases(server, server)) as databases,
        databases.new("mesh") as portal,
        databases.new("memql") as memql,
    ):
        plant_mesh(portal)
        plant_memql(memql)
        record(Path(sys.argv[1]), Path(home), {"portal": portal, "memql": memql})
