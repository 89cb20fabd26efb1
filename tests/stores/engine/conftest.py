from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

import pytest

from idadmin.stores import retries
from tests.stores.engine.helpers import rig_on
from tests.stores.engine.scenarios import SCENARIOS


@pytest.fixture(scope="package")
def rigs(new_database):
    """`rigs(kind)` is made on first use and then shared, as emptying a database is quicker than making one."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(rig_on(kind, stack.enter_context(new_database(kind)))))


@pytest.fixture(params=["mesh merge", "memql merge"])
def name(request):
    """One scenario of each kind of store, unless a test names its own."""
    return request.param


@pytest.fixture
def scenario(name):
    return SCENARIOS[name]


@pytest.fixture
def rig(rigs, scenario):
    yield rigs(scenario.kind)
    rigs(scenario.kind).proxy.reset()


@pytest.fixture
def one_attempt(monkeypatch):
    """Lets a test see each failure that the engine would try again after."""
    monkeypatch.setattr(retries, "ATTEMPTS", 1)


@pytest.fixture
def background():
    with ThreadPoolExecutor(4) as pool:
        yield pool.submit
