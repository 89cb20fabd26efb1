"""“Roll back…”: from a query and a time to a batch of reverts."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.content.texts import masked
from idadmin.jobs.models import Job
from idadmin.query.terms import read_query
from idadmin.repairs import rollback
from idadmin.stores import BadInput, check_text
from idadmin.text.parse import read_date
from idadmin.text.phrases import exact_instant
from idadmin.web import params
from idadmin.web.access import get_or_post
from idadmin.web.render import links
from idadmin.web.render.page import render_page


@dataclass(frozen=True)
class RollbackPage:
    store: str
    terms: str
    now: datetime  # The ages in the terms count back from it, as they did on the query's page.
    as_of: str
    revives: bool = False
    problem: str = ""
    job: Job | None = None  # While it selects.

    @property
    def query_url(self) -> str:
        return links.store_url(self.store, "query", q=self.terms)


@get_or_post
def show_rollback(request: HttpRequest, name: str) -> HttpResponse:
    store, given = get_store(name), request.POST if request.method == "POST" else request.GET
    now = params.date(given.get("now", ""), "now") or datetime.now(UTC)
    rollback.check_reverts(store)
    if request.method != "POST":
        terms = params.text(request, "q", "query")
        after = read_query(terms, now=now).after
        # A write at that very instant matches `after:`, so it has to be taken back too.
        as_of = exact_instant(after - timedelta.resolution) if after and after.year > 1 else ""
        return render_page(request, "repairs/rollback.html", RollbackPage(store.name, terms, now, as_of))
    actor = Actor.of(request.user)
    actor.require_operator()
    terms, as_of = (check_text(request.POST.get(field, ""), field).strip() for field in ("q", "as_of"))
    revives = "revive" in request.POST
    try:
        job = rollback.start(actor, store, rollback.Rollback(terms, now, read_date(as_of), revives))
    except BadInput as error:
        page = RollbackPage(store.name, terms, now, as_of, revives, str(error))
        return render_page(request, "repairs/rollback.html", page, status=400)
    return redirect("rollback_job", job.id)


@require_safe
def show_selection(request: HttpRequest, id: int) -> HttpResponse:
    job = get_object_or_404(Job, id=id, kind=rollback.KIND)
    if job.status == Job.Status.DONE:
        return redirect("batch", job.result["batch"])
    asked = rollback.Rollback.of(job)
    problem = "" if job.is_open else f"The preview did not finish, and nothing was changed. {job.note}"
    as_of, running = exact_instant(asked.as_of), job if job.is_open else None
    terms = asked.terms if job.by == Actor.of(request.user).name else masked(asked.terms)
    page = RollbackPage(job.store, terms, asked.now, as_of, asked.revives, problem, running)
    return render_page(request, "repairs/rollback.html", page)
