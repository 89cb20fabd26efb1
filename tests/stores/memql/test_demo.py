import pytest

from idadmin.demo.stores import load_store
from idadmin.stores.types.plans import CONTENT_FROM
from tests.stores.memql.helpers import World, request
from tests.support.planted import PLANTED


@pytest.fixture(scope="module")
def demo(new_database):
    with new_database("empty") as database:
        load_store(database.connection, "memql")
        with World(database) as world:
            yield world, world.audit()


def test_an_audit_finds_exactly_the_planted_faults(demo):
    _, faults = demo
    found = [("memql", fault.rule.name, fault.place, fault.address) for fault in faults]
    assert sorted(found) == sorted(fault for fault in PLANTED if fault[0] == "memql")


def test_examining_a_canonical_address_gives_the_audits_fault(demo):
    world, faults = demo
    for fault in faults:
        assert fault in world.store.examine(fault.place, [fault.canonical])


def test_a_nodes_page_shows_the_audits_fault(demo):
    world, faults = demo
    for fault in faults:
        for (id,) in fault.keys:
            assert fault in world.store.node(id, fault.place).faults


def test_every_plan_agrees_with_its_finding_and_its_undo_is_exact(demo):
    world, faults = demo
    checksums, applied = world.db.checksums(), []
    for fault in (fault for fault in faults if fault.repairable):
        to = fault.target[0] if fault.target else f"given-{len(applied)}"
        plan = world.preview(fault.address, to, place=fault.place)
        assert (plan.key(CONTENT_FROM), plan.needs) == (fault.content_from, fault.needs)
        assert fault in plan.faults
        applied.append((fault, plan))
    references = world.references(*(id for _, plan in applied for id in plan.references.old_ids))
    done = [
        world.apply(request(fault.address, plan.address, place=fault.place, references=references))
        for fault, plan in applied
    ]
    assert {fault.rule.name for fault in world.audit()} == {"bare-reference"}
    assert not [
        found
        for found in world.references(*(id for _, plan in applied for id in plan.references.old_ids))
        if found.exact
    ]
    for each in reversed(done):
        world.undo(each)
    assert world.db.checksums() == checksums
