import pytest

from idadmin.demo.stores import load_store
from tests.memql.world import World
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
