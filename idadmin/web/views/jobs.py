"""A job's live progress, and its stop button."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.web.access import operator_required
from idadmin.web.render.page import render_page


@dataclass(frozen=True)
class JobProgress:
    job: Job
    in_place: bool


@require_safe
def show_progress(request: HttpRequest, id: int) -> HttpResponse:
    """When the job ends, the page reloads. One that is being typed in asks for an event instead."""
    job = get_object_or_404(Job, id=id)
    in_place = "in_place" in request.GET
    if job.is_open:
        return render_page(request, "parts/job.html", JobProgress(job, in_place))
    return trigger_client_event(HttpResponse(status=204), "finished") if in_place else HttpResponseClientRefresh()


@require_POST
@operator_required
def stop_job(request: HttpRequest, id: int) -> HttpResponse:
    queue.stop(get_object_or_404(Job, id=id), request.user.get_username())
    return HttpResponse(status=204)
