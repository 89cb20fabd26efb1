"""Whether this server can work. No store is queried: one that is down must not take the dashboard out of service."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.web.access import plain


@login_not_required
@require_safe
def report_health(request: HttpRequest) -> HttpResponse:
    try:
        User.objects.exists()
    except Error:
        return plain("idadmin's own database does not answer\n", 503)
    return plain("ok\n")
