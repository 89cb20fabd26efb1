"""The sample memQL concepts, and the nodes that both healthy and faulty rows are built from."""

from datetime import datetime
from typing import Any

from psycopg import Connection

from idadmin.demo.samples.invent import embedding, uuid
from idadmin.demo.writers import append
from idadmin.identity.memql.hashes import deterministic_id

AGENT = "v1:agents:agent"
AUTH_CODE = "v1:identity:authCode"
AUTH_SESSION = "v1:identity:authSession"
CHECKPOINT = "v1:memql:checkpoint"
CHUNK = "v1:cognition:text:chunk"
CLUSTER_NODE = "v1:cluster:node"
CONNECTOR = "v1:platform:connector"
DOCUMENT = "v1:knowledge:document"
LEAD = "v2:crm:lead"
PLAN = "v1:planner:plan"
READINESS = "v1:platform:moduleReadiness"
RUN = "v1:work:run"
SECRET = "v1:platform:globalSecret"
SPACE = "v1:cognition:space"
TASK = "v1:planner:task"
USER = "v1:identity:user"
UTTERANCE = "v1:cognition:utterance"
VARIABLE = "v1:platform:globalVariable"

USERS = [f"{USER}:{uuid(f'user {number}')}" for number in range(60)]
SEED = {"kind": "seed", "name": "general-assistant"}

TEXT = {"type": "string"}
MARKED_FIELDS: dict[str, dict[str, object]] = {
    USER: {"email": TEXT, "profile": {"type": "object", "x-pii": True}},
    LEAD: {"company": TEXT, "contact": {"type": "object", "properties": {"phone": {**TEXT, "x-pii": True}}}},
    CONNECTOR: {"endpoint": TEXT, "handshake": {"type": "object", "x-secret": True}},
    SECRET: {"name": TEXT, "value": {**TEXT, "x-secret": True}},
}


def write_version(
    db: Connection, concept: str, id: str, payload: object, at: datetime, by: str = "engine", **columns: Any
) -> None:
    """Append under the concept's schema. The store replaces a schema that has an `$id` by a `$ref`."""
    schema: dict[str, object] = {"type": "object", "properties": MARKED_FIELDS.get(concept, {})}
    if concept != LEAD:
        schema["$id"] = concept
    table = "SecretMemoryNodes" if concept == SECRET else "MemoryNodes"
    columns = {"provenance": {"kind": "mutation", "name": f"save{concept.rpartition(':')[2].title()}"}, **columns}
    append(db, concept, id, payload, at=at, by=by, table=table, schema=schema, **columns)


def write_vector(db: Connection, concept: str, id: str, at: datetime, table: str = "node_vectors") -> None:
    db.execute(
        f"INSERT INTO {table} (id, concept, vector_field, embedding, created_at, updated_at) "
        "VALUES (%s, %s, 'text', %s::real[], %s, %s)",
        [id, concept, embedding(id), at, at],
    )


def user_payload(number: int) -> dict[str, object]:
    profile = {"displayName": f"Member {number}", "phone": f"+1 202 555 01{number:02}"}
    return {"email": f"member{number}@acme.example", "profile": profile, "role": "member", "active": True}


def agent_payload(name: str, owner: str, revision: int = 1) -> dict[str, object]:
    return {"name": name, "ownerUserId": owner, "model": "z-ai/glm-5.3", "temperature": revision / 10, "active": True}


def space_payload(name: str, owner: str, archived: bool = False) -> dict[str, object]:
    return {"kind": "group", "name": name, "ownerUserId": owner, "archived": archived}


def daily_space(user: str, date: str) -> str:
    """Return the id that a writer gets by hashing the user exactly as it spells it."""
    return f"{SPACE}:{deterministic_id({'kind': 'daily', 'userId': user, 'dateKey': date})}"


def daily_payload(owner: str, date: str) -> dict[str, object]:
    return {"kind": "daily", "name": f"Daily {date}", "ownerUserId": owner, "dailyDateKey": date}


def write_cluster_node(db: Connection, id: str, status: str, at: datetime) -> None:
    """Write a node's status. If only `lastSeen` changes, the store diverts it to `memory_liveness` as a heartbeat."""
    payload = {"host": f"{id.rpartition(':')[2]}.cluster.example", "status": status, "lastSeen": f"{at:%FT%TZ}"}
    write_version(db, CLUSTER_NODE, id, payload, at, "cluster-agent")
