"""A user's own account, and the admins' pages: users and the record of reveals."""

import logging
from dataclasses import dataclass
from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from idadmin.accounts.forms import NewUserForm, RightsForm
from idadmin.accounts.links import make_link
from idadmin.accounts.models import Reveal
from idadmin.accounts.roles import Role, account_of, may_reveal, role_of
from idadmin.web import paging
from idadmin.web.access import admin_required, get_or_post
from idadmin.web.render.page import render_page
from idadmin.web.views.accounts.login import CAME_BY_LINK

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UserPage:
    """A page about one user, with its form or a new sign-in link."""

    person: User
    form: BaseForm | None = None
    link: str = ""


@dataclass(frozen=True)
class AccountPage:
    """One's own rights, and the password form, unless the identity provider signs one in."""

    form: BaseForm | None
    role: Role
    reveals: bool


@dataclass(frozen=True)
class UsersPage:
    """Each user with their role and whether they may reveal, and the form that adds one."""

    rows: list[tuple[User, Role, bool]]
    form: NewUserForm


@dataclass(frozen=True)
class RevealsPage:
    reveals: list[Reveal]
    pager: paging.Pager  # The `before` of the next page.


@get_or_post
def show_account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    # A link is also the way back from a forgotten password.
    asks_old = user.has_usable_password() and CAME_BY_LINK not in request.session
    form_class = PasswordChangeForm if asks_old else SetPasswordForm
    form = None if account_of(user).identity else form_class(user, _posted(request))
    if form and form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render_page(request, "accounts/account.html", AccountPage(form, role_of(user), may_reveal(user)))


@admin_required
@get_or_post
def list_users(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(_posted(request))
    if form.is_valid():
        user = form.save()
        log.info("%s added the user %s as %s", request.user, user, role_of(user))
        return _show_link(request, user)
    users = User.objects.select_related("account").order_by("-is_active", "username")
    rows = [(user, role_of(user), may_reveal(user)) for user in users]
    return render_page(request, "accounts/users.html", UsersPage(rows, form))


@admin_required
@get_or_post
def edit_user(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = RightsForm(user, cast(User, request.user), _posted(request))
    if form.is_valid():
        form.save()
        log.info("%s set the rights of %s to %s", request.user, user, form.cleaned_data)
        messages.success(request, f"The rights of {user} are saved.")
        return redirect("users")
    return render_page(request, "accounts/user.html", UserPage(user, form))


@admin_required
@require_POST
def give_link(request: HttpRequest, user_id: int) -> HttpResponse:
    try:
        return _show_link(request, get_object_or_404(User, pk=user_id))
    except ValidationError as refusal:
        messages.error(request, refusal.message)
        return redirect("user", user_id)


@admin_required
@require_safe
def list_reveals(request: HttpRequest) -> HttpResponse:
    page = RevealsPage(*paging.page_by_id(request, Reveal.objects.all(), newest_first=True))
    return render_page(request, "accounts/reveals.html", page)


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _show_link(request: HttpRequest, user: User) -> HttpResponse:
    link = make_link(user, settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}")
    log.info("%s made a sign-in link for %s", request.user, user)
    return render_page(request, "accounts/new_link.html", UserPage(user, link=link))
