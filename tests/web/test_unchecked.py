"""No page says that a store is clean unless its audits have checked all of it."""

import pytest

from idadmin.stores.config import StoreConfig
from tests.support.incidents import audit, duplicate
from tests.support.reading import visit


@pytest.fixture
def expect_gap(viewer, settings):
    settings.METRICS_TOKEN = "token"

    def expect(*words):
        overview, inbox = visit(viewer, "/").text, visit(viewer, "/findings/?store=portal").text
        metrics = viewer.get("/metrics", headers={"Authorization": "Bearer token"}).text
        problems = visit(viewer, "/stores/portal/browse/?problems=1").text
        assert [word for word in words for text in (overview, inbox, problems) if word not in text] == []
        assert ("no errors" in overview, "No finding matches" in inbox) == (not words, not words)
        assert f'idadmin_audit_complete{{store="portal"}} {float(not words)}' in metrics

    return expect


def test_a_failed_audit_takes_back_a_clean_result(portal, settings, tmp_path, expect_gap):
    audit(portal)
    expect_gap()
    working, settings.STORES = settings.STORES, {"portal": StoreConfig("portal", f"host={tmp_path}")}
    audit(portal)
    settings.STORES = working
    expect_gap("did not finish (failed)", "Cannot connect to the store", "may be unchecked")
    audit(portal, "case-twin")
    expect_gap("did not finish (failed)")
    audit(portal)
    expect_gap()


def test_a_store_that_was_never_or_partly_audited_says_so(portal, viewer, expect_gap):
    assert "portal has never been audited" in visit(viewer, "/findings/").text
    audit(portal, "case-twin")
    expect_gap("portal has been audited only for case-twin. No other rule was checked.")


def test_an_unread_table_is_named_also_beside_findings(portal, mesh_db, add_store, viewer, expect_gap):
    audit(portal)
    login = mesh_db.role("USAGE ON SCHEMA provider", "SELECT ON ALL TABLES IN SCHEMA provider")
    reader = add_store("portal", login, writable=False)
    audit(reader, "duplicate-path")
    expect_gap("could not check everything", "acme.mesh_nodes (duplicate-path)", "permission denied")
    path = duplicate(mesh_db)
    audit(reader)
    text = visit(viewer, "/findings/").text
    assert (path in text, "acme.mesh_nodes" in text) == (True, True)
