"""Who may call a view. Every view needs a sign-in unless it is marked `login_not_required`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.shortcuts import render

from idadmin.accounts.roles import OPERATORS_ONLY, Visitor, is_admin, is_operator

View = TypeVar("View", bound=Callable[..., HttpResponseBase])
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
    return render(request, "403.html", {"exception": message}, status=403)


def operator_required(view: View) -> View:
    return _guarded(view, is_operator, OPERATORS_ONLY)


def admin_required(view: View) -> View:
    return _guarded(view, is_admin, "Only an admin can do this.")


def _guarded(view: View, allows: Callable[[Visitor], bool], refusal: str) -> View:
    @wraps(view)
    def guard(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not allows(request.user):
            raise PermissionDenied(refusal)
        return view(request, *args, **kwargs)

    return cast(View, guard)
