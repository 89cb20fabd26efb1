"""Whether this server can work. No store is queried: one that is down must not take the dashboard out of service."""

import logging

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.config.state import check_writable
from idadmin.config.state_errors import describe
from idadmin.web import state_errors
from idadmin.web.access import plain

log = logging.getLogger(__name__)


@login_not_required
@require_safe
def report_health(request: HttpRequest) -> HttpResponse:
    try:
        User.objects.exists()
        check_writable()
    except Error as error:
        log.error("%s", describe(error))
        return plain(f"{state_errors.public_cause(error)}\n", 503)
    return plain(f"{state_errors.FULL}\n", 503) if state_errors.was_full_just_now() else plain("ok\n")
