"""Aurora's differences, imitated by functions that come before PostgreSQL's own in the search path."""

import pytest
from psycopg.conninfo import make_conninfo

from idadmin.findings import audits
from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import Refused
from idadmin.stores.registry import close_stores, open_store
from tests.support.incidents import audit, duplicate, repair, statuses

AURORA = """
CREATE SCHEMA aurora;
CREATE FUNCTION aurora.aurora_db_instance_identifier() RETURNS text LANGUAGE sql
    AS $$SELECT current_setting('aurora.instance')$$;
CREATE FUNCTION aurora.pg_is_in_recovery() RETURNS boolean LANGUAGE sql
    AS $$SELECT current_setting('aurora.instance') = 'reader'$$;
CREATE FUNCTION aurora.pg_last_wal_receive_lsn() RETURNS pg_lsn LANGUAGE plpgsql
    AS $$BEGIN RAISE feature_not_supported; END$$;
CREATE FUNCTION aurora.pg_control_checkpoint(OUT timeline_id int) LANGUAGE plpgsql
    AS $$BEGIN RAISE object_not_in_prerequisite_state; END$$;
CREATE FUNCTION aurora.aurora_replica_status() RETURNS TABLE (server_id text, session_id text, replica_lag_in_msec real)
    LANGUAGE sql AS $$VALUES (current_setting('aurora.writer'), 'MASTER_SESSION_ID', NULL::real),
                             ('reader', 'a', 1500), ('another', 'b', 9000)$$;
"""


@pytest.fixture
def aurora(mesh_db, transactional_db, settings):
    def url(instance, writer):
        options = f"-c search_path=public,aurora,pg_catalog -c aurora.instance={instance} -c aurora.writer={writer}"
        return make_conninfo(mesh_db.direct_url, options=options)

    def store(repairs_on="writer"):
        settings.STORES = {"portal": StoreConfig("portal", url("reader", "writer"), url(repairs_on, repairs_on))}
        return open_store(settings.STORES["portal"])

    mesh_db.sql(AURORA)
    yield store
    close_stores()


def test_a_reader_is_audited_with_its_own_lag_and_repaired_through_its_writer(aurora, mesh_db):
    path, store = duplicate(mesh_db), aurora()
    job = audit(store)
    assert (audits.is_complete(job), job.result["lag"], statuses()) == (True, 1.5, {path: "new"})
    store.engine.enable()
    assert store.diagnose().problems == ()
    assert repair(store, path).entry.action == "merge"


def test_a_replica_that_tells_no_lag_is_audited_without_one(aurora, mesh_db):
    mesh_db.sql("DROP FUNCTION aurora.aurora_replica_status")
    job = audit(aurora())
    assert (audits.is_complete(job), job.result["lag"]) == (True, None)


def test_the_writer_of_a_clone_is_refused(aurora):
    with pytest.raises(Refused, match="may be a clone"):
        aurora(repairs_on="clone").engine.enable()
