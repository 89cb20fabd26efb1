"""Fixtures for every test. tests/support/servers.py lists the variables that choose the server."""

from contextlib import closing

import pytest

from tests.support.databases import Databases
from tests.support.programs import require
from tests.support.servers import chosen_server, front_of

pytest_plugins = ["tests.support.dashboard"]

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """A run of the whole suite uses up to four cores. A run of chosen files stays in one process, unless given -n."""
    option = config.option
    if not option.file_or_dir and not hasattr(config, "workerinput") and getattr(option, "numprocesses", 0) is None:
        option.numprocesses, option.maxprocesses, option.dist = "auto", 4, "loadfile"
    return (yield)


@pytest.fixture(scope="session")
def postgres():
    """This process's server: `postgres.url(database)` is a superuser's URL."""
    with chosen_server() as server:
        yield server


@pytest.fixture(scope="session")
def new_database(postgres):
    """`with new_database("mesh") as database`, or "memql" or "empty": for wider scopes and property tests."""
    with front_of(postgres) as front, closing(Databases(postgres, front)) as databases:
        yield databases.new


@pytest.fixture
def mesh_db(new_database):
    """Partitions `provider` and `acme` (history beside), `old` (in `old_versions`), `doc` (none), and `auth`."""
    with new_database("mesh") as database:
        yield database


@pytest.fixture
def memql_db(new_database):
    with new_database("memql") as database:
        yield database


@pytest.fixture
def empty_db(new_database):
    with new_database("empty") as database:
        yield database


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    chromium = require("chromium", "apt install chromium, or brew install chromium")
    return {**browser_type_launch_args, "executable_path": chromium, "args": QUIET_CHROMIUM}


@pytest.fixture(scope="session")
def base_url():
    """pytest-playwright's own fixture of this name raises a deprecation warning, which is an error here."""
