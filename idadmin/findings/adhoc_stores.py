"""Stores that are given as a URL on the command line."""

import re
from itertools import chain, count

from idadmin.config.stores import configs, get_config
from idadmin.findings.models import Finding, Origin
from idadmin.stores import StoreConfig
from idadmin.stores.registry import locate_store


def store_name(given: str) -> str:
    """Return the store that a name, a URL or a connection string means."""
    given = given.strip()
    return adopt(given).name if "://" in given or "=" in given else get_config(given).name


def adopt(url: str) -> StoreConfig:
    """Add a read-only store, named after its database. A name that another database has gets a number."""
    server, database = locate_store(url)
    base = re.sub(r"[^\w-]+", "-", database.lower()) or "store"
    name = next(name for name in chain([base], (f"{base}-{n}" for n in count(2))) if _claim(name, server, database))
    configs()[name] = StoreConfig(name, url, recipes=configs()[name].recipes if name in configs() else "")
    return configs()[name]


def _claim(name: str, server: str, database: str) -> bool:
    if name in configs():
        return locate_store(configs()[name].url) == (server, database)
    if not Origin.objects.filter(name=name).exists() and Finding.objects.filter(store=name).exists():
        return False
    origin, _ = Origin.objects.get_or_create(name=name, defaults={"server": server, "database": database})
    return (origin.server, origin.database) == (server, database)
