"""Who may call a view. Every view needs a sign-in unless it is marked `login_not_required`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from idadmin.accounts.roles import Visitor, is_admin, is_operator

View = TypeVar("View", bound=Callable[..., HttpResponseBase])
SIGNED_OUT = "You are signed out. Reload the page to sign in again."


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]) -> Any:
        # htmx would follow a redirect and put the sign-in form inside the page.
        if "HX-Request" in request.headers:
            return HttpResponse(SIGNED_OUT, status=401, content_type="text/plain; charset=utf-8")
        return super().handle_no_permission(request, view_func)


def operator_required(view: View) -> View:
    return _guarded(view, is_operator, "Only an operator can do this. An admin can give you that role.")


def admin_required(view: View) -> View:
    return _guarded(view, is_admin, "Only an admin can do this.")


def _guarded(view: View, allows: Callable[[Visitor], bool], refusal: str) -> View:
    @wraps(view)
    def guard(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not allows(request.user):
            raise PermissionDenied(refusal)
        return view(request, *args, **kwargs)

    return cast(View, guard)
