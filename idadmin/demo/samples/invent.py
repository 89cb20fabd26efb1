"""Believable values that depend only on their seed."""

import hashlib
from datetime import UTC, datetime, timedelta
from random import Random
from uuid import UUID

TOPICS = (
    *("billing", "capacity", "claims", "compliance", "exports", "forecast", "hiring", "imports", "latency", "licences"),
    *("onboarding", "payroll", "pricing", "renewals", "reserves", "retention", "roadmap", "search", "storage", "tax"),
)
FORMS = ("checklist", "decision", "guide", "notes", "overview", "policy", "proposal", "report", "review", "runbook")
VERBS = ("Review", "Update", "Summarise", "Check", "Draft", "Approve", "Share", "Archive")
OCCASIONS = ("before the release", "for the board", "by Friday", "with finance", "after the audit", "this quarter")


def ago(days: float = 0, hours: float = 0, minutes: float = 0) -> datetime:
    return datetime.now(UTC) - timedelta(days=days, hours=hours, minutes=minutes)


def edit_times(random: Random, most: int) -> list[datetime]:
    """Return a node's write times, oldest first: usually one, and all within the last year."""
    edits = 1 if random.random() < 0.7 else random.randint(2, most)
    return sorted(ago(days=random.uniform(1, 360)) for _ in range(edits))


def digest(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


def uuid(seed: str) -> str:
    return str(UUID(digest(seed)[:32], version=4))


def sentence(random: Random) -> str:
    return f"{random.choice(VERBS)} the {random.choice(TOPICS)} {random.choice(FORMS)} {random.choice(OCCASIONS)}."


def embedding(seed: str) -> list[float]:
    return [round(byte / 128 - 1, 3) for byte in bytes.fromhex(digest(seed)[:8])]
