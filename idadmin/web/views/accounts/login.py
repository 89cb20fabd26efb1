"""The three ways in: a password, a one-time link, and the identity provider."""

import logging
import re
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from idadmin.accounts import links, oidc
from idadmin.accounts.backends import SESSION_BACKEND
from idadmin.accounts.roles import role_of
from idadmin.web.access import get_or_post
from idadmin.web.middleware import ErrorPage
from idadmin.web.render.page import render_page

CAME_BY_LINK = "came_by_link"
PREVIEWERS = re.compile(r"bot\b|preview|crawler|spider|slack|externalhit|whatsapp|ms-office", re.IGNORECASE)

log = logging.getLogger(__name__)


class PasswordForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "The user name or the password is wrong."}


class SignIn(LoginView):
    template_name = "accounts/login.html"
    form_class = PasswordForm
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"provider": bool(settings.PROVIDER)}


@login_not_required
@get_or_post
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    if request.method != "POST" and _is_preview(request):
        # A browser throws away a prefetched error, and asks again when the person really opens the link.
        return render(request, "accounts/link.html", status=503 if _prefetches(request) else 200)
    if user := links.redeem(token):
        auth.login(request, user, SESSION_BACKEND)
        request.session[CAME_BY_LINK] = True
        return redirect("overview")
    cause = "This link is used up, has expired, or was ended by a newer link or a change to the account."
    return _refuse(request, f"{cause} `idadmin login-link USER` prints a new one.")


@login_not_required
@require_GET
def leave_for_provider(request: HttpRequest) -> HttpResponse:
    try:
        return oidc.begin(request)
    except PermissionDenied as refusal:
        return _refuse(request, str(refusal), 502)


@login_not_required
@require_GET
def return_from_provider(request: HttpRequest) -> HttpResponse:
    wanted = request.session.get("oidc_login_next")
    try:
        auth.login(request, oidc.finish(request), SESSION_BACKEND)
    except PermissionDenied as refusal:
        return _refuse(request, str(refusal))
    return redirect(wanted or "overview")


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    message = f"Too many wrong passwords for this user. Wait {minutes} minutes, or ask an admin for a sign-in link."
    return _refuse(request, message, 429)


@receiver(auth.user_logged_in)
def log_sign_in(request: HttpRequest, user: User, **details: Any) -> None:
    log.info("%s signed in as %s", user, role_of(user))
    request.session.clear_expired()


def _is_preview(request: HttpRequest) -> bool:
    """Chat programs and browsers fetch a pasted link before anyone opens it."""
    agent = request.headers.get("User-Agent", "")
    return request.method == "HEAD" or _prefetches(request) or bool(PREVIEWERS.search(agent))


def _prefetches(request: HttpRequest) -> bool:
    return any(header in request.headers for header in ("Sec-Purpose", "Purpose", "X-Purpose"))


def _refuse(request: HttpRequest, message: str, status: int = 403) -> HttpResponse:
    return render_page(request, "accounts/refused.html", ErrorPage(status, "Cannot sign in", message), status=status)
