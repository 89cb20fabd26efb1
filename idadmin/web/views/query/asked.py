"""What a request to one of the query's pages asks for."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.http import HttpRequest

from idadmin.config.stores import get_store
from idadmin.query.terms import read_query, split_terms
from idadmin.stores import Store
from idadmin.stores.types import NodeQuery
from idadmin.web import params
from idadmin.web.render.query_links import QueryLinks

STEP_SECONDS = 0.3
# After this many steps, a scan waits to be asked, so an open tab cannot keep a store busy.
STEPS_BEFORE_PAUSE = 100


@dataclass(frozen=True)
class Asked:
    store: Store
    wanted: NodeQuery
    links: QueryLinks
    now: datetime  # Later steps count ages back from the same time.

    def url(self, page: str, /, **more: object) -> str:
        """Return the URL of a later step of this run."""
        return self.links.url(page, now=self.now.isoformat(), **more)


def get_asked(request: HttpRequest, name: str) -> Asked:
    now = params.date(request.GET.get("now", ""), "now") or datetime.now(UTC).replace(microsecond=0)
    text = request.GET.get("q", "")
    wanted, store = read_query(text, request.GET.getlist("field"), now), get_store(name)
    return Asked(store, wanted, QueryLinks(store.name, tuple(split_terms(text)), wanted.fields), now)
