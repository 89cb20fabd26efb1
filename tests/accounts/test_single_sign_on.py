"""Against a real provider on loopback."""

from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from idadmin.accounts.roles import may_reveal, role_of
from idadmin.config.oidc import Provider
from idadmin.demo.postgres import free_port

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")]


@pytest.fixture(scope="module")
def issuer():
    from oidc_provider_mock import run_server_in_thread

    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://localhost:{server.server_port}"


@pytest.fixture(autouse=True)
def provider(settings, issuer):
    groups = {"operators": {"sre"}, "admins": {"leads"}, "revealers": {"security"}}
    settings.PROVIDER = Provider(issuer, "idadmin", "secret", **groups)


@pytest.fixture
def authorize(issuer):
    """Signs in at the provider, and returns the URL to which it sends the browser back."""

    def authorize(client, subject="s1", rewrite=str, **claims):
        requests.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
        there = rewrite(client.get("/oidc/authenticate/?next=/account/").url)
        return requests.post(there, {"sub": subject}, allow_redirects=False).headers["Location"]

    return authorize


def test_groups_set_the_rights_at_every_sign_in(client, authorize):
    assert "Use single sign-on" in client.get("/login/").text
    for groups, expected in [
        (["sre", "security"], ("operator", True)),
        (["sre", "leads"], ("admin", True)),
        ("sre", ("operator", False)),
        (["LEADS", "sre-alumni"], ("viewer", False)),
        (None, ("viewer", False)),
    ]:
        assert client.get(authorize(client, email="oncall@example.com", groups=groups)).url == "/account/"
        assert (role_of(get_user(client)), may_reveal(get_user(client))) == expected
    assert User.objects.get().username == "oncall@example.com"


def test_groups_may_lie_in_a_nested_claim(settings, client, authorize):
    settings.PROVIDER = replace(settings.PROVIDER, groups_claim="realm_access.roles")
    client.get(authorize(client, realm_access={"roles": ["sre"]}, groups=["leads"]))
    assert role_of(get_user(client)) == "operator"


def test_leaving_every_allowed_group_refuses_the_sign_in_and_demotes_open_sessions(settings, client, authorize):
    settings.PROVIDER = replace(settings.PROVIDER, viewers={"staff"})
    client.get(authorize(client, groups=["leads"]))
    later = Client()
    assert "none of the groups" in later.get(authorize(later, groups=[])).text
    assert (get_user(later).is_anonymous, role_of(get_user(client))) == (True, "viewer")


@pytest.mark.parametrize(("claimed", "given"), [("Admin", "Admin-2"), ("cli:root", "cli-root")])
def test_an_identity_takes_over_no_local_account_and_poses_as_no_command(client, authorize, claimed, given):
    User.objects.create_superuser("admin", "admin@example.com")
    client.get(authorize(client, preferred_username=claimed, email="admin@example.com"))
    assert (get_user(client).username, role_of(get_user(client))) == (given, "viewer")
    assert User.objects.get(username="admin").is_superuser


def test_a_provider_user_gets_no_password_and_no_role_from_an_admin(client, authorize, admin):
    client.get(authorize(client))
    client.post("/account/", {"new_password1": "correct horse battery", "new_password2": "correct horse battery"})
    admin.post(f"/users/{get_user(client).pk}/", {"role": "admin", "active": "on"})
    assert (get_user(client).has_usable_password(), role_of(get_user(client))) == (False, "viewer")


def test_a_deactivated_user_stays_out(client, authorize):
    client.get(authorize(client))
    User.objects.update(is_active=False)
    assert "deactivated" in client.get(authorize(client)).text
    assert get_user(client).is_anonymous


def test_an_answer_works_only_once_and_in_the_browser_that_asked(client, authorize):
    back = authorize(client)
    assert [each.get(back).status_code for each in (Client(), client, client)] == [403, 302, 403]


def test_a_token_for_another_sign_in_is_refused(client, authorize):
    assert client.get(authorize(client, rewrite=lambda url: url.replace("nonce=", "nonce=x"))).status_code == 403
    assert not User.objects.exists()


def test_the_provider_returns_to_the_public_address(settings, client, authorize):
    settings.PUBLIC_URL = "https://ids.example.com"
    asked = parse_qs(urlsplit(client.get("/oidc/authenticate/").url).query)
    assert (asked["redirect_uri"], asked["code_challenge_method"]) == (
        ["https://ids.example.com/oidc/callback/"],
        ["S256"],
    )
    assert client.get(authorize(client)).url == "/account/"


def test_a_provider_that_is_down_gets_a_message_and_local_accounts_still_work(settings, client):
    settings.PROVIDER = replace(settings.PROVIDER, issuer=f"http://127.0.0.1:{free_port()}")
    answer = client.get("/oidc/authenticate/")
    assert (answer.status_code, "could not be reached" in answer.text) == (502, True)
    User.objects.create_user("local", password="secret")
    assert client.post("/login/", {"username": "local", "password": "secret"}).status_code == 302
