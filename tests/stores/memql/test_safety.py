"""A repair is safe only when nothing is in doubt, and it sees all that is stored."""

import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from idadmin.stores.errors import BadInput, Refused
from idadmin.stores.memql.repair import stranded_rows
from idadmin.stores.types.plans import CONTENT_FROM, Stale
from tests.stores.memql.helpers import A1, AGENT, AGENTS, CLUSTER, OLD, TASK, USER, request
from tests.support.repairs import addresses

NODE = f"{CLUSTER}:n1"
X = f"{TASK}:x"


def judged(world):
    """The one finding, which its plan agrees with."""
    (fault,) = world.audit()
    assert world.preview(fault.address).needs == fault.needs
    return fault


@pytest.mark.parametrize(
    ("id", "at"),
    [(A1, "2099-01-01"), (OLD, "2099-01-01"), (OLD, "0001-01-01"), (OLD, "1970-01-01"), (A1, "0001-01-01")],
)
def test_an_impossible_time_needs_a_person(plain, id, at):
    plain.write(OLD, 1)
    plain.write(A1, 2)
    assert judged(plain).safe
    plain.write(id, f"{at} 00:00Z")
    fault, checksums = judged(plain), plain.db.checksums()
    assert "times" in fault.needs
    assert "still-written" not in fault.needs
    (line,) = [line for line in fault.evidence if "cannot be when it was written" in line]
    applied = plain.repair(A1)
    assert line in applied.plan.summary.warnings
    plain.undo(applied)
    assert plain.db.checksums() == checksums


def test_two_versions_with_the_unset_date_are_both_kept(plain):
    for id in (A1, OLD):
        plain.write(id, "0001-01-01 00:00Z", {"from": len(id)})
    checksums = plain.db.checksums()
    plain.undo(plain.repair(A1))
    assert plain.db.checksums() == checksums


@pytest.mark.parametrize("at", ["2099-01-01Z", "0001-01-01Z"])
def test_a_heartbeat_with_an_impossible_time_needs_a_person(plain, at):
    plain.beat(f"default:{NODE}", 1)
    for day in (2, 3):
        plain.beat(NODE, day)
    plain.db.sql('UPDATE memory_liveness SET "createdAt" = %s', [at])
    assert judged(plain).needs == ("times",)


def test_the_right_ids_heartbeat_does_not_overrule_a_revocation_under_the_stray(plain):
    plain.beat(NODE, 1)
    plain.beat(f"default:{NODE}", 2, "revoked")
    plain.beat(NODE, 3)
    assert judged(plain).needs == ("content",)


def test_different_content_of_one_instant_needs_a_person(plain):
    for id in (A1, OLD):
        plain.write(id, 1, {"from": len(id)})
    assert judged(plain).needs == ("content",)


def test_a_later_heartbeat_without_versions_is_not_replaced_unasked(plain):
    plain.beat(f"default:{NODE}", 1)
    for day in (2, 3):
        plain.beat(NODE, day, "revoked")
    plain.db.sql(f"""UPDATE "MemoryNodes" SET id = '{CLUSTER}:n2' WHERE id = '{NODE}'""")
    assert judged(plain).needs == ("content",)


@pytest.mark.parametrize("column", [{"metadata": {"pinned": True}}, {"type": "list"}, {"schema": {"$id": "tombstone"}}])
def test_equal_payloads_do_not_hide_a_difference_beside_them(plain, column):
    plain.write(A1, 1, {}, **column)
    plain.write(OLD, 2, {})
    fault = judged(plain)
    assert fault.needs == ("columns",)
    assert f"differ in {next(iter(column))}." in fault.evidence[-1]
    plain.repair(A1, content_from=A1)
    rows = plain.db.sql('SELECT metadata, type, schema FROM "MemoryNodes" ORDER BY "createdAt"')
    assert rows[0] == rows[2] != rows[1]


def test_a_typed_id_is_cleaned(plain):
    plain.write(f"{TASK}:t1", concept=TASK)
    for typed in (f'"{X}"', f"“{X}”", f"`{X}`", f"'{X}',", f'["{X}"]', " [ “x” ]\n", f"\ufeff{X}\u200b", '"x"'):
        assert plain.preview(f"{TASK}:t1", typed, f'"{TASK}:t1"').key() == (X,)


def test_a_typed_id_that_cannot_be_canonical_is_refused(plain):
    plain.write(f"{TASK}:t1", concept=TASK)
    causes = {
        f'does not start with its concept.*Did you mean "{X}"': ["planner:task:x", "V1:Planner:Task:x"],
        "colon": [f"{X}:2"],
        "invisible": ["x\u200by", "x\x1b", "x\ny", "x\u3164"],
        "stray": [f'{X}"', f'"{X}', f'{TASK}:"x"', '["x", "y"]', f"{X},"],
        "no id for": ["v1%3Aplanner%3Atask%3Ax", '""', "[]"],
    }
    for cause, texts in causes.items():
        for typed in texts:
            with pytest.raises(BadInput, match=cause):
                plain.preview(f"{TASK}:t1", typed)


def test_rows_that_hold_a_changed_short_id_are_counted_outside_the_plans_id(world, monkeypatch):
    user = f"{USER}:u1"
    world.write(f"default:{user}", concept=USER)
    before = world.preview(user, "u2")
    world.db.sql(
        """INSERT INTO pipeline_artifact_uploads VALUES ('u1', 'u1', 'ready'), ('f2', 'u1', 'ready'), ('f3', 'u3', '');
            INSERT INTO storage_capacity_totals VALUES ('user:u1'), ('user:u3');
            CREATE TABLE visits AS SELECT 'u1'::varchar AS "userId", 'u1' AS note FROM generate_series(1, 9)"""
    )
    plan = world.preview(user, "u2")
    assert [line.partition(". ")[0] for line in plan.summary.warnings if line not in before.summary.warnings] == [
        "pipeline_artifact_uploads has 1 row with the old short id in file_id",
        "pipeline_artifact_uploads has 2 rows with the old short id in owner_user_id",
        "storage_capacity_totals has 1 row with the old short id in scope",
        "visits has 9 rows with the old short id in userId",
    ]
    assert (plan.id, world.preview(user).summary.warnings) == (before.id, ())

    monkeypatch.setattr(stranded_rows, "MOST_ROWS", 5)
    with closing(world.db.connect()) as migration:
        migration.execute("LOCK storage_capacity_totals")
        warnings = " ".join(world.apply(request(user, "u2"), plan).entry.warnings)
    assert "storage_capacity_totals may hold the old short id. They were not all counted: they were locked" in warnings
    assert "visits has at least 6 rows" in warnings
    assert len(world.versions(f"{USER}:u2")) == 1


def test_a_rare_backdated_spelling_in_a_large_concept_is_seen_at_once(plain):
    plain.write_many(f"'{AGENT}:n' || n", 2100)
    plain.write(OLD, 1)
    plan = plain.preview(A1)
    plain.write(rare := f"{A1}\u2003\u2003", 2)
    with pytest.raises(Stale) as stale:
        plain.apply(request(A1), plan)
    assert stale.value.plan.key(CONTENT_FROM) == (rare,)
    plain.write(rarer := f"{AGENT}:lab:{A1}", 3)
    assert (rarer,) in plain.store.examine(AGENTS, [A1])[0].keys
    assert rarer in addresses(plain.preview(A1, shown=False))


def test_a_batch_item_sees_a_rare_spelling_that_was_just_written(world, monkeypatch):
    world.db.sql('CREATE INDEX ON "MemoryNodes" ("createdAt")')
    world.write_many(f"'{AGENT}:n' || n", 2100)
    world.write(OLD, 1)
    now = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    world.preview(A1, shown=False)
    world.write(rare := f"{A1}\u2003\u2003", datetime.now(UTC))
    assert world.preview(A1, shown=False).key(CONTENT_FROM) == (rare,)


def test_a_row_with_an_empty_id_and_concept_is_a_finding(plain):
    plain.write("", concept="")
    assert plain.found() == {("empty-short-id", "")}
    assert [child.path for child in plain.children("")] == [""]
    assert plain.store.search([":"]).rows == plain.store.search(["x"]).rows == ()
    assert plain.store.node("").faults
    plain.repair("", "x")
    assert (len(plain.versions(":x")), plain.audit()) == (1, [])


def test_a_bare_reference_is_explained_instead_of_repaired(plain):
    plain.write(X, payload={"replyId": "u1"}, concept=TASK)
    (fault,) = plain.audit()
    for place in (None, fault.place):
        with pytest.raises(Refused, match="bare-reference has no repair") as refused:
            plain.preview(fault.address, place=place)
        assert fault.rule.fix in str(refused.value)
