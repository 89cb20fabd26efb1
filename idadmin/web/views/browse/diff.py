"""Two versions of a node, or the rows of a duplicate, side by side."""

from dataclasses import dataclass
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from idadmin.content import diff
from idadmin.stores.types import Snapshot, Version
from idadmin.web.access import get_or_post
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.content import Comparison
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.page import render_page
from idadmin.web.views.browse.content import Masking, get_node, masking, read_snapshots, reveals
from idadmin.web.views.browse.history import NodeContext


class DiffSide(NamedTuple):
    version: Version
    colour: str
    url: str

    @property
    def label(self) -> str:
        return render_to_string("browse/side.html", self._asdict())


class DiffCard(NamedTuple):
    comparison: Comparison
    masking: Masking
    url: str
    left: DiffSide
    right: DiffSide

    @property
    def compares_keys(self) -> bool:
        """Neither of two keys is the old one, so they get their lanes' colours instead of red and green."""
        return self.left.colour != self.right.colour


@dataclass(frozen=True)
class DiffPage(NodeContext):
    """Two versions compared, and the URL that swaps them."""

    compared: DiffCard
    swapped: str


@get_or_post
def show_diff(request: HttpRequest, name: str) -> HttpResponse:
    about = get_node(request, name)
    left, right = read_snapshots(request, about, "left", "right")
    swapped = about.diff_url(right.version.ref, left.version.ref)
    page = DiffPage(about.store, about.node, diff_card(request, about, left, right), swapped)
    return render_page(request, "browse/diff_card.html" if wants_fragment(request) else "browse/diff.html", page)


def diff_card(request: HttpRequest, about: NodeContext, left: Snapshot, right: Snapshot) -> DiffCard:
    content, versions = diff(left.content, right.content, reveals(request)), (left.version, right.version)
    lanes = Lanes([version.key for version in versions], [row.key for row in about.node.rows])
    return DiffCard(
        Comparison(content, left.columns.diff(right.columns)),
        masking(request, content.masked),
        about.diff_url(left.version.ref, right.version.ref),
        *(DiffSide(version, lanes.colour(version.key), about.content_url(version.ref)) for version in versions),
    )
