"""Every URL: accounts and operation here, the dashboard's pages in `idadmin.web.urls`."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path, re_path

from idadmin.accounts import links
from idadmin.web.views.accounts import login, users
from idadmin.web.views.ops import health, metrics

urlpatterns = [
    path("", include("idadmin.web.urls")),
    path("login/", login.SignIn.as_view(), name="login"),
    path(f"{links.PREFIX}<slug:token>", login.follow_link, name="login_link"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("oidc/authenticate/", login.leave_for_provider, name="sso"),
    path("oidc/callback/", login.return_from_provider, name="sso_callback"),
    path("account/", users.show_account, name="account"),
    path("users/", users.list_users, name="users"),
    path("users/<int:user_id>/", users.edit_user, name="user"),
    path("users/<int:user_id>/link/", users.give_link, name="user_link"),
    path("reveals/", users.list_reveals, name="reveals"),
    re_path(r"^health/?$", health.report_health, name="health"),
    re_path(r"^metrics/?$", metrics.report_metrics, name="metrics"),
]
