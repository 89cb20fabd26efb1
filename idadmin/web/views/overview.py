"""The home page: each store's health, and who is writing its faults."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from idadmin.config.stores import configs, get_config, get_store
from idadmin.findings import audits, inbox
from idadmin.findings.inbox import Selection
from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import StoreError
from idadmin.stores.registry import RULES
from idadmin.web.access import operator_required
from idadmin.web.render import trend_chart

GENTLE = 25
LISTED_WRITERS = 12


@require_safe
def show(request: HttpRequest) -> HttpResponse:
    """Asks no store, so that one that is down cannot hold up the page."""
    writers = inbox.writers(Selection(store=tuple(configs()), severity=("error",)))
    context = {"cards": list(map(_card, configs().values())), "writers": writers[:LISTED_WRITERS], "gentle": GENTLE}
    return render(request, "overview/overview.html", context)


@require_safe
def status(request: HttpRequest, name: str) -> HttpResponse:
    config = get_config(name)
    try:
        store = get_store(name)
        lag = store.lag()
        journal_missing = config.writable and store.has_repairs and not store.journal.exists()
    except StoreError as error:
        return render(request, "overview/status.html", {"problem": str(error)})
    context = {"store": store, "lag": lag and round(lag.total_seconds()), "replica": lag is not None}
    return render(request, "overview/status.html", context | {"journal_missing": journal_missing})


@require_POST
@operator_required
def audit(request: HttpRequest, name: str) -> HttpResponse:
    throttle = min(GENTLE if "gently" in request.POST else 100, settings.AUDIT_THROTTLE)
    audits.start(get_config(name).name, request.user.get_username(), throttle=throttle)
    return redirect("overview")


def _card(config: StoreConfig) -> dict[str, Any]:
    facets = Selection(store=(config.name,)).facets()
    full = audits.last_full(config.name)
    rules = sorted(facets["rule"].items(), key=lambda rule: (RULES[rule[0]].severity, -rule[1]))
    return {
        "config": config,
        "errors": facets["severity"].get("error", 0),
        "warnings": facets["severity"].get("warning", 0),
        "regressed": facets["status"].get("regressed", 0),
        "safe": facets["safe"].get(True, 0),
        "rules": [(RULES[name], count) for name, count in rules],
        "most": max(facets["rule"].values(), default=1),
        "latest": audits.audits_of(config.name).first(),
        "full": full,
        "complete": full and audits.is_complete(full),
        "trend": trend_chart.bars(audits.trend(config.name, trend_chart.SLOTS)),
    }
