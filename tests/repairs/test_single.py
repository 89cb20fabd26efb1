import logging

import pytest

from idadmin.stores.errors import Refused
from idadmin.stores.types.plans import Repair
from tests.support.incidents import AGENT, duplicate, legacy, repair, statuses, undo
from tests.support.repairs import apply_plan


def test_a_repair_that_is_not_safe_needs_its_key_named(memql, memql_db):
    old = legacy(memql_db, prefix="north-lab")
    before = memql_db.checksums()
    with pytest.raises(Refused, match=r"not safe \(tenant\)"):
        repair(memql, old)
    assert memql_db.checksums() == before
    assert repair(memql, old, to=(f"{AGENT}:a1",)).remaining == ()


def test_a_rekey_waits_for_its_search_for_references(memql, memql_db):
    request = Repair(legacy(memql_db))
    with pytest.raises(Refused, match="search for references"):
        apply_plan(memql, request, memql.engine.preview(request).id, "tester", "why")


def test_a_repair_needs_a_reason_and_a_writable_store(portal, mesh_db, add_store):
    request = Repair(duplicate(mesh_db))
    plan, before = portal.engine.preview(request), mesh_db.checksums()
    with pytest.raises(Refused, match="Give a reason"):
        apply_plan(portal, request, plan.id, "tester", " \n")
    read_only = add_store("portal", mesh_db, writable=False)
    assert read_only.engine.preview(request).id == plan.id
    with pytest.raises(Refused, match="IDADMIN_STORE_PORTAL_REPAIR_URL"):
        apply_plan(read_only, request, plan.id, "tester", "why")
    assert mesh_db.checksums() == before


def test_each_repair_is_one_log_line_whatever_its_address_holds(portal, mesh_db, caplog):
    with caplog.at_level(logging.INFO, "idadmin.repairs"):
        entry = repair(portal, duplicate(mesh_db, "a\n\x1b[2Jb")).entry
    assert caplog.messages == [
        f"merge {entry.id} store=portal place=provider.mesh_nodes "
        "address=Provider/Router/vendor/a<U+000A><U+001B>[2Jb by=tester"
    ]


def test_giving_one_key_of_a_duplicate_its_own_id_is_no_regression(memql, memql_db):
    north, south = legacy(memql_db, prefix="north"), legacy(memql_db, prefix="south", at="2025-02-01T00:00Z")
    repair(memql, north, to=(f"{AGENT}:north",))
    assert statuses() == {south: "new"}


def test_a_merge_under_a_key_that_is_still_wrong_is_no_regression(portal, mesh_db):
    path = duplicate(mesh_db)
    outcome = repair(portal, path, to=("Provider/Router/vendor", "m"))
    assert ([fault.rule.name for fault in outcome.remaining], statuses()) == (["wrong-split"], {path: "new"})


def test_parting_the_only_faulty_key_resolves_the_finding_until_it_is_undone(memql, memql_db):
    north = legacy(memql_db, prefix="north")
    memql_db.append(AGENT, f"{AGENT}:a1", {}, at="2025-02-01T00:00Z")
    entry = repair(memql, north, to=(f"{AGENT}:north",)).entry
    assert statuses() == {f"{AGENT}:a1": "resolved"}
    undo(memql, entry)
    assert statuses() == {f"{AGENT}:a1": "open"}
