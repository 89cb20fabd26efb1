"""The URLs of a store's pages. Where a function takes a store, its name will do too."""

from functools import lru_cache
from urllib.parse import quote, urlencode

from django.urls import reverse

from idadmin.stores import Store, StoreConfig
from idadmin.stores.types import Repair
from idadmin.text.phrases import write_key

Named = Store | StoreConfig | str

_reverse = lru_cache(maxsize=256)(reverse)  # A folder links to the same page a hundred times.


def name_of(store: Named) -> str:
    return store if isinstance(store, str) else store.name


def store_url(store: Named, page: str, /, **query: str | None) -> str:
    """Return the URL of a named page. None leaves a parameter out; the empty text stays, because it can be an id."""
    # `reverse(query=…)` would encode each slash and colon, and an address would no longer be readable in its URL.
    pairs = urlencode([pair for pair in query.items() if pair[1] is not None], safe="/:", quote_via=quote)
    return _reverse(page, args=(name_of(store),)) + (pairs and f"?{pairs}")


def browse_url(store: Named, path: str = "", problems: bool = False) -> str:
    return store_url(store, "browse", path=path or None, problems="1" if problems else None)


def node_url(store: Named, address: str, place: str | None = None) -> str:
    return store_url(store, "node", path=address, place=place or None)


def repair_url(store: Named, address: str, place: str | None = None) -> str:
    return store_url(store, "repair", path=address, place=place or None)


def request_url(store: Named, request: Repair) -> str:
    """Return the URL of this request's preview."""
    given = {name: value for name, value in request.choices.items() if value is not False}
    choices = {name: write_key(value) if isinstance(value, tuple) else str(value) for name, value in given.items()}
    return store_url(store, "repair", path=request.address, place=request.place, action=request.action, **choices)


def entry_url(store: Named, entry: str) -> str:
    return reverse("entry", args=(name_of(store), entry))
