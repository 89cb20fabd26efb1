import pytest

from idadmin.stores.errors import LaterWrites
from tests.stores.memql.helpers import A1, CLUSTER, OLD, TASK
from tests.support.stores import day

T1 = f"{TASK}:t1"


def instants(world, id):
    return [at for at, _ in world.versions(id)]


def refused(world, applied, words):
    checksums = world.db.checksums()
    with pytest.raises(LaterWrites, match=words):
        world.undo(applied)
    assert world.db.checksums() == checksums
    return world.undo(applied, keep_later=True).plan


@pytest.mark.parametrize(
    ("id", "at", "words"),
    [(A1, 9, "2026-01-10 00:00:00 UTC by late"), (OLD, 9, f"{OLD} was written"), (A1, 0, "earlier time")],
)
def test_a_later_version_is_named_and_can_be_kept(plain, id, at, words):
    plain.write(A1, 1)
    plain.write(OLD, 2)
    applied = plain.repair(A1, content_from=A1)
    plain.write(id, at, by="late")
    refused(plain, applied, words)
    expected = {A1: [day(1)], OLD: [day(2)]}
    expected[id] = sorted([*expected[id], day(at)])
    assert {id: instants(plain, id) for id in expected} == expected


def test_a_version_whose_old_key_is_taken_again_stays_where_it_is(plain):
    plain.write(OLD, 1, {"v": "first"})
    applied = plain.repair(OLD)
    plain.write(OLD, 1, {"v": "again"})
    assert "stay under" in refused(plain, applied, "was written").summary.warnings[-1]
    assert (plain.current(A1), plain.current(OLD)) == ({"v": "first"}, {"v": "again"})


def test_a_later_heartbeat_and_vector_are_kept(plain):
    node, old = f"{CLUSTER}:n1", f"default:{CLUSTER}:n1"
    for id, at in ((old, 1), (old, 2), (node, 3), (node, 4)):
        plain.beat(id, at)
    plain.vector(old, 1, concept=CLUSTER)
    plain.vector(node, 2, concept=CLUSTER)
    applied = plain.repair(node)
    plain.beat(node, 5)
    plain.db.sql("UPDATE node_vectors SET embedding = '{3, 0, 0, 0}'::real[]")
    refused(plain, applied, "got a heartbeat.*got a vector")
    assert (plain.current(node)["lastSeen"], plain.current(old)["lastSeen"]) == (5, 2)
    assert plain.vectors() == [(old, "text", 1), (node, "text", 3)]


def test_what_retention_deleted_stays_deleted(plain):
    for id in (A1, OLD):
        plain.write(id, 1)
    plain.write(OLD, 2)
    plain.write(OLD, 3)
    applied = plain.repair(A1)
    plain.db.sql('DELETE FROM "MemoryNodes" WHERE "createdAt" < %s', [day(3)])
    plain.undo(applied)
    assert (instants(plain, A1), instants(plain, OLD)) == ([], [day(3)])


def test_a_copy_whose_original_was_pruned_goes_to_its_owner(plain):
    plain.write(OLD, 1, {"v": "chosen"})
    plain.write(A1, 2, {"v": "newer"})
    applied = plain.repair(A1, content_from=OLD)
    plain.db.sql('DELETE FROM "MemoryNodes" WHERE "createdAt" = %s', [day(1)])
    plain.undo(applied)
    assert (plain.current(OLD), plain.current(A1)) == ({"v": "chosen"}, {"v": "newer"})


def test_a_changed_referrer_is_named_and_keeps_its_change(plain):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": OLD, "also": A1, "email": "a@example.com"}, TASK)
    applied = plain.repair(OLD)
    plain.db.sql("""UPDATE "MemoryNodes" SET payload = payload - 'email' WHERE id = %s""", [T1])
    refused(plain, applied, f"reference in {T1}")
    assert plain.current(T1) == {"agent": OLD, "also": A1}


def test_a_referrer_that_a_later_repair_moved_is_named_and_followed(plain):
    plain.write(OLD)
    plain.write(f"default:{T1}", 1, {"agent": OLD}, TASK)
    plain.write(T1, 1, {"agent": A1, "v": 2}, TASK)
    applied = plain.repair(OLD)
    later = plain.repair(T1, content_from=f"default:{T1}")
    refused(plain, applied, later.entry.id)
    assert [payload["agent"] for _, payload in plain.versions(T1)] == [OLD, A1, OLD]


def test_a_referrer_that_a_later_repair_collapsed_is_named(plain):
    plain.write(OLD)
    plain.write(f"default:{T1}", 1, {"agent": OLD}, TASK)
    plain.write(T1, 1, {"agent": A1}, TASK)
    applied = plain.repair(OLD)
    refused(plain, applied, plain.repair(T1).entry.id)


def test_a_node_can_be_repaired_and_undone_twice(plain):
    plain.write(OLD, payload={"id": OLD})
    checksums = plain.db.checksums()
    for _ in range(2):
        plain.undo(plain.repair(OLD))
        assert plain.db.checksums() == checksums
