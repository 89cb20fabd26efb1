"""The stores that this installation is configured with."""

from django.conf import settings

from idadmin.stores import NotFound, Store, StoreConfig
from idadmin.stores.registry import open_store


def configs() -> dict[str, StoreConfig]:
    stores: dict[str, StoreConfig] = settings.STORES
    return stores


def get_config(name: str) -> StoreConfig:
    if config := configs().get(name.strip().lower()):
        return config
    known = f"The stores are: {', '.join(configs())}." if configs() else "Set IDADMIN_STORE_<NAME>_URL to add one."
    raise NotFound(f"There is no store of that name. {known}")


def get_store(name: str) -> Store:
    return open_store(get_config(name))
