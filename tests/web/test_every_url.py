"""Walks the whole URLconf, so a URL added later is covered: it must be guarded, or be named here."""

import re

import pytest
from django.apps import apps
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from idadmin.findings.inbox import Selection
from tests.repairs.helpers import batch_of
from tests.support.incidents import audit, duplicate, repair
from tests.support.repairs import operator

PUBLIC = {"login", "login_link", "logout", "sso", "sso_callback", "health", "metrics"}
FOR_ADMINS = {"users", "user", "user_link", "reveals"}
POSTED_BY_ANYONE = {"account"}
POSTED_TO_REVEAL = {"content", "download", "diff"}
TOKEN = "a" * 32
TO_SIGN_IN = "to the sign-in page"


def patterns(resolver):
    for each in resolver.url_patterns:
        yield from patterns(each) if isinstance(each, URLResolver) else [each]


@pytest.fixture
def site(portal, mesh_db, admin):
    """Every URL by name, each leading to something that exists if this fixture knows what it takes."""
    path = duplicate(mesh_db, "open")
    entry = repair(portal, duplicate(mesh_db, "mended")).entry
    job = audit(portal)
    batch = batch_of(operator(), "portal", Selection(store=("portal",)))
    finding = Selection().findings().get()
    ids = {"finding": finding.id, "act": finding.id, "job": job.id, "stop": job.id, "batch": batch.id}
    ids |= dict.fromkeys(["undo_batch", "report", "batch_changes", "prepare_again"], batch.id)
    ids |= {"entry": entry.id, "undo": entry.id}
    urls = {}
    for pattern in patterns(get_resolver()):
        assert pattern.name not in (None, *urls), f"{pattern} needs a name of its own"
        known = {"name": "portal", "user_id": admin.user.pk, "id": ids.get(pattern.name, 1)}
        arguments = {name: known.get(name, 1) for name in pattern.pattern.regex.groupindex}
        urls[pattern.name] = f"{reverse(pattern.name, kwargs=arguments)}?path={path}"
    return urls


def walk(client, site, method, token=False):
    """What each URL answers: its status, or TO_SIGN_IN for a redirect to the sign-in page."""
    answers = {}
    for name, url in site.items():
        client.cookies["csrftoken"] = TOKEN
        answer = getattr(client, method)(url, headers={"X-CSRFToken": TOKEN} if token else {})
        answer.getvalue()
        to_sign_in = re.match(r"/login/\?", answer.get("Location", ""))
        answers[name] = TO_SIGN_IN if to_sign_in else answer.status_code
    return answers


def those(answers, *statuses):
    return {name for name, status in answers.items() if status in statuses}


def everything(db):
    kept = [model for model in apps.get_models() if model._meta.app_label != "sessions"]
    journal = db.sql("SELECT count(*) FROM idadmin_journal.entries")
    return db.checksums(), journal, {model: list(model.objects.order_by("pk").values()) for model in kept}


def test_every_url_keeps_out_whom_it_must(site, mesh_db, signed_in):
    nobody = Client(enforce_csrf_checks=True)
    viewer, operator = (signed_in(role, role, enforce_csrf_checks=True) for role in ("viewer", "operator"))
    guarded = {name: url for name, url in site.items() if name not in PUBLIC}
    before = everything(mesh_db)

    for method, token in [("get", False), ("post", False), ("post", True)]:
        assert those(walk(nobody, site, method, token), TO_SIGN_IN) == set(guarded)

    for client in (viewer, operator):
        read = walk(client, guarded, "get")
        assert those(read, 403) == FOR_ADMINS
        assert those(read, TO_SIGN_IN, 500, 503) == set()
        assert those(walk(client, site, "post"), 403) == set(site), "without a CSRF token"

    as_viewer = walk(viewer, guarded, "post", token=True)
    assert set(guarded) - those(as_viewer, 403, 405) == POSTED_BY_ANYONE
    assert everything(mesh_db) == before

    as_operator = walk(operator, guarded, "post", token=True)
    assert those(as_operator, 403) == FOR_ADMINS | POSTED_TO_REVEAL
    assert those(as_operator, TO_SIGN_IN, 500, 503) == set()
