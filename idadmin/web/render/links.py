"""The URLs of a store's pages. A folder links to a hundred of them, so they are built without the resolver."""

from functools import lru_cache
from urllib.parse import quote

_quoted = lru_cache(maxsize=256)(quote)  # A page's links repeat its store, place and address.


def store_url(store: str, page: str, /, **query: str | None) -> str:
    """None leaves a parameter out. The empty text stays, because it can be an id."""
    pairs = "&".join([f"{name}={_quoted(value, '/:')}" for name, value in query.items() if value is not None])
    return f"/stores/{_quoted(store, '')}/{page}/{'?' if pairs else ''}{pairs}"


def browse_url(store: str, path: str = "") -> str:
    return store_url(store, "browse", path=path or None)


def node_url(store: str, address: str, place: str | None = None) -> str:
    return store_url(store, "node", path=address, place=place or None)


def repair_url(store: str, address: str, place: str | None = None) -> str:
    return store_url(store, "repair", path=address, place=place or None)


def entry_url(store: str, entry: str) -> str:
    return store_url(store, f"journal/{quote(entry, safe='')}")
