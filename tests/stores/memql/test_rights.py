"""The logins of `doctor --sql` can do the whole job, with the store's triggers running as them."""

import pytest

from tests.stores.memql.helpers import CLUSTER, USER, World

HEARTBEAT_FIELDS = {
    CLUSTER: "lastSeen",
    "v1:pipelines:run": "driverHeartbeatAt",
    "v1:platform:customDomain": "lastCheckedAt",
    "v1:platform:moduleReadiness": "reportedAt",
    "v1:platform:syncState": "lastAttemptAt",
    "v1:worker:registration": "lastSeenAt",
}
OTHERS = {"v1:work:run": "MemoryNodes", "v1:library:file": "MemoryNodes", "v1:platform:key": "SecretMemoryNodes"}


@pytest.fixture(scope="module")
def logins(new_database):
    with new_database("memql") as db, World(db) as owner:
        db.sql("CREATE TABLE badges (user_id text)")
        owner.store.engine.enable()
        reader, repairer = db.logins(owner.store.diagnose().grants)
        with World(db, reader, repairer) as limited, World(db, reader) as reading:
            yield limited, reading


@pytest.fixture
def limited(logins):
    logins[0].empty()
    return logins[0]


def test_a_healthy_store_raises_no_alarm(limited):
    for short in ("agent-1", "node-2", "planner-a"):
        for at in (1, 2):
            limited.write(f"{CLUSTER}:{short}", at, {"kind": "planner", "lastSeen": at}, CLUSTER)
    diagnosis = limited.store.diagnose()
    advice = [line for line in diagnosis.advice if "From version 2.29" not in line]  # Of an older TimescaleDB.
    assert (limited.audit(), diagnosis.problems, advice) == ([], (), [])
    limited.beat(f"default:{CLUSTER}:agent-2", 1)
    plan = limited.preview(f"default:{CLUSTER}:agent-2")
    assert (plan.key(), plan.needs, plan.summary.warnings) == ((f"{CLUSTER}:agent-2",), (), ())
    assert "identity" in limited.preview(f"{CLUSTER}:agent-1", "a").needs


@pytest.mark.parametrize("concept", [*HEARTBEAT_FIELDS, *OTHERS])
def test_a_merge_with_a_repeat_a_shift_a_copy_and_heartbeats_is_undone(limited, concept):
    new, field = f"{concept}:x", HEARTBEAT_FIELDS.get(concept, "seen")
    old, columns = f"default:{new}", {"schema": {"$id": concept}, "table": OTHERS.get(concept, "MemoryNodes")}
    for id, beat in ((old, 3), (new, 4)):
        for at, payload in ((1, {}), (2, {"id": id}), (beat, {"id": id, field: beat})):
            limited.write(id, at, payload, concept, **columns)
        limited.vector(id, beat, concept=concept)
    assert len(limited.db.sql("TABLE memory_liveness")) == (2 if concept in HEARTBEAT_FIELDS else 0)
    checksums = limited.db.checksums()
    applied = limited.repair(new, content_from=old)
    assert all(words in applied.plan.summary.sentence for words in ("new version", "microsecond", "repeated version"))
    assert limited.versions(new, columns["table"])[-1][1] == {"id": new, field: 3}
    limited.undo(applied)
    assert limited.db.checksums() == checksums


def test_the_reader_previews_but_sees_neither_images_nor_other_tables(logins, limited):
    limited.write(f"{USER}:u1", concept=USER)
    limited.db.sql("INSERT INTO badges VALUES ('u1')")
    assert any("badges has 1 row" in line for line in limited.preview(f"{USER}:u1", "u2").summary.warnings)
    assert any(
        "badges" in line and "may not read" in line for line in logins[1].preview(f"{USER}:u1", "u2").summary.warnings
    )
    asked = "SELECT has_table_privilege(%s, 'idadmin_journal.images', 'SELECT')"
    assert limited.db.sql(asked, [limited.db.roles[0]]) == [(False,)]
