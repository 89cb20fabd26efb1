"""The home page: what is urgent, then each store's health and the causes of its errors."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from idadmin.config.stores import configs, get_config, get_store
from idadmin.findings import audits, inbox
from idadmin.findings.coverage import Coverage, coverage_of
from idadmin.findings.inbox import Selection
from idadmin.repairs import approvals
from idadmin.repairs.models import Approval
from idadmin.stores import Store, StoreConfig, StoreError
from idadmin.stores.registry import RULES
from idadmin.stores.types import Rule
from idadmin.web.access import operator_required
from idadmin.web.render import trend_chart
from idadmin.web.render.page import render_page
from idadmin.web.views.findings.filters import Group, groups_of

GENTLE = 25
LISTED = 6
STILL_WRITING = timedelta(hours=24)


@dataclass(frozen=True)
class StoreCard:
    """A store's open findings, and how much of it the audits have checked."""

    config: StoreConfig
    counts: dict[str, dict[Any, int]]  # By facet and value.
    coverage: Coverage
    trend: list[trend_chart.Bar]

    @property
    def rules(self) -> list[tuple[Rule, int, int]]:
        """Each broken rule, its count, and that as a percentage of the highest count."""
        counts = self.counts["rule"]
        rules = [(RULES[name], count, round(100 * count / max(counts.values()))) for name, count in counts.items()]
        return sorted(rules, key=lambda rule: (rule[0].severity, -rule[1]))

    @property
    def safe(self) -> int:
        return self.counts["safe"].get(True, 0)

    @property
    def is_clean(self) -> bool:
        return self.coverage.is_complete and "error" not in self.counts["severity"]


class Causes(NamedTuple):
    """The first groups of a list, how many more it has, and the inbox's filters for all of them."""

    groups: list[Group]
    more: int
    query: str


@dataclass(frozen=True)
class OverviewPage:
    cards: list[StoreCard]
    writing: Causes
    regressed: Causes
    earlier: Causes
    waiting: list[Approval]
    gentle: int = GENTLE

    @property
    def is_calm(self) -> bool:
        return not (self.writing.groups or self.regressed.groups or self.waiting)

    @property
    def unchecked(self) -> list[str]:
        return [card.config.name for card in self.cards if not card.coverage.is_complete]


@dataclass(frozen=True)
class StoreStatus:
    """A connected store, or the `problem` with connecting. Only a replica has a `lag`, in seconds."""

    store: Store | None = None
    lag: int | None = None
    journal_missing: bool = False
    problem: str = ""


@require_safe
def show_overview(request: HttpRequest) -> HttpResponse:
    """Query no store, so that one that is down cannot hold up the page."""
    stores, recently = tuple(configs()), timezone.now() - STILL_WRITING
    writing, earlier = [], []
    for writer in inbox.writers(Selection(store=stores)):
        if writer.last and writer.last >= recently:
            writing.append(writer)
        elif writer.definition.severity == "error":
            earlier.append(writer)
    page = OverviewPage(
        cards=list(map(_card, configs().values())),
        writing=_causes(writing, whole=f"after={recently:%FT%H:%M}"),
        regressed=_causes(inbox.writers(Selection(("regressed",), stores)), "status=regressed"),
        earlier=_causes(earlier, whole="severity=error"),
        waiting=[approval for approval in approvals.outstanding() if not approval.approved_at],
    )
    return render_page(request, "overview/overview.html", page)


@require_safe
def show_status(request: HttpRequest, name: str) -> HttpResponse:
    config = get_config(name)
    try:
        store = get_store(name)
        lag = store.lag()
        journal_missing = config.writable and store.has_repairs and not store.journal.exists()
        status = StoreStatus(store, None if lag is None else round(lag.total_seconds()), journal_missing)
    except StoreError as error:
        status = StoreStatus(problem=str(error))
    return render_page(request, "overview/status.html", status)


@require_POST
@operator_required
def start_audit(request: HttpRequest, name: str) -> HttpResponse:
    throttle = min(GENTLE if "gently" in request.POST else 100, settings.AUDIT_THROTTLE)
    audits.start(get_config(name).name, request.user.get_username(), throttle=throttle)
    return redirect("overview")


def _causes(writers: list[inbox.Writer], within: str = "", whole: str = "") -> Causes:
    return Causes(groups_of(writers[:LISTED], QueryDict(within)), max(0, len(writers) - LISTED), whole or within)


def _card(config: StoreConfig) -> StoreCard:
    counts = Selection(store=(config.name,)).facets()
    trend = trend_chart.bars(audits.trend(config.name, trend_chart.SLOTS))
    return StoreCard(config, counts, coverage_of(config.name), trend)
