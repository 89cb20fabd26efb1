"""Who may call a view. Every view needs a sign-in unless it is marked `login_not_required`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.views.decorators.http import require_http_methods

from idadmin.accounts.roles import OPERATORS_ONLY, Visitor, is_admin, is_operator
from idadmin.web.middleware import show_error

PROBES = ("/health", "/metrics")


def plain(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(text, status=status, content_type="text/plain; charset=utf-8")


class KnownHostMiddleware(CommonMiddleware):
    def process_request(self, request: HttpRequest) -> Any:
        # Load balancers and Prometheus call each server by its own address.
        if request.path.removesuffix("/") in PROBES:
            return None
        try:
            return super().process_request(request)
        except DisallowedHost:
            return plain("idadmin does not know this host name. Set IDADMIN_URL to the address that people open.", 400)


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]) -> Any:
        # htmx would follow a redirect and put the sign-in form inside the page.
        if "HX-Request" in request.headers:
            return plain("You are signed out. Reload the page to sign in again.", 401)
        if request.method == "POST":  # Its URL may not answer the GET that follows the sign-in.
            return redirect_to_login(request.headers.get("Referer", "/"))
        return super().handle_no_permission(request, view_func)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = f"Nothing was done, because the form is out of date. Reload its page and try again. ({reason})"
    if "HX-Request" in request.headers:
        return plain(message, 403)
    return show_error(request, 403, "Not allowed", message)


def _require(allows: Callable[[Visitor], bool], refusal: str, user: Any) -> bool:
    if not allows(user):
        raise PermissionDenied(refusal)
    return True


operator_required = user_passes_test(partial(_require, is_operator, OPERATORS_ONLY))
admin_required = user_passes_test(partial(_require, is_admin, "Only an admin can do this."))
get_or_post = require_http_methods(["GET", "HEAD", "POST"])
