"""A lift changes no key, so it is allowed on nodes that are mirrored or carry permissions."""

from contextlib import closing

import pytest

from idadmin.stores.errors import Refused, Rejected
from idadmin.stores.types.plans import Repair
from tests.stores.mesh.helpers import audit, found, opened, repair, undo
from tests.support.stores import day

PLACE = "acme.mesh_nodes"
CONTENTS = {
    "Role": {"permissions": 3},
    "Group": {},
    "GroupMembership": {"member": "ada", "groups": [{"group": "Acme/Group"}]},
    "PartitionAccessPolicy": {"create": False},
}


def created_again(db, namespace, id_, node_type, content):
    db.save(namespace, id_, 7, content, at=day(1), node_type=node_type)
    db.delete(f"{namespace}/{id_}".lstrip("/"))
    db.save(namespace, id_, 1, content, at=day(2), node_type=node_type)


def with_permissions(db, node_type):
    """A member who holds a role through a group, under a policy. Returns the path of the node that needs a lift."""
    ids = {each: "_Policy" if each == "PartitionAccessPolicy" else each for each in CONTENTS}
    created_again(db, "Acme", ids[node_type], node_type, CONTENTS[node_type])
    for each in CONTENTS.keys() - {node_type}:
        db.save("Acme", ids[each], 1, CONTENTS[each], node_type=each)
    grant = {"accessObject": "Acme/Group", "roles": [{"role": "Role"}]}
    db.save("Acme/_Access", "group", 1, grant, table="access", node_type="AccessAssignment", main_node="Acme")
    return f"Acme/{ids[node_type]}"


def checksums(db):
    """Each rebuild empties the spare permission table before it uses it."""
    return {table: md5 for table, md5 in db.checksums().items() if not table.endswith("_shadow")}


def least_privileged(db):
    schemas = "acme, auth, idadmin_journal"
    login = db.role(f"USAGE ON SCHEMA {schemas}", f"SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schemas}")
    return closing(opened(db, repair_url=login.url))


@pytest.mark.parametrize(
    "damage",
    [
        "SELECT",
        "DELETE FROM auth.mesh_nodes",
        "DELETE FROM auth.mesh_node_history",
        "UPDATE auth.mesh_nodes SET name = 'stale', version = 3; DELETE FROM auth.mesh_node_history WHERE version = 3",
        "UPDATE auth.mesh_node_history SET version = 1007 WHERE version = 7",
    ],
    ids=["in step", "no copy", "no history", "stale copy", "number taken"],
)
def test_a_mirrored_node_is_lifted_and_undone_exactly_without_ownership(db, damage):
    created_again(db, "", "Acme", "Space", {})
    db.sql(damage)
    before = db.checksums()
    with least_privileged(db) as store:
        assert [fault.safe for fault in audit(store)] == [True]
        applied = repair(store, "Acme", PLACE)
        assert db.sql("SELECT version FROM auth.mesh_nodes") == db.sql("SELECT version FROM acme.mesh_nodes")
        assert (applied.plan.summary.warnings, found(store)) == ((), set())
        undo(store, applied)
    assert db.checksums() == before


@pytest.mark.parametrize("node_type", CONTENTS)
def test_a_lift_that_rebuilds_permissions_needs_their_owner_and_changes_none(db, store, node_type):
    path = with_permissions(db, node_type)
    held = "SELECT permission, is_allow FROM acme.user_effective_permissions WHERE user_id = 'ada' ORDER BY 1"
    assert db.sql(held) == [("Create", False), ("Read", True)]
    assert ("ada", "acme") in db.sql("TABLE public.partition_access")
    before = checksums(db)
    with least_privileged(db) as limited, pytest.raises(Refused, match=r"does not own acme\.user_effective_perm"):
        limited.engine.preview(Repair(path, PLACE))
    applied = repair(store, path, PLACE)
    assert not found(store)
    undo(store, applied)
    assert checksums(db) == before


def test_a_rebuild_that_would_change_a_permission_is_rolled_back(db, store, monkeypatch):
    monkeypatch.setattr("idadmin.stores.retries.ATTEMPTS", 1)
    path = with_permissions(db, "Role")
    db.sql("INSERT INTO acme.user_effective_permissions VALUES ('bob', 'Acme', 'Read', true)")
    before = db.checksums()
    with pytest.raises(Rejected, match="out of date"):
        repair(store, path, PLACE)
    assert db.checksums() == before
