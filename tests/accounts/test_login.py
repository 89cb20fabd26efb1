from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def users(db):
    for name in ("oncall", "backup"):
        User.objects.create_user(name, password=PASSWORD)


def attempt(client, name, password=PASSWORD, **headers):
    return client.post("/login/", {"username": name, "password": password, "next": "/account/"}, headers=headers)


@pytest.mark.parametrize("typed", ["oncall", " OnCall "])
def test_the_right_password_leads_to_the_page_that_was_wanted(client, typed):
    assert attempt(client, typed).url == "/account/"
    assert get_user(client).username == "oncall"


@pytest.mark.parametrize("name", ["oncall", "nobody", "nul\0", "x" * 500, ""])
def test_a_wrong_password_signs_nobody_in(client, name):
    assert attempt(client, name, "wrong").status_code == 200
    assert get_user(client).is_anonymous


def test_five_failures_lock_a_user_out_whatever_their_spelling_or_address(client):
    for number, typed in enumerate(["oncall", "ONCALL", "Oncall ", "oncall", "onCall"]):
        attempt(client, typed, "hunter2", X_Forwarded_For=f"192.0.2.{number}", User_Agent=str(number))
    locked = attempt(client, "oncall")
    assert (locked.status_code, get_user(client).is_anonymous) == (429, True)
    assert "Wait 15 minutes" in locked.text
    assert "hunter2" not in str(list(AccessAttempt.objects.values()))

    assert attempt(Client(), "backup").status_code == 302, "others behind the same proxy are not locked out"
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert attempt(client, "oncall").status_code == 302


def test_signing_in_never_leads_to_another_site(client):
    done = client.post("/login/", {"username": "oncall", "password": PASSWORD, "next": "https://elsewhere.test/"})
    assert done.url == "/"


def test_signing_out_ends_the_session(viewer):
    assert viewer.post("/logout/").url == "/login/"
    assert viewer.get("/account/").url == "/login/?next=/account/"


@pytest.mark.parametrize("method", ["get", "post"])
def test_htmx_without_a_session_gets_a_short_message(method):
    answer = getattr(Client(enforce_csrf_checks=True), method)("/account/", headers={"HX-Request": "true"})
    assert (answer.status_code, answer["Content-Type"]) == (401, "text/plain; charset=utf-8")
    assert answer.text == "You are signed out. Reload the page to sign in again."


def test_a_form_sent_without_a_session_returns_to_its_page(client):
    sent = client.post("/users/1/link/", headers={"Referer": "http://testserver/users/1/"})
    assert sent.url == "/login/?next=http%3A//testserver/users/1/"


def test_pages_allow_nothing_inline_or_foreign(client):
    policy = client.get("/login/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert {source for rule in policy.split("; ") for source in rule.split()[1:]} == {"'self'", "'none'"}


@pytest.mark.parametrize("address", ["a" * 20_000, "%E6%97%A5" * 1400])
def test_a_long_address_leads_to_the_sign_in_page(client, address):
    url = f"/stores/portal/node/?path={address}"
    assert client.get(url).url == client.post("/account/", headers={"Referer": url}).url == "/login/"


def test_a_url_that_cannot_be_redirected_or_read_gets_a_message(client, settings, caplog):
    query = "?path=" + "a" * 20_000
    assert "Add a slash" in client.get(f"/stores/portal/node{query}").text
    assert "too many parameters" in client.get("/login/?" + "a=1&" * 2000).text
    assert "too many parameters" in client.get("/login/", {"carried": "a=1&" * 2000}).text
    settings.SECURE_SSL_REDIRECT = True
    assert "https://" in Client().get(f"/stores/portal/node/{query}").text
    assert not [record for record in caplog.records if record.exc_info]
