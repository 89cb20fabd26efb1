"""A copy of a server has its system identifier, but is no longer the database that is being read."""

import psycopg
import pytest

from idadmin.stores.errors import Refused
from tests.stores.engine.helpers import open_at
from tests.stores.engine.scenarios import SCENARIOS
from tests.support.databases import Databases
from tests.support.servers import hot_standby, scratch_server

SCENARIO = SCENARIOS["mesh merge"]


def promote(copy, database):
    with psycopg.connect(copy.url(), autocommit=True) as admin:
        admin.execute("SELECT pg_promote()")
    return copy.url(database.name)


def test_nothing_is_read_on_one_server_and_repaired_on_its_promoted_copy():
    with scratch_server() as primary:
        databases = Databases(primary, primary)
        with databases.admin, databases.new("mesh") as db, open_at("mesh", db.url) as own:
            SCENARIO.plant(db)
            own.engine.enable()
            with hot_standby(primary) as copy, hot_standby(primary) as replica:
                with open_at("mesh", copy.url(db.name), db.url) as store:
                    store.engine.require_ready()
                    promoted = promote(copy, db)
                    with pytest.raises(Refused, match="both take writes"):
                        store.engine.require_ready()
                for read, cause in ((db.url, "both take writes"), (replica.url(db.name), "promoted copy")):
                    with open_at("mesh", read, promoted) as store:
                        assert cause in " ".join(store.diagnose().problems)
                        for act in (
                            store.engine.require_ready,
                            lambda store=store: store.engine.preview(SCENARIO.repair),
                            lambda store=store: store.examine(SCENARIO.repair.place, ["Provider"], primary=True),
                        ):
                            with pytest.raises(Refused, match=cause):
                                act()
