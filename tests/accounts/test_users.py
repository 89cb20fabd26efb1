import re

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User

from idadmin.accounts.links import make_link
from idadmin.accounts.reveals import record_reveal
from idadmin.accounts.roles import is_admin, is_operator, may_reveal
from idadmin.stores.limits import PAGE_SIZE

NEW_PASSWORD = {"new_password1": "correct horse battery", "new_password2": "correct horse battery"}


def rights(user):
    return is_operator(user), is_admin(user), may_reveal(user)


def test_each_role_has_its_rights(viewer, operator, admin):
    assert rights(AnonymousUser()) == rights(User.objects.create_user("new")) == (False, False, False)
    assert rights(viewer.user) == (False, False, False)
    assert rights(operator.user) == (True, False, False)
    assert rights(admin.user) == (True, True, True)


def test_an_admin_adds_a_user_who_signs_in_by_link_and_sets_a_password(admin, client):
    page = admin.post("/users/", {"name": "oncall", "role": "operator"})
    client.get(re.search(r"/login/link/\w+", page.text)[0])
    assert rights(get_user(client)) == (True, False, False)
    assert client.post("/account/", NEW_PASSWORD).status_code == 302
    assert get_user(client).check_password("correct horse battery")
    assert "oncall" in admin.get("/users/").text


@pytest.mark.parametrize("name", ["cli:root", "ADMIN", " "])
def test_a_bad_or_taken_name_adds_nobody(admin, name):
    assert "errorlist" in admin.post("/users/", {"name": name, "role": "viewer"}).text
    assert User.objects.count() == 1


def test_changed_rights_hold_for_open_sessions(admin, operator):
    page = f"/users/{operator.user.pk}/"
    admin.post(page, {"role": "viewer", "reveals": "on", "active": "on"})
    assert rights(get_user(operator)) == (False, False, True)
    admin.post(page, {"role": "viewer"})
    assert get_user(operator).is_anonymous
    assert "is deactivated" in admin.post(f"{page}link/", follow=True).text


def test_admins_cannot_lock_themselves_out(admin):
    admin.post(f"/users/{admin.user.pk}/", {"role": "viewer"})
    assert is_admin(get_user(admin))


def test_a_new_password_needs_the_old_one_or_a_link(client, db):
    user = User.objects.create_user("oncall", password="forgotten")
    client.force_login(user)
    assert client.post("/account/", NEW_PASSWORD).status_code == 200
    client.get(make_link(user, ""))
    assert client.post("/account/", NEW_PASSWORD).status_code == 302


def test_admins_page_through_the_reveals(admin, viewer):
    record_reveal(viewer.user, "portal", "acme.mesh_nodes", "Acme/<b>first")
    for _ in range(PAGE_SIZE):
        record_reveal(viewer.user, "portal", "acme.mesh_nodes", "Acme/later")
    newest = admin.get("/reveals/").text
    assert (newest.count("Acme/later"), "first" in newest.partition("<tbody>")[2]) == (PAGE_SIZE, False)
    assert "Acme/&lt;b&gt;first" in admin.get("/reveals/" + re.search(r"\?before=\d+", newest)[0]).text
