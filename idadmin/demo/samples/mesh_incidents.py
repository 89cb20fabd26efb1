"""What went wrong in the portal: at least one case of every mesh rule."""

from typing import Any

from psycopg import Connection

from idadmin.demo.samples.catalog import FIREWORKS, OPENROUTER, save_model
from idadmin.demo.samples.invent import ago
from idadmin.demo.writers import delete, save

EDITED_IN_BULK = (
    *("amazon/nova-pro", "anthropic/claude-opus-4.1", "cohere/command-r-plus", "deepseek/deepseek-v3.2"),
    *("google/gemini-2.5-flash", "google/gemma-3-27b", "meta-llama/llama-4-maverick", "microsoft/phi-4"),
    *("mistralai/mistral-large", "openai/gpt-5-mini", "qwen/qwen3-coder", "x-ai/grok-4"),
)


def write(db: Connection) -> None:
    _duplicate_and_lost_sibling(db)
    _safe_duplicates(db)
    _duplicates_that_need_a_decision(db)
    _split_histories(db)
    _wrong_split(db)
    _version_behind_history(db)
    _warnings(db)


def _duplicate_and_lost_sibling(db: Connection) -> None:
    """An editor split the path at its last slash. Deleting one of the sibling's two rows took both."""
    for model, days in (("z-ai/glm-5.3", 2), ("z-ai/glm-5.2", 6)):
        save_model(db, OPENROUTER, model, 1, ago(days + 19))
        save_model(db, OPENROUTER, model, 2, ago(days + 8))
        for version, revision, hours in ((1, 2, 30), (3, 3, 20), (4, 4, 3)):
            save_model(db, OPENROUTER, model, version, ago(days, hours), moved=1, revision=revision)
    delete(db, f"{OPENROUTER}/z-ai/glm-5.2")


def _safe_duplicates(db: Connection) -> None:
    for number, model in enumerate(EDITED_IN_BULK):
        versions = 1 + number % 3
        for version in range(1, versions + 1):
            save_model(db, OPENROUTER, model, version, ago(120 + number - 25 * version))
        save_model(db, OPENROUTER, model, versions + 1, ago(9, minutes=number), moved=1)


def _duplicates_that_need_a_decision(db: Connection) -> None:
    # Both writers kept going, so the histories overlap.
    for revision, (version, moved) in enumerate(((1, 0), (1, 1), (2, 0), (2, 1), (3, 0)), 1):
        at = ago(40 - 7 * revision)
        save_model(db, OPENROUTER, "moonshotai/kimi-k2", version, at, moved=moved, revision=revision)

    # Three keys for one path.
    for version, moved in ((1, 0), (2, 0), (3, 1), (4, 2)):
        save_model(db, FIREWORKS, "accounts/fireworks/qwen3-235b", version, ago(60 - 12 * version), moved=moved)

    # In a satellite table, which has no history.
    project = "Acme/Projects/Apollo"
    thread: dict[str, Any] = {"node_type": "Thread", "table": "threads", "main_node": project}
    save(db, f"{project}/_Thread", "launch/go-no-go", 1, {"messages": 4, "open": True}, at=ago(18), **thread)
    save(db, f"{project}/_Thread/launch", "go-no-go", 2, {"messages": 7, "open": False}, at=ago(11), **thread)

    # Of a mirrored type, which no repair may touch.
    save(db, "Acme/Groups", "emea/sales", 1, {"members": ["analyst"]}, at=ago(150), by="setup", node_type="Group")
    members = {"members": ["analyst", "support-desk"]}
    save(db, "Acme/Groups/emea", "sales", 2, members, at=ago(14), by="directory-sync", node_type="Group")


def _split_histories(db: Connection) -> None:
    """Duplicates that were deleted and written again by hand, so one key is left only in history."""
    model = "minimax/minimax-m2"
    for version, moved in ((1, 0), (2, 0), (3, 1)):
        save_model(db, OPENROUTER, model, version, ago(70 - 10 * version), moved=moved)
    delete(db, f"{OPENROUTER}/{model}")
    save_model(db, OPENROUTER, model, 4, ago(33))

    save(db, "Archive/Contracts", "lease/harbour-office", 1, {"termYears": 3}, at=ago(340), by="docs-import")
    save(db, "Archive/Contracts/lease", "harbour-office", 2, {"termYears": 5}, at=ago(280), by="editor")
    delete(db, "Archive/Contracts/lease/harbour-office")
    save(db, "Archive/Contracts", "lease/harbour-office", 3, {"termYears": 5}, at=ago(275), by="on-call")


def _wrong_split(db: Connection) -> None:
    for version in (1, 2):
        save_model(db, OPENROUTER, "nvidia/nemotron-nano", version, ago(16 - 4 * version), moved=1)


def _version_behind_history(db: Connection) -> None:
    """A node that was deleted and created again. Its versions restart at 1, so its edits no longer reach history."""
    for version in range(1, 8):
        content = {"$type": "Markdown", "title": "Rate card", "dayRate": 900 + 25 * version}
        save(db, "Globex/Docs", "rate-card", version, content, at=ago(200 - 20 * version), by="editor")
    delete(db, "Globex/Docs/rate-card")
    for version in (1, 2):
        content = {"$type": "Markdown", "title": "Rate card", "dayRate": 1100 + 50 * version}
        save(db, "Globex/Docs", "rate-card", version, content, at=ago(30 - 10 * version), by="docs-import")


def _warnings(db: Connection) -> None:
    # Paths that differ only by case.
    save(db, "Acme/Docs", "Welcome", 1, {"text": "Start here."}, at=ago(240), by="editor")
    save(db, "Acme/Docs", "welcome", 1, {"text": "Start with the handbook."}, at=ago(26), by="docs-import")

    # One row in the wrong table, and one in the wrong schema.
    comment = {"$type": "Comment", "text": "Is this the signed budget?"}
    save(db, "Acme/Projects/Apollo/_Comment", "budget-question", 1, comment, at=ago(95), node_type="Comment")
    save(db, "Globex/Docs", "partner-brief", 1, {"text": "Joint offer."}, at=ago(48), by="docs-import", schema="acme")

    # A user renamed in SQL, whose old key stays in the mirror.
    user = {"$type": "User", "email": "contractor@acme.example"}
    save(db, "Acme/Users", "temp-contractor", 1, user, at=ago(130), by="setup", node_type="User")
    db.execute("UPDATE acme.mesh_nodes SET id = 'contractor' WHERE path = 'Acme/Users/temp-contractor'")
