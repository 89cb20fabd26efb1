"""The healthy part of the portal, with the look-alikes that no rule may report."""

from itertools import product
from random import Random
from typing import Any

from psycopg import Connection

from idadmin.demo.samples.catalog import FIREWORKS, OPENROUTER, save_model
from idadmin.demo.samples.invent import FORMS, TOPICS, ago, digest, edit_times, sentence
from idadmin.demo.schemas import add_marker, add_partition
from idadmin.demo.writers import ACTIVE, DELETED, delete, save

FOLDERS = {
    "Acme": ("Docs", "Docs/Finance", "Projects/Apollo", "Projects/Borealis", "Projects/Cascade"),
    "Globex": ("Docs", "Reports/Quarterly"),
    "North-Lab.eu": ("Notebooks", "Protocols"),
    "Archive": ("Contracts", "Minutes"),
    "Doc": ("Architecture", "Guides"),
}
MODELS = {
    OPENROUTER: (
        *("anthropic/claude-haiku-4.5", "anthropic/claude-sonnet-4.5", "cohere/command-a", "deepseek/deepseek-r1"),
        *("google/gemini-2.5-pro", "meta-llama/llama-4-scout", "mistralai/codestral", "openai/gpt-5", "qwen/qwen3-32b"),
        *("z-ai/glm-4.5", "z-ai/glm-4.6", "z-ai/glm-5"),
    ),
    FIREWORKS: ("accounts/fireworks/deepseek-v3", "accounts/fireworks/llama-v3p3-70b"),
    "Provider/Ollama": ("gemma3:27b", "llama3.3:70b", "phi4"),
}
USERS = ("analyst", "auditor", "editor", "on-call", "reviewer", "support-desk")
AUTHORS = ("docs-import", "editor", "analyst", "reviewer", "assistant")
SATELLITES = (
    ("_Activity", "activities", "Activity"),
    ("_Comment", "annotations", "Comment"),
    ("_Notification", "notifications", "Notification"),
    ("_Thread", "threads", "Thread"),
    ("_UserActivity", "user_activities", "UserActivity"),
)
STATUS_VERSIONS = 3000


def write(db: Connection) -> None:
    random = Random("portal")
    _partitions(db)
    _providers(db, random)
    _accounts(db)
    _documents(db, random)
    _satellites(db, random)
    _deleted_node(db)
    _busy_node(db)


def _partitions(db: Connection) -> None:
    for name in ("provider", "acme", "globex", "north-lab.eu", "system_access"):
        add_partition(db, name)
    add_partition(db, "archive", "versions")
    add_partition(db, "doc", "none")
    add_marker(db)
    registered = {"$type": "PartitionDefinition", "namespace": "Acme", "schema": "acme"}
    save(db, "Admin/Partition", "Acme", 1, registered, at=ago(400), by="setup", node_type="Partition")
    for root in ("Provider", *FOLDERS):
        save(db, "", root, 1, {"$type": "Space", "title": root}, at=ago(400), by="setup", node_type="Space")


def _providers(db: Connection, random: Random) -> None:
    for provider, models in MODELS.items():
        name = provider.removeprefix("Provider/")
        for version in (1, 2):
            content = {
                "$type": "ModelProvider",
                "endpoint": f"https://{name.lower()}.example/v1",
                "apiKey": f"demo-key-{digest(f'{name} {version}')[:24]}",
                "timeoutSeconds": 60,
            }
            save(db, "Provider", name, version, content, at=ago(380 / version), by="setup", node_type="ModelProvider")
        for model in models:
            for version, at in enumerate(edit_times(random, 4), 1):
                save_model(db, provider, model, version, at)


def _accounts(db: Connection) -> None:
    """Nodes that are mirrored into `auth` or carry permissions."""
    setup: dict[str, Any] = {"at": ago(390), "by": "setup"}
    grant: dict[str, Any] = {"node_type": "AccessAssignment", "table": "access", **setup}
    for user in USERS:
        save(db, "Acme/Users", user, 1, {"$type": "User", "email": f"{user}@acme.example"}, node_type="User", **setup)
        editor = {"accessObject": f"Acme/Users/{user}", "roles": [{"role": "Editor"}]}
        save(db, "Acme/_Access", user, 1, editor, main_node="Acme", **grant)
    admin = {"accessObject": "Acme/Users/on-call", "roles": [{"role": "Admin"}]}
    save(db, "_Access", "on-call", 1, admin, main_node="", schema="system_access", **grant)
    save(db, "Acme/Groups", "finance", 1, {"members": ["analyst", "auditor"]}, node_type="Group", **setup)
    save(db, "Acme/Roles", "Editor", 1, {"permissions": 5}, node_type="Role", **setup)
    save(db, "Acme/Tokens", "docs-import", 1, {"tokenHash": digest("docs-import")}, node_type="ApiToken", **setup)
    save(db, "Acme", "_Policy", 1, {"delete": False}, node_type="PartitionAccessPolicy", **setup)


def _documents(db: Connection, random: Random) -> None:
    """Documents, mostly in folders that have no node of their own."""
    for project in ("Apollo", "Borealis"):
        content = {"$type": "Project", "status": "active", "lead": "Acme/Users/editor"}
        save(db, "Acme/Projects", project, 1, content, at=ago(370), by="editor", node_type="Project")
    for namespace in [f"{root}/{folder}" for root, folders in FOLDERS.items() for folder in folders]:
        for topic, form in random.sample(list(product(TOPICS, FORMS)), random.randint(90, 200)):
            title, text = f"{topic.title()} {form}", ""
            for version, at in enumerate(edit_times(random, 4), 1):
                text += f"- {sentence(random)}\n"
                document = {"$type": "Markdown", "title": title, "text": text, "tags": [topic, form]}
                save(db, namespace, f"{topic}-{form}", version, document, at=at, by=random.choice(AUTHORS), name=title)


def _satellites(db: Connection, random: Random) -> None:
    for project in ("Acme/Projects/Apollo", "Acme/Projects/Borealis"):
        for (segment, table, node_type), number in product(SATELLITES, range(15)):
            content = {"$type": node_type, "author": random.choice(AUTHORS), "text": sentence(random), "onVersion": 1}
            id, at = digest(f"{project} {segment} {number}")[:12], ago(random.uniform(1, 200))
            save(db, f"{project}/{segment}", id, 1, content, at=at, node_type=node_type, table=table, main_node=project)
        code = {"$type": "Code", "language": "csharp", "code": "public record Budget(decimal Amount);"}
        save(db, f"{project}/Source", "Budget", 1, code, at=ago(210), node_type="Code", table="code", main_node=project)


def _deleted_node(db: Connection) -> None:
    for version in (1, 2):
        save_model(db, OPENROUTER, "openai/gpt-3.5-turbo", version, ago(300 - 40 * version))
    delete(db, f"{OPENROUTER}/openai/gpt-3.5-turbo")
    for version, state in ((1, ACTIVE), (2, DELETED)):
        checklist = {"$type": "Markdown", "text": "Superseded by the import's own checks."}
        save(db, "Acme/Operations", "ImportChecklist", version, checklist, at=ago(31 - 14 * version), state=state)


def _busy_node(db: Connection) -> None:
    """Insert the old versions straight into history: thousands of updates of one row are slow within a transaction."""
    content, at = {"$type": "Status", "imported": STATUS_VERSIONS * 12}, ago(minutes=5)
    status: dict[str, Any] = {"by": "docs-import", "node_type": "Status", "created_date": ago(11)}
    save(db, "Acme/Operations", "ImportStatus", STATUS_VERSIONS, content, at=at, **status)
    db.execute("""
        INSERT INTO acme.mesh_node_history
            (namespace, id, name, node_type, state, changed_by, version, last_modified, content)
        SELECT namespace, id, name, node_type, state, last_modified_by, earlier,
               last_modified - (version - earlier) * interval '5 minutes',
               content || jsonb_build_object('imported', earlier * 12)
        FROM acme.mesh_nodes, generate_series(1, version - 1) earlier
        WHERE path = 'Acme/Operations/ImportStatus'
    """)
