"""Answers with 503 and the cause when idadmin's own database fails, whether in a view or in a middleware."""

import sys
import time
from typing import Any

from django.contrib.sessions.exceptions import SessionInterrupted
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from idadmin.config.state_errors import is_disk_full, is_state_error

FULL = "The disk that holds idadmin's own state is full. Free some space there."
BROKEN = "idadmin's own database cannot be read or written. The server's log has the cause."
ADVICE = "If you were applying a repair, the store's journal says whether it ran."
CAUSE = "idadmin.state_error"
FULL_FOR_SECONDS = 30

_full_until = 0.0


def public_cause(error: BaseException) -> str:
    return FULL if is_disk_full(error) else BROKEN


def was_full_just_now() -> bool:
    """A small write can succeed on a disk that has just refused a page's."""
    return time.monotonic() < _full_until


@receiver(got_request_exception)
def _note_cause(request: HttpRequest, **_: Any) -> None:
    global _full_until
    if (error := sys.exception()) and is_state_error(error):
        request.META[CAUSE] = public_cause(error)
        if request.META[CAUSE] == FULL:
            _full_until = time.monotonic() + FULL_FOR_SECONDS


class StateErrorMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if cause := request.META.get(CAUSE):
            page = {"status": 503, "heading": "idadmin cannot use its state", "message": f"{cause} {ADVICE}"}
            # Without the request, because the page's shell would read the user from the state.
            response = HttpResponse(render_to_string("ops/state_error.html", page), status=503)
            add_never_cache_headers(response)
        return response


class StrictSessionMiddleware(SessionMiddleware):
    """Django takes any failure to update a session for a sign-out in another tab, and answers 400."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        try:
            return super().process_response(request, response)
        except SessionInterrupted as interrupted:
            cause = interrupted.__context__ and interrupted.__context__.__context__
            # A session that is really gone gives an error of Django's own, with no driver's error behind it.
            if cause and is_state_error(cause) and cause.__cause__:
                raise cause from cause.__cause__
            raise
