"""Prometheus metrics. Read from idadmin's own state, so every server gives the same and no store is queried."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from idadmin.config.stores import configs
from idadmin.findings.coverage import coverage_of
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Activity, Status
from idadmin.web.access import plain


@login_not_required
@require_safe
def report_metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return plain("Metrics are off. Set IDADMIN_METRICS_TOKEN to turn them on.\n", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        response = plain("Send IDADMIN_METRICS_TOKEN as a bearer token.\n", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response
    return HttpResponse(generate_latest(StateCollector()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class StateCollector:
    def collect(self) -> Iterator[Metric]:
        yield from _findings()
        yield from _audits()
        yield _outcomes("idadmin_repairs", "repaired")
        yield _outcomes("idadmin_undos", "undone")


def _findings() -> Iterator[Metric]:
    active = GaugeMetricFamily(
        "idadmin_open_findings", "New, open and regressed findings", labels=["store", "severity"]
    )
    regressed = GaugeMetricFamily("idadmin_regressed_findings", "Faults that came back", labels=["store"])
    for store in configs():
        facets = Selection(store=(store,)).facets()
        for severity in ("error", "warning"):
            active.add_metric([store, severity], facets["severity"].get(severity, 0))
        regressed.add_metric([store], facets["status"].get(Status.REGRESSED, 0))
    yield from (active, regressed)


def _audits() -> Iterator[Metric]:
    age = GaugeMetricFamily("idadmin_audit_age_seconds", "Time since the last audit of all rules", labels=["store"])
    complete = GaugeMetricFamily("idadmin_audit_complete", "Whether nothing is left unchecked", labels=["store"])
    for store in configs():
        coverage = coverage_of(store)
        last = coverage.full
        # Infinite, not absent, so that an alert on the age also fires for a store that was never audited.
        seconds = (timezone.now() - last.finished).total_seconds() if last and last.finished else float("inf")
        age.add_metric([store], seconds)
        complete.add_metric([store], coverage.is_complete)
    yield from (age, complete)


def _outcomes(name: str, verb: str) -> Metric:
    family = CounterMetricFamily(name, f"Times that a finding was {verb}", labels=["store"])
    trail = Activity.objects.filter(entry__gt="", verb=verb)
    counts = dict(trail.values_list("finding__store").annotate(Count("id")))
    for store in configs():
        family.add_metric([store], counts.get(store, 0))
    return family
