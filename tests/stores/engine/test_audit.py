"""Audits on a real hot standby, and on tables that are locked or dropped while they run."""

from contextlib import closing
from typing import NamedTuple

import psycopg
import pytest

from idadmin.findings import audits
from idadmin.repairs import recheck
from idadmin.stores import retries
from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import Refused
from idadmin.stores.postgres import connection
from idadmin.stores.registry import open_store
from tests.stores.engine.helpers import HISTORIES
from tests.stores.engine.proxy import Proxy, meanwhile
from tests.support.incidents import audit, duplicate, legacy, repair, statuses
from tests.support.processes import eventually
from tests.support.servers import hot_standby

pytestmark = pytest.mark.django_db(transaction=True)


class Incident(NamedTuple):
    """A fault in one table, and another in a second table."""

    db: object
    address: str
    table: str
    other_address: str
    other_table: str
    other_scope: str


@pytest.fixture(params=["mesh", "memql"])
def incident(request, new_database):
    with new_database(request.param) as db:
        if request.param == "mesh":
            db.save("Acme/a", "b", 1, {})
            db.save("Acme", "a/b", 2, {})
            table, other = '"provider"."mesh_nodes"', '"acme"."mesh_nodes"'
            yield Incident(db, duplicate(db), table, "Acme/a/b", other, "acme.mesh_nodes")
        else:
            secret = "default:v1:platform:secret:s1"
            db.append("v1:platform:secret", secret, {}, table="SecretMemoryNodes")
            table, other = '"public"."MemoryNodes"', '"public"."SecretMemoryNodes"'
            yield Incident(db, legacy(db), table, secret, other, "SecretMemoryNodes")


@pytest.fixture(scope="module")
def standby(postgres):
    with (
        hot_standby(postgres, max_standby_streaming_delay="0") as server,
        psycopg.connect(server.url(), autocommit=True) as replica,
    ):
        yield server, replica


def catch_up(db, replica, stage="replay"):
    db.sql("BEGIN; SET LOCAL synchronous_commit = on; SELECT pg_logical_emit_message(true, 'test', ''); COMMIT")
    [(written,)] = db.sql("SELECT pg_current_wal_lsn()")
    eventually(lambda: replica.execute(f"SELECT pg_last_wal_{stage}_lsn() >= %s", [written]).fetchone()[0])


@pytest.fixture
def configure(settings, add_store):
    def configure(url, repair_url=""):
        settings.STORES = {"store": StoreConfig("store", url, repair_url)}
        return open_store(settings.STORES["store"])

    return configure


def reads(table):
    return lambda statement: table in statement


def test_a_table_locked_past_the_limit_is_named_and_the_rest_goes_on(incident, configure, monkeypatch):
    store = configure(incident.db.url)
    audit(store)
    incident.db.sql("; ".join(f"DELETE FROM {table}" for table in [incident.table, *HISTORIES[store.kind]]))
    monkeypatch.setattr(connection, "AUDIT_SECONDS", 1)
    monkeypatch.setattr(retries, "ATTEMPTS", 1)
    with incident.db.connect() as migration:
        migration.execute(f"LOCK {incident.other_table}")
        job = audit(store)
    assert (job.status, audits.is_complete(job)) == ("done", False)
    assert {problem["scope"] for problem in job.result["problems"]} == {incident.other_scope}
    assert statuses() == {incident.address: "resolved", incident.other_address: "open"}


def test_a_table_dropped_in_mid_audit_is_named_and_the_rest_goes_on(incident, configure):
    with closing(Proxy(incident.db.url)) as proxy:
        store = configure(proxy.url)
        drop = meanwhile(lambda: incident.db.sql(f"DROP TABLE {incident.other_table}"))
        trap = proxy.trap(drop, reads(incident.other_table))
        job = audit(store)
    assert trap.sprung_at
    assert (job.status, audits.is_complete(job)) == ("done", False)
    assert {problem["scope"] for problem in job.result["problems"]} == {incident.other_scope}
    assert statuses() == {incident.address: "new"}


@pytest.mark.parametrize("verb", ["canceling statement", "terminating connection"])
def test_an_audit_reads_again_what_a_standby_cancels(standby, incident, configure, background, verb):
    server, replica = standby

    def conflict():
        with incident.db.connect() as migration:
            migration.execute(f"LOCK {incident.table}")
        catch_up(incident.db, replica)

    def conflict_when_asleep():
        eventually(lambda: replica.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'").rowcount)
        conflict()

    def get_in_the_way(link, rest):
        link.ask([f"LOCK {incident.table} IN ACCESS SHARE MODE"])
        if verb == "terminating connection":
            conflict()
            link.relay(rest)
        else:
            background(conflict_when_asleep)
            link.relay(["SELECT pg_sleep(4)"])

    catch_up(incident.db, replica)
    with closing(Proxy(server.url(incident.db.name))) as proxy:
        store = configure(proxy.url)
        proxy.trap(get_in_the_way, reads(incident.table))
        job = audit(store)
    assert f"{verb} due to conflict with recovery" in proxy.errors
    assert audits.is_complete(job)
    assert statuses() == {incident.address: "new", incident.other_address: "new"}


def test_a_paused_standby_shows_its_lag_and_regresses_no_repair(standby, incident, configure):
    server, replica = standby
    catch_up(incident.db, replica)
    store = configure(server.url(incident.db.name), incident.db.url)
    store.engine.enable()
    assert audit(store).result["lag"] is not None
    replica.execute("SELECT pg_wal_replay_pause()")
    try:
        eventually(lambda: replica.execute("SELECT pg_get_wal_replay_pause_state()").fetchone()[0] == "paused")
        entry = repair(store, incident.address).entry
        catch_up(incident.db, replica, "receive")
        assert store.examine(entry.place, [incident.address])
        job = audit(store)
        recheck.recheck_repairs(store)
    finally:
        replica.execute("SELECT pg_wal_replay_resume()")
    assert job.result["lag"] > 0
    assert statuses() == {incident.address: "resolved", incident.other_address: "open"}


def test_a_repair_url_that_points_at_a_replica_is_refused(standby, mesh_db, configure):
    server, replica = standby
    catch_up(mesh_db, replica)
    with pytest.raises(Refused, match="points at a replica"):
        configure(mesh_db.url, server.url(mesh_db.name)).engine.enable()
