"""Who may call a view. Every view needs a sign-in unless it is marked `login_not_required`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, DisallowedRedirect, PermissionDenied, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import iri_to_uri
from django.views.decorators.http import require_http_methods

from idadmin.accounts.roles import OPERATORS_ONLY, Visitor, is_admin, is_operator
from idadmin.web.middleware import CARRIED, show_error

PROBES = ("/health", "/metrics")
LONGEST_REDIRECT = 16384  # Django raises an error beyond this.
LONGEST_NEXT = 2048  # Django's sign-in page does not return to a longer URL.


def plain(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(text, status=status, content_type="text/plain; charset=utf-8")


class LongUrlMiddleware(MiddlewareMixin):
    """Answers first where Django's own middleware would raise an error and log its traceback."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            QueryDict(request.GET.get(CARRIED))
        except TooManyFieldsSent:
            return plain("This URL has too many parameters.", 414)
        is_redirected = settings.SECURE_SSL_REDIRECT and not request.is_secure()
        if is_redirected and len(settings.PUBLIC_URL + request.get_full_path()) > LONGEST_REDIRECT:
            return plain("This URL is too long to redirect. Open it with https://.", 414)
        return None


class KnownHostMiddleware(CommonMiddleware):
    def process_request(self, request: HttpRequest) -> Any:
        # Load balancers and Prometheus call each server by its own address.
        if request.path.removesuffix("/") in PROBES:
            return None
        try:
            return super().process_request(request)
        except DisallowedHost:
            return plain("idadmin does not know this host name. Set IDADMIN_URL to the address that people open.", 400)

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        try:
            return super().process_response(request, response)
        except DisallowedRedirect:
            return plain("This URL is too long to redirect. Add a slash to its path.", 414)


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]) -> Any:
        # htmx would follow a redirect and put the sign-in form inside the page.
        if "HX-Request" in request.headers:
            return plain("You are signed out. Reload the page to sign in again.", 401)
        # A POST's URL may not answer the GET that follows the sign-in.
        wanted = request.headers.get("Referer", "/") if request.method == "POST" else request.get_full_path()
        if len(iri_to_uri(wanted)) > LONGEST_NEXT:
            return redirect(settings.LOGIN_URL)
        return redirect_to_login(wanted)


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
