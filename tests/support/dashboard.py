"""Fixtures for tests of pages and commands: configured stores, signed-in clients and the `idadmin` program."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import Running

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


@pytest.fixture
def add_store(settings):
    """`add_store("portal", mesh_db)` configures a database as a store, and returns the Store."""
    from idadmin.stores.config import StoreConfig
    from idadmin.stores.registry import close_stores, open_store

    def add(name, db, writable=True, approval=False):
        config = StoreConfig(name, db.url, db.url if writable else "", approval)
        settings.STORES = {**settings.STORES, name: config}
        store = open_store(config)
        if writable:
            store.engine.enable()
        return store

    yield add
    close_stores()


@pytest.fixture
def signed_in(db):
    """`signed_in("second", "operator")` is a test client of a new user, who is its `.user`."""
    from django.contrib.auth.models import User
    from django.test import Client

    from idadmin.accounts.roles import assign

    def sign_in(name, role, reveals=False, **options):
        client = Client(**options)
        client.user = User.objects.create_user(name)
        assign(client.user, role, reveals)
        client.force_login(client.user)
        return client

    return sign_in


@pytest.fixture
def viewer(signed_in):
    return signed_in("viewer", "viewer")


@pytest.fixture
def operator(signed_in):
    return signed_in("operator", "operator")


@pytest.fixture
def admin(signed_in):
    return signed_in("admin", "admin")


def environment(home, env=None):
    """What a user's shell would hold, with state in `home`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
    return inherited | {"IDADMIN_HOME": str(home)} | (env or {})


@pytest.fixture
def run(tmp_path):
    """`run("audit", env={…})` runs `idadmin` to its end, with its state in `run.home`."""

    def run(*args, env=None, **options):
        command = [*MANAGE, *map(str, args)]
        return subprocess.run(
            command, env=environment(run.home, env), capture_output=True, text=True, timeout=120, **options
        )

    run.home = tmp_path / "home"
    return run


@pytest.fixture
def portal(transactional_db, add_store, mesh_db):
    """`mesh_db` as a writable store. Its tests commit, because jobs run in threads."""
    return add_store("portal", mesh_db)


@pytest.fixture
def memql(transactional_db, add_store, memql_db):
    return add_store("memql", memql_db)


@pytest.fixture
def start(run, tmp_path):
    """`start("serve", "--port", 0)` leaves `idadmin` running until the test ends, on the state of `run`."""
    started = []

    def start(*args, env=None, program=MANAGE):
        folder = tmp_path / f"process-{len(started)}"
        started.append(Running([*program, *map(str, args)], environment(run.home, env), folder))
        return started[-1]

    yield start
    for running in started:
        running.close()
