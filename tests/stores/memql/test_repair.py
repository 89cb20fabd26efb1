from contextlib import closing

import pytest

from idadmin.stores import limits, retries
from idadmin.stores.errors import BadInput, Interrupted, NeedsKey, NeedsPlace, NotFound, NothingToDo, Refused, TooLarge
from idadmin.stores.memql.repair.planner import MemqlPlanner
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.plans import Repair, Stale
from tests.stores.memql.helpers import A1, AGENT, AGENTS, CLUSTER, MICROSECOND, OLD, SEED, SIGNED, USER, request
from tests.support.repairs import addresses, repair_of
from tests.support.stores import day

NODE, OLD_NODE = f"{CLUSTER}:n1", f"default:{CLUSTER}:n1"
EVERY_SECOND = "'2026-01-01Z'::timestamptz + n * interval '1 s'"


def test_a_rekey_moves_every_version_and_side_row(plain):
    for at in (1, 2, 3):
        plain.beat(OLD_NODE, at, "starting" if at == 1 else "active")
    plain.vector(OLD_NODE, 1, concept=CLUSTER, table="node_vectors_768")
    plan = plain.repair(OLD_NODE).plan
    assert plan.summary.sentence == f"Rekey {OLD_NODE} to {NODE}, with its 2 versions, 1 heartbeat and 1 vector."
    assert (len(plain.versions(NODE)), plain.current(NODE)["lastSeen"], plan.rows) == (2, 3, 4)
    assert plain.vectors("node_vectors_768") == [(NODE, "text", 1)]


def test_a_stray_heartbeat_does_not_bring_a_revoked_node_back(plain):
    plain.beat(OLD_NODE, 1)
    plain.beat(NODE, 2, "revoked")
    plain.beat(OLD_NODE, 3)
    plain.repair(NODE)
    assert plain.current(NODE)["status"] == "revoked"
    copy = plain.db.sql("""SELECT "createdAt" FROM "MemoryNodes" WHERE provenance ->> 'kind' = 'migration'""")
    assert copy == [(day(3) + MICROSECOND,)]


def test_at_one_instant_repeats_collapse_and_a_stray_takes_the_nearest_free_microsecond(plain):
    plain.write(A1, 1, {"v": "same"})
    plain.write(OLD, 1, {"v": "same"})
    plain.write(A1, day(2) - MICROSECOND, {"v": "before"})
    plain.write(A1, 2, {"v": "kept"})
    plain.write(OLD, 2, {"v": "stray"})
    moves = plain.store.engine.preview(Repair(A1)).summary.moves
    assert {move.new for move in moves if move.key == (OLD,)} == {"the nearest free microsecond before", ""}
    plain.repair(A1)
    assert [(at, payload["v"]) for at, payload in plain.versions(A1)] == [
        (day(1), "same"),
        (day(2) - 2 * MICROSECOND, "stray"),
        (day(2) - MICROSECOND, "before"),
        (day(2), "kept"),
    ]


def test_the_vector_of_the_kept_content_wins_and_the_other_is_never_pruned(plain):
    plain.write(A1, 1)
    plain.write(OLD, 2)
    plain.vector(A1, 1)
    plain.vector(A1, 2, "title")
    plain.vector(OLD, 3)
    plan = plain.repair(A1).plan
    assert plain.vectors() == [(A1, "text", 3), (A1, "title", 2)]
    assert plain.db.sql("SELECT only_copy FROM idadmin_journal.images") == [(True,)]
    assert "current content" in plan.summary.warnings[0]


def test_a_shared_id_gives_up_one_concepts_rows_only(plain):
    user = f"{USER}:u1"
    plain.write(user, 1, concept=USER)
    plain.write(user, 2)
    plain.write(f"{AGENT}:friend", payload={"owner": user})
    plain.vector(user, 1, concept=USER)
    plain.vector(user, 2, "title")
    with pytest.raises(NeedsPlace) as asked:
        plain.preview(user)
    assert set(asked.value.places) == {AGENTS, f"MemoryNodes/{USER}"}
    with pytest.raises(NeedsKey):
        plain.preview(user, place=AGENT)
    plain.repair(user, A1, place=AGENT)
    assert (len(plain.versions(user)), len(plain.versions(A1))) == (1, 1)
    assert plain.vectors() == [(A1, "title", 2), (user, "text", 1)]
    assert plain.current(f"{AGENT}:friend") == {"owner": user}
    assert [found.exact for found in plain.references(user)] == [False]


def test_one_tenants_id_can_be_given_an_id_of_its_own(plain):
    for tenant in ("north", "south"):
        plain.write(f"{tenant}:{A1}", payload={"of": tenant})
    assert plain.preview(f"north:{A1}").needs == ("content", "tenant")
    plan = plain.repair(f"north:{A1}", " north-a1\n").plan
    assert (plan.action, plain.current(f"{AGENT}:north-a1")) == ("rekey", {"of": "north"})
    assert f"south:{A1}" in plan.summary.warnings[-1]
    assert plain.found() == {("legacy-partition", f"south:{A1}")}


def test_a_plan_knows_a_sibling_that_no_spelling_predicts_in_a_large_concept(plain):
    plain.write_many(f"'{AGENT}:z' || n", 2100)
    plain.write(f"default:{AGENT}:zz-u1")
    plain.write(odd := f"{AGENT}:zz-{USER}:u1\u2003")
    assert odd in addresses(plain.preview(f"default:{AGENT}:zz-u1"))


def test_twins_merge_under_the_id_that_the_operator_picks(plain):
    for at, short in enumerate("abc"):
        plain.write(f"{AGENT}:{short}", at, {"ownerUserId": "u1", "n": at}, provenance=SEED)
    plan = plain.repair(f"{AGENT}:a", f"{AGENT}:b").plan
    assert (len(plan.choices[0].options), "key" in plan.needs) == (3, True)
    assert [payload["n"] for _, payload in plain.versions(f"{AGENT}:b")] == [0, 1, 2]


def test_a_healthy_node_takes_a_typed_id(plain):
    plain.write(A1)
    assert plain.repair(A1, f"{AGENT}:a2").plan.needs == ("key", "short-id")
    assert len(plain.versions(f"{AGENT}:a2")) == 1


@pytest.mark.parametrize(
    ("repair", "error", "words"),
    [
        (Repair(A1), NothingToDo, "healthy"),
        (Repair(OLD), NothingToDo, A1),
        (repair_of(A1, to=("a1",)), NothingToDo, "already"),
        (Repair(f"{AGENT}:nobody"), NotFound, "Nothing is stored"),
        (Repair(A1, "SecretMemoryNodes"), NotFound, "Nothing is stored"),
        (repair_of(A1, to=(f"default:{AGENT}:a2",)), BadInput, "legacy-partition"),
        (repair_of(A1, to=(f"{USER}:u2",)), BadInput, "wrong-concept"),
        (repair_of(A1, to=(" ",)), BadInput, "empty-short-id"),
        (repair_of(A1, to=("a", "b")), BadInput, "one id"),
        (repair_of(A1, to=("a\0",)), BadInput, "U\\+0000"),
        (repair_of(A1, to=("a2",), content_from=("a3",)), BadInput, "cannot come from"),
        (repair_of(A1, to=("taken",)), Refused, "share an id"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_with_its_cause(plain, repair, error, words):
    plain.write(A1)
    plain.write(f"{AGENT}:taken", concept=USER)
    with pytest.raises(error, match=words):
        plain.store.engine.preview(repair)


def test_a_version_without_a_finite_time_is_refused(plain):
    plain.write(OLD, "infinity")
    with pytest.raises(Refused, match="finite"):
        plain.preview(OLD)
    assert plain.found() == {("legacy-partition", OLD)}


def test_a_large_repair_has_to_be_confirmed_and_its_sql_stays_small(plain, monkeypatch):
    monkeypatch.setattr(limits, "REPAIR_ROWS", 999)
    plain.write_many(f"'{A1}'", 1000, at=EVERY_SECOND)
    plain.write_many(
        f"'{OLD}'", 1500, at=EVERY_SECOND, payload=f"CASE n % 2 WHEN 0 THEN '{{}}' ELSE to_jsonb('{OLD}'::text) END"
    )
    checksums = plain.db.checksums()
    with pytest.raises(TooLarge):
        plain.preview(A1)
    applied = plain.repair(A1, large=True)
    assert max(len(step.sql) for step in applied.plan.steps) < 3000
    assert len(plain.versions(A1)) == 2000
    plain.undo(applied)
    assert plain.db.checksums() == checksums


def test_only_a_write_under_the_kept_key_leaves_a_preview_good(plain):
    plain.write(OLD, 1)
    plain.write(A1, 2)
    plan = plain.preview(A1)
    plain.write(A1, 3)
    assert plain.preview(A1).id == plan.id
    plain.write(OLD, 0)
    with pytest.raises(Stale):
        plain.apply(request(A1), plan)


def test_a_repair_gives_way_to_the_engines_own_lock(plain, monkeypatch):
    monkeypatch.setattr(retries, "ATTEMPTS", 1)
    plain.write(OLD)
    with closing(plain.db.connect()) as writer:
        writer.execute("SELECT pg_advisory_xact_lock(1296387415, hashtext(%s))", [A1])
        with pytest.raises(Interrupted, match=r"busy.*not applied"):
            plain.repair(OLD)
    assert len(plain.versions(OLD)) == 1


def test_a_key_that_appears_while_the_locks_are_taken_is_not_merged_unlocked(plain, monkeypatch):
    def lock_late(planner, tx, targets):
        if not locked:
            plain.write(f"lab:{A1}", 5)
        locked.update(target.address for target in targets)
        lock(planner, tx, targets)

    plain.write(OLD)
    plain.write(f"lab:{AGENT}:other")
    locked, lock = set(), MemqlPlanner.lock
    plain.store.engine.enable()
    monkeypatch.setattr(MemqlPlanner, "lock", lock_late)
    plan = plain.store.engine.apply(Repair(OLD), None, Signature("operator", "a test")).plan
    assert set(addresses(plan)) == locked == {A1, OLD, f"lab:{A1}"}


@pytest.mark.parametrize(
    ("effect", "step"),
    [
        ("RETURN NULL", "Move 1 version"),
        ("NEW.id := OLD.id; RETURN NEW", "left behind"),
        ("NEW.payload := '1'; RETURN NEW", "current content"),
    ],
)
def test_a_trigger_that_interferes_is_named_beforehand_and_changes_nothing(plain, monkeypatch, effect, step):
    monkeypatch.setattr(retries, "ATTEMPTS", 1)
    plain.write(OLD)
    plain.store.engine.enable()
    assert plain.preview(OLD).summary.warnings == ()
    checksums = plain.db.checksums()
    plain.db.sql(
        f"""CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {effect}; END $$;
            CREATE TRIGGER meddler BEFORE UPDATE ON "MemoryNodes" FOR EACH ROW EXECUTE FUNCTION meddle()"""
    )
    try:
        plan = plain.preview(OLD)
        assert "meddler" in plan.summary.warnings[0]
        with pytest.raises(Interrupted, match=step):
            plain.store.engine.apply(request(OLD), plan.id, SIGNED)
    finally:
        plain.db.sql("DROP FUNCTION meddle CASCADE")
    assert plain.db.checksums() == checksums
