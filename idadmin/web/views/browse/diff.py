"""Two versions of a node, or the rows of a duplicate, side by side."""

from dataclasses import dataclass
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from idadmin.content import Content, Diff, diff
from idadmin.stores.types import Version
from idadmin.web.access import get_or_post
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.page import render_page
from idadmin.web.views.browse.content import Masking, get_node, get_version, masking, read_content, reveals
from idadmin.web.views.browse.history import NodeContext, VersionRef


class DiffSide(NamedTuple):
    ref: VersionRef
    stored: Content
    version: Version | None
    colour: str
    url: str

    @property
    def label(self) -> str:
        return render_to_string("browse/side.html", self._asdict())


class DiffCard(NamedTuple):
    diff: Diff
    masking: Masking
    url: str
    left: DiffSide
    right: DiffSide

    @property
    def compares_keys(self) -> bool:
        """Neither of two keys is the old one, so they get their lanes' colours instead of red and green."""
        return bool(self.left.colour and self.right.colour) and self.left.colour != self.right.colour


@dataclass(frozen=True)
class DiffPage(NodeContext):
    """Two versions compared, and the URL that swaps them."""

    compared: DiffCard
    swapped: str


@get_or_post
def show_diff(request: HttpRequest, name: str) -> HttpResponse:
    about, versions = get_node(request, name), [get_version(request, "left"), get_version(request, "right")]
    left, right = (diff_side(about, version, read_content(request, about, version)) for version in versions)
    page = DiffPage(about.store, about.node, diff_card(request, about, left, right), about.diff_url(*versions[::-1]))
    return render_page(request, "browse/diff_card.html" if wants_fragment(request) else "browse/diff.html", page)


def diff_side(about: NodeContext, wanted: VersionRef, stored: Content) -> DiffSide:
    version = about.describe(wanted)
    colour = Lanes([version.key], [row.key for row in about.node.rows]).colour(version.key) if version else ""
    return DiffSide(wanted, stored, version, colour, about.content_url(wanted))


def diff_card(request: HttpRequest, about: NodeContext, left: DiffSide, right: DiffSide) -> DiffCard:
    found = diff(left.stored, right.stored, reveals(request))
    return DiffCard(found, masking(request, bool(found.masked)), about.diff_url(left.ref, right.ref), left, right)
