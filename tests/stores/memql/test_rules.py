from datetime import UTC, datetime
from random import Random

import pytest

from idadmin.identity.memql.hashes import daily_space_id
from idadmin.identity.memql.ids import canonical_id, find_flaw
from idadmin.stores.memql.audit import checks
from idadmin.stores.memql.judge import warning_rules
from idadmin.stores.memql.schema import ranges
from tests.stores.memql.helpers import A1, AGENT, AGENTS, CHUNK, CLUSTER, KEY_RULES, OLD, SEED, SPACE, TASK, USER
from tests.support.stores import day

UUID = "3f2b8c1e-7a4d-4e55-9c10-0b6d2e8f1a77"
DAILY = {"kind": "daily", "ownerUserId": f"{USER}:u1", "dailyDateKey": "2026-05-18"}
RECIPE = f"{SPACE}:{daily_space_id('u1', '2026-05-18')}"


@pytest.mark.parametrize(
    ("id", "rule", "target", "needs"),
    [
        (OLD, "legacy-partition", A1, ()),
        (f"lab:{A1}", "legacy-partition", A1, ("tenant",)),
        ("a1", "unqualified", A1, ()),
        (f"{AGENT}:{A1}", "doubled-concept", A1, ("short-id",)),
        (f"t-{USER}:u1", "glued-id", f"{AGENT}:t-u1", ("short-id",)),
        ("agent:a1", "entity-prefix", A1, ("short-id",)),
        (f"{A1}\u3000", "padded-id", A1, ()),
        ("", "empty-short-id", None, ("key", "short-id")),
        (f"{USER}:u1", "wrong-concept", None, ("key", "short-id")),
        (f"{A1}:2", "colon-in-short-id", None, ("key", "short-id")),
        (f"{AGENT}:agent-a1", "concept-prefix", A1, ("key", "short-id")),
        (f"{AGENT}:tutor-a1", "kind-prefix", A1, ("key", "short-id")),
    ],
)
def test_a_faulty_id_is_one_finding_with_its_target_and_needs(plain, id, rule, target, needs):
    plain.write(id, 1, {"kind": "tutor", "note": "private"}, by="first")
    plain.write(id, 2, {"kind": "tutor", "note": "private"}, by="second")
    (fault,) = plain.audit()
    assert (fault.rule.name, fault.address, fault.target, fault.needs) == (rule, id, target and (target,), needs)
    assert fault.canonical == (target if target and fault.rule.severity == "error" else id)
    assert (fault.authors, fault.first_written, fault.last_written) == (("first", "second"), day(1), day(2))
    assert "private" not in repr(fault)
    assert (
        plain.audit(rule)
        == plain.store.examine(AGENTS, [id])
        == plain.store.examine(AGENTS, [fault.canonical])
        == [fault]
    )


def test_healthy_look_alikes_raise_no_alarm(plain):
    for short in ("a1", "A1", "two words", "v2", "agents-1", "trainerAgent-u1", "tutoring-1", "é", "a1\x1f", "default"):
        plain.write(f"{AGENT}:{short}", payload={"kind": "tutor"})
    plain.write(f"{AGENT}:{UUID}", payload={"kind": UUID[:8]})
    plain.write(A1, 5)
    plain.write(A1, table="SecretMemoryNodes")
    plain.write(f"{CHUNK}:a1", concept=CHUNK)
    plain.write("system.timescaledb.status", concept="system.migration")
    assert plain.audit() == []


def test_a_duplicate_is_one_finding_that_shows_each_keys_own_fault(plain):
    for at, id in enumerate([OLD, "a1", A1]):
        plain.write(id, at)
    (fault,) = plain.audit()
    assert (fault.rule.name, fault.address, fault.canonical, fault.safe) == ("duplicate-key", A1, A1, True)
    assert fault.keys == (("a1",), (OLD,), (A1,))
    assert all(rule in " ".join(fault.evidence) for rule in ("unqualified", "legacy-partition"))


def test_a_warning_forms_no_duplicate(plain):
    plain.write(A1)
    plain.write(f"{AGENT}:agent-a1")
    assert plain.found() == {("concept-prefix", f"{AGENT}:agent-a1")}


def test_a_shared_id_is_the_fault_of_the_concept_that_it_does_not_name(plain):
    plain.write(f"{USER}:u1", 1, concept=USER)
    plain.write(f"{USER}:u1", 2)
    assert [(fault.rule.name, fault.place) for fault in plain.audit()] == [("shared-id", AGENTS)]


def test_content_identity_and_recent_writes_need_a_person(plain):
    plain.write(f"{USER}:u1", 1, concept=USER)
    plain.write(f"default:{USER}:u1", datetime.now(UTC), concept=USER)
    plain.write(OLD, table="SecretMemoryNodes")
    assert {fault.needs for fault in plain.audit()} == {("content", "identity", "still-written"), ("identity",)}


def test_a_stray_heartbeat_is_not_the_default_content(plain):
    node = f"{CLUSTER}:n1"
    plain.beat(f"default:{node}", 1)
    plain.beat(node, 2, "revoked")
    plain.beat(f"default:{node}", 3)
    (fault,) = plain.audit()
    assert (fault.content_from, fault.needs) == ((node,), ("content",))


def test_agents_of_one_seed_and_owner_are_the_same_entity(plain):
    plain.write(f"{AGENT}:b", 1, {"ownerUserId": f"{USER}:u1"}, provenance=SEED)
    plain.write(f"{AGENT}:a", 2, {"ownerUserId": f"{USER}:u1"}, provenance=SEED)
    plain.write(f"{AGENT}:a", 3, {"ownerUserId": f"{USER}:u1", "edited": True})
    plain.write(f"{AGENT}:other-owner", 1, {"ownerUserId": f"{USER}:u2"}, provenance=SEED)
    plain.write(f"{AGENT}:other-seed", 1, {"ownerUserId": f"{USER}:u1"}, provenance=SEED | {"name": "tutor"})
    plain.write(f"{AGENT}:by-hand", 1, {"ownerUserId": f"{USER}:u1"})
    plain.write(f"{AGENT}:deleted", 1, {"ownerUserId": f"{USER}:u1"}, provenance=SEED)
    plain.write(f"{AGENT}:deleted", 2, {"ownerUserId": f"{USER}:u1", "deleted": True})
    (fault,) = plain.audit()
    assert (fault.rule.name, fault.address, fault.target) == ("same-entity", f"{AGENT}:b", (f"{AGENT}:b",))
    assert fault.keys == ((f"{AGENT}:a",), (f"{AGENT}:b",))


def test_an_old_daily_space_goes_to_the_recipes_id_and_is_one_finding_with_its_twin(plain):
    old = f"{SPACE}:daily-u1-2026-05-18"
    plain.write(old, 1, DAILY, SPACE)
    plain.write(f"{SPACE}:next", 1, DAILY | {"dailyDateKey": "2026-05-19"}, SPACE)
    assert [(fault.rule.name, fault.target) for fault in plain.audit()] == [("kind-prefix", (RECIPE,))]
    plain.write(RECIPE, 2, DAILY, SPACE)
    assert [(fault.rule.name, fault.target) for fault in plain.audit()] == [("same-entity", (RECIPE,))]


@pytest.mark.parametrize(
    ("field", "values", "faulty"),
    [
        ("replyId", ["r1"], True),
        ("replyId", [A1, "", None], False),
        ("assigneeId", [A1, UUID], True),
        ("assigneeIds", [[A1], ["a1"]], True),
        ("assigneeId", [A1, "nobody"], False),
        ("requestId", [UUID, UUID], False),
        ("id", [A1, UUID], False),
    ],
)
def test_bare_ids_are_a_fault_only_where_full_ones_are_expected(plain, field, values, faulty):
    plain.write(A1)
    for number, value in enumerate(values):
        plain.write(f"{TASK}:t{number}", payload={field: value}, concept=TASK)
    assert plain.found() == ({("bare-reference", field)} if faulty else set())
    assert plain.store.examine(f"MemoryNodes/{TASK}", [field]) == plain.audit()


@pytest.mark.parametrize("most_rows", [0, 10, 11])
def test_only_current_payloads_are_sampled_whether_or_not_they_fit_one_scan(plain, monkeypatch, most_rows):
    monkeypatch.setattr(warning_rules, "MOST_ROWS", most_rows)
    for number, replies in enumerate([("u1", A1, A1), (A1, A1, "u2"), ("u3", "u4", A1), ("u5",)]):
        for date, reply in enumerate(replies, 1):
            plain.db.append(TASK, f"{TASK}:t{number}", {"replyId": reply}, at=f"2025-01-0{date}T00:00Z")
    [fault] = plain.audit("bare-reference")
    assert fault.evidence[:2] == (
        "Among the concept's 4 nodes, replyId holds a bare id in 2.",
        "It holds a full id in 2.",
    )


@pytest.mark.parametrize("front", ["lab:", "default:", f"{AGENT}:", "\u00a0"])
def test_an_id_that_returns_in_a_new_spelling_is_seen_at_once_in_a_large_concept(plain, front):
    plain.write_many(f"'{AGENT}:a' || n", 2100)
    assert plain.store.examine(AGENTS, [A1]) == []
    plain.write(front + A1)
    assert [fault.rule.name for fault in plain.store.examine(AGENTS, [A1])] == ["duplicate-key"]


def test_many_tenants_keep_their_own_ids_apart_from_those_that_they_share(plain):
    plain.write_many(f"'t' || n % 30 || ':{AGENT}:a' || n / 2", 121)
    faults = plain.audit(*KEY_RULES)
    assert sorted(len(fault.keys) for fault in faults) == [1] + [2] * 60
    assert all("tenant" in fault.needs for fault in faults)


@pytest.mark.parametrize("seed", range(4))
def test_the_filter_hides_nothing_and_every_spelling_finds_its_siblings(plain, monkeypatch, seed):
    monkeypatch.setattr(ranges, "RANGE_BLOCKS", 2)
    monkeypatch.setattr(checks, "MOST_CANDIDATES", 60)
    chance = Random(seed)
    concept = [AGENT, CHUNK, "v1:a+b:x-y.z", "odd"][seed]
    entity = concept.rpartition(":")[2]
    parts = [f"{concept}:"] * 6 + ["default:", "lab:", f"{entity}:", f"{entity}-", "sess-", "train-", "tutor-", "t-"]
    parts += [f"{USER}:", " ", "\u2003", "\n", ":", "é", "\\", '"', "a1", "a1", "a1"]
    ids = {"".join(chance.choices(parts, k=chance.randint(0, 5))) + chance.choice(["a1", "a1", ""]) for _ in range(250)}
    for at in (1, 2):
        plain.db.sql(
            """INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
               SELECT unnest(%s::text[]), %s, '', '{}', '{"kind": "tutor"}', %s""",
            [sorted(ids), day(at), concept],
        )
    groups = {}
    for id in ids:
        groups.setdefault(canonical_id(concept, id), []).append(id)
    expected = {
        tuple(sorted(group)) for group in groups.values() if len(group) > 1 or find_flaw(concept, group[0], "tutor")
    }
    faults = plain.audit()
    assert {tuple(id for (id,) in fault.keys) for fault in faults} == expected
    errors = sorted((fault for fault in faults if fault.rule.family == "key"), key=lambda fault: fault.address)
    assert sorted(plain.audit(*KEY_RULES), key=lambda fault: fault.address) == errors
    for fault in chance.sample(errors, 8):
        assert fault in plain.store.examine(fault.place, [fault.canonical])
