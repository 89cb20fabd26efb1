"""Every URL: signing in and operation here, the dashboard's pages in `idadmin.web.urls`."""

from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

urlpatterns = [
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("", include("idadmin.web.urls")),
]
