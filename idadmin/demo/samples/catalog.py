"""The portal's catalog of language models, whose ids hold slashes."""

from datetime import datetime
from random import Random

from psycopg import Connection

from idadmin.demo.writers import save

OPENROUTER = "Provider/OpenRouter"
FIREWORKS = "Provider/Fireworks"


def save_model(
    db: Connection, provider: str, model: str, version: int, at: datetime, *, moved: int = 0, revision: int = 0
) -> None:
    """Write a model. The faulty writer moves the first `moved` segments of its id into the namespace.

    The content follows `revision`, or else the version, and always names the right key.
    """
    revision = revision or version
    random = Random(model)
    price = random.randint(20, 300)
    content = {
        "$type": "LanguageModel",
        "id": model,
        "providerRef": provider,
        "contextWindow": random.choice((32_768, 131_072, 200_000)) * (2 if revision >= 4 else 1),
        "pricePerMillionTokens": {"input": (price - 2 * revision) / 100, "output": (4 * price - 5 * revision) / 100},
        "capabilities": ["chat", "tools", "json", "vision"][: revision + 1],
        "enabled": True,
    }
    *folders, id = model.split("/", moved)
    author = "model-editor" if moved else "catalog-sync"
    save(db, "/".join([provider, *folders]), id, version, content, at=at, by=author, node_type="LanguageModel")
