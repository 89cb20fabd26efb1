"""One version's content, to read or to download. A GET masks its secrets; a POST reveals them, and is recorded."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from idadmin.accounts.reveals import record_reveal
from idadmin.accounts.roles import may_reveal
from idadmin.config.stores import get_store
from idadmin.content import Rendered, as_json, render
from idadmin.content.references import shown_strings, strings_in
from idadmin.stores.types import REVERT, Snapshot, Version
from idadmin.web import params
from idadmin.web.access import get_or_post
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links
from idadmin.web.render.page import render_page
from idadmin.web.render.references import NamedAddresses, named_addresses
from idadmin.web.views.browse.history import NodeContext

_FILE_NAME_LENGTH = 80
Masking = Literal["none", "masked", "revealable", "revealed"]


class ContentCard(NamedTuple):
    rendered: Rendered
    masking: Masking
    url: str
    download: str
    references: NamedAddresses


@dataclass(frozen=True)
class ContentPage(NodeContext):
    """One version: its content, and the name and masked text of each other column."""

    content: ContentCard
    version: Version
    columns: list[tuple[str, str | None]]

    @property
    def restore_url(self) -> str:
        """The preview of a revert to this version. Empty if it is the current one."""
        version, node = self.version, self.node
        numbered = [(row.key, row.version, row.written) for row in node.rows if row.live]
        if (
            version.is_current
            or (version.key, version.number, version.written) in numbered
            or not self.store.can(REVERT)
        ):
            return ""
        return links.store_url(
            self.store, "repair", path=node.address, place=node.place, action=REVERT, ref=version.ref
        )


@get_or_post
def show_content(request: HttpRequest, name: str) -> HttpResponse:
    about = get_node(request, name)
    [stored] = read_snapshots(request, about, "ref")
    card = content_card(request, about, stored)
    page = ContentPage(about.store, about.node, card, stored.version, stored.columns.shown())
    return render_page(request, "browse/content_card.html" if wants_fragment(request) else "browse/content.html", page)


@get_or_post
def download_content(request: HttpRequest, name: str) -> HttpResponse:
    about = get_node(request, name)
    [stored] = read_snapshots(request, about, "ref")
    text = as_json(stored.content, reveals(request))
    stem = slugify(about.node.address.replace(about.store.separator, " "))[-_FILE_NAME_LENGTH:] or "content"
    headers = {"Content-Disposition": content_disposition_header(True, f"{stem}.json")}
    return HttpResponse(text.encode(errors="backslashreplace"), "application/json", headers=headers)


def get_node(request: HttpRequest, name: str) -> NodeContext:
    store = get_store(name)
    return NodeContext(store, store.node(params.address(request), params.text(request, "place") or None))


def reveals(request: HttpRequest) -> bool:
    return request.method == "POST"


def masking(request: HttpRequest, has_secrets: bool) -> Masking:
    if reveals(request):
        return "revealed"
    if not has_secrets:
        return "none"
    return "revealable" if may_reveal(request.user) else "masked"


def read_snapshots(request: HttpRequest, about: NodeContext, *names: str) -> list[Snapshot]:
    """Read the versions that these parameters name, after checking and recording a request to reveal them."""
    if reveals(request) and not may_reveal(request.user):
        raise PermissionDenied("Revealing masked values takes a permission, which an admin can give you.")
    refs = [params.token(request, name) for name in names]
    stored = about.store.snapshots(about.node, refs)
    for ref in refs if reveals(request) else ():
        record_reveal(request.user, about.store.name, about.node.place, f"{about.node.address} ({ref})")
    return stored


def content_card(request: HttpRequest, about: NodeContext, stored: Snapshot) -> ContentCard:
    rendered, ref = render(stored.content, reveals(request)), stored.version.ref
    urls = about.content_url(ref), about.content_url(ref, "download")
    # A revealed value gives no link: it would travel in a URL.
    strings = shown_strings(stored.content) if reveals(request) else strings_in(rendered.value)
    return ContentCard(rendered, masking(request, bool(rendered.masked)), *urls, references_of(about, strings))


def references_of(about: NodeContext, strings: Iterable[tuple[str, str]]) -> NamedAddresses:
    own = {about.node.address, *(row.address for row in about.node.rows)}
    return named_addresses(about.store, own, strings, about.node.links)
