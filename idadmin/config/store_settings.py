"""The stores that IDADMIN_STORE_<NAME>_… describe."""

from collections.abc import Collection
from difflib import SequenceMatcher

from idadmin.config import parsers
from idadmin.config.env import PREFIX, STORE_VARIABLE, Variables, stop
from idadmin.stores import StoreConfig


def read_stores(variables: Variables) -> dict[str, StoreConfig]:
    mentioned = {found[1]: name for name in variables.values if (found := STORE_VARIABLE.fullmatch(name))}
    _refuse_mistyped_repair_urls(mentioned)
    return {store.lower(): _read_store(variables, store, mention) for store, mention in sorted(mentioned.items())}


def _refuse_mistyped_repair_urls(stores: Collection[str]) -> None:
    """Refuse STORE_X_REPIAR_URL, which would pass for a second store, and have people browse with the repair login."""
    for store in stores:
        other, _, ending = store.rpartition("_")
        if other in stores and SequenceMatcher(None, ending, "REPAIR").ratio() > 0.8:
            stop(f"{PREFIX}STORE_{store}_URL is not a setting. Did you mean {PREFIX}STORE_{other}_REPAIR_URL?")


def _read_store(variables: Variables, store: str, mention: str) -> StoreConfig:
    stem = f"STORE_{store}"
    url = variables.read(f"{stem}_URL", parsers.store_url, "")
    if not url:
        stop(f"{PREFIX}{mention} is set, but {PREFIX}{stem}_URL, the store's URL for reading, is not.")
    return StoreConfig(
        name=store.lower(),
        url=url,
        repair_url=variables.read(f"{stem}_REPAIR_URL", parsers.store_url, ""),
        approval=variables.read(f"{stem}_APPROVAL", parsers.flag, False),
        recipes=str(variables.read(f"{stem}_RECIPES", parsers.path, None) or ""),
    )
