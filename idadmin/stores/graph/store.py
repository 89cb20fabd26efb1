"""The `graph` kind of store."""

from idadmin.stores.base import Store
from idadmin.stores.graph import urls
from idadmin.stores.graph.rules import RULES


class GraphStore(Store):
    kind = "graph"
    rules = RULES
    separator = "/"

    @staticmethod
    def accepts(url: str) -> bool:
        return urls.SCHEME.match(url) is not None

    @staticmethod
    def locate(url: str) -> tuple[str, str]:
        location = urls.read_url(url)
        return location.server, location.database or "neo4j"
