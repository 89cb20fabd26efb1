import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from idadmin.accounts import links
from idadmin.accounts.models import Account, SignInLink
from idadmin.accounts.roles import Role, role_of
from idadmin.cli.login_link import login_link

pytestmark = pytest.mark.django_db


@pytest.fixture
def link():
    return links.make_link(User.objects.create_user("oncall"), "")


def test_a_link_signs_in_once(client, link):
    assert link.rpartition("/")[2] not in str(list(SignInLink.objects.values()))
    assert client.get(link).url == "/"
    assert get_user(client).username == "oncall"
    second = Client()
    assert second.get(link).status_code == 403
    assert get_user(second).is_anonymous


def test_an_expired_link_is_refused(client, link):
    SignInLink.objects.update(expires=timezone.now())
    assert "has expired" in client.get(link).text
    assert get_user(client).is_anonymous


def test_the_link_of_a_deactivated_user_is_refused(client, link):
    User.objects.update(is_active=False)
    assert client.get(link).status_code == 403


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("head", {}),
        ("get", {"User-Agent": "Slackbot-LinkExpanding 1.0"}),
        ("get", {"User-Agent": "Mozilla/5.0 SkypeUriPreview Preview/0.5"}),
        ("get", {"Sec-Purpose": "prefetch;prerender"}),
    ],
)
def test_a_preview_does_not_use_the_link_up(client, link, method, headers):
    getattr(client, method)(link, headers=headers)
    assert get_user(client).is_anonymous
    assert client.post(link, headers=headers).url == "/"


def test_the_command_adds_an_unknown_user_as_a_viewer(client, capsys):
    login_link(" oncall ")
    printed = capsys.readouterr()
    client.get(printed.out.strip())
    assert (get_user(client).username, role_of(get_user(client))) == ("oncall", "viewer")
    assert "the new user oncall (viewer)" in printed.err


def test_the_command_changes_a_role_only_when_asked(settings, operator, capsys):
    settings.PUBLIC_URL = "https://ids.example.com"
    login_link("Operator")
    assert capsys.readouterr().out.startswith("https://ids.example.com/login/link/")
    assert role_of(User.objects.get()) == "operator"
    login_link("operator", Role.ADMIN)
    assert role_of(User.objects.get()) == "admin"


@pytest.mark.parametrize("name", ["cli:root", "cli\N{FULLWIDTH COLON}root", "", "two words", "x" * 200, "gone", "sso"])
def test_the_command_refuses_bad_names_and_users_who_may_not_use_a_link(name):
    User.objects.create_user("gone", is_active=False)
    Account.objects.create(user=User.objects.create_user("sso"), identity="issuer subject")
    with pytest.raises(SystemExit, match="2"):
        login_link(name, Role.ADMIN)
    assert (User.objects.count(), SignInLink.objects.count()) == (2, 0)
    assert not User.objects.filter(is_superuser=True)


def test_a_viewer_named_admin_is_not_made_the_first_admin():
    User.objects.create_user("Admin", password="secret")
    first = links.first_admin()
    assert (first.username, first.is_superuser, links.first_admin()) == ("admin-2", True, first)
    assert not links.an_admin_can_sign_in()
    first.set_password("secret")
    first.save()
    assert links.an_admin_can_sign_in()


def test_a_newer_link_ends_the_older_one_and_no_other_users(client, link):
    other = links.make_link(User.objects.create_user("other"), "")
    newer = links.make_link(User.objects.get(username="oncall"), "")
    assert [Client().get(each).status_code for each in (link, newer, other)] == [403, 302, 302]


def test_a_new_password_ends_the_link(viewer):
    link = links.make_link(viewer.user, "")
    viewer.post("/account/", {"new_password1": "correct horse battery", "new_password2": "correct horse battery"})
    assert (Client().get(link).status_code, get_user(viewer).username) == (403, "viewer")


def test_djangos_own_password_command_ends_the_link(client, link, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "correct horse battery")
    call_command("changepassword", "oncall")
    assert client.get(link).status_code == 403


def test_reactivation_revives_no_link_and_no_session(viewer, admin):
    link, page = links.make_link(viewer.user, ""), f"/users/{viewer.user.pk}/"
    admin.post(page, {"role": "viewer"})
    admin.post(page, {"role": "viewer", "active": "on"})
    assert User.objects.get(username="viewer").is_active
    assert [each.get("/account/").status_code for each in (viewer, admin)] == [302, 200]
    assert Client().get(link).status_code == 403


def test_a_new_role_ends_no_link_and_no_session(viewer, admin):
    link = links.make_link(viewer.user, "")
    admin.post(f"/users/{viewer.user.pk}/", {"role": "operator", "active": "on"})
    assert (role_of(get_user(viewer)), Client().get(link).status_code) == ("operator", 302)
