import pytest

from idadmin.stores.memql.schema import ranges
from tests.stores.memql.helpers import A1, AGENT, CLUSTER, OLD, TASK, request
from tests.support.database import raw_json

T1 = f"{TASK}:t1"


def test_only_whole_strings_and_authors_are_rewritten_and_every_other_byte_stays(plain):
    def payload(id):
        return f'{{"a": [1.10, null, {{"b": "{id}"}}], "c": "a1", "d": "see \\"{OLD}", "{OLD}": {"9" * 30}}}'

    plain.write(OLD)
    plain.write(T1, 1, raw_json(payload(OLD)), TASK)
    plain.write(T1, 2, {}, TASK, by=OLD, table="SecretMemoryNodes")
    plan = plain.repair(OLD).plan
    assert {(found.table, found.how) for found in plan.references.rewritten} == {
        ("MemoryNodes", "whole string"),
        ("SecretMemoryNodes", "createdBy"),
    }
    assert {found.how for found in plan.references.harmless} == {"bare short id", "longer string"}
    assert {found.how for found in plan.references.dangling} == {"object key"}
    assert plain.db.sql('SELECT payload::text FROM "MemoryNodes" WHERE id = %s', [T1]) == [(payload(A1),)]
    assert plain.db.sql('SELECT "createdBy" FROM "SecretMemoryNodes"') == [(A1,)]


@pytest.mark.parametrize("old", ["a1", AGENT, f"{AGENT}:", f"{TASK}:other"])
def test_an_old_id_that_could_mean_something_else_is_left_alone(plain, old):
    plain.write(old)
    plain.write(T1, 1, {"value": old}, TASK)
    claimed = tuple(found._replace(exact=True) for found in plain.references(old))
    assert not any(found.exact for found in plain.references(old))
    plan = plain.apply(request(old, A1, references=claimed)).plan
    assert (plan.references.rewritten, plain.current(T1)) == ((), {"value": old})
    assert (len(plan.references.harmless), len(plan.references.dangling)) == ((1, 0) if old == "a1" else (0, 1))


def test_references_do_not_change_a_plans_id_and_a_changed_one_is_skipped(plain):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": OLD}, TASK)
    references = plain.references(OLD)
    assert plain.preview(OLD).id == plain.preview(OLD, references=references).id
    plain.db.sql("""UPDATE "MemoryNodes" SET payload = '{"agent": "erased"}' WHERE id = %s""", [T1])
    assert plain.apply(request(OLD, references=references)).plan.references.rewritten == ()
    assert plain.current(T1) == {"agent": "erased"}


def test_a_referrer_that_was_merged_since_the_search_is_followed(plain):
    plain.write(OLD)
    plain.write(f"default:{T1}", 1, {"agent": OLD}, TASK)
    plain.write(T1, 1, {"agent": None}, TASK)
    plain.write(T1, 9, {"agent": None}, TASK)
    references = plain.references(OLD)
    plain.repair(T1, content_from=f"default:{T1}")
    plain.repair(T1, "t2")
    plain.apply(request(OLD, references=references))
    assert [payload["agent"] for _, payload in plain.versions(f"{TASK}:t2")] == [A1, None, None, A1]


def test_a_heartbeat_that_was_replaced_since_the_search_is_rewritten(plain):
    plain.write(OLD)
    for at in (1, 2):
        plain.write(f"{CLUSTER}:n1", at, {"agent": OLD, "lastSeen": at}, CLUSTER)
    references = plain.references(OLD)
    plain.write(f"{CLUSTER}:n1", 3, {"agent": OLD, "lastSeen": 3}, CLUSTER)
    plain.apply(request(OLD, references=references))
    assert plain.current(f"{CLUSTER}:n1") == {"agent": A1, "lastSeen": 3}


def test_one_pass_finds_the_references_to_many_ids(plain, monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_BLOCKS", 2)
    plain.write_many(f"'{TASK}:t' || n", 400, TASK, payload=f"jsonb_build_array('t' || n % 7 || ':{AGENT}:' || n)")
    sought = [f"t{n % 7}:{AGENT}:{n}" for n in range(1, 401, 2)]
    progress = [piece.progress for piece in plain.store.find_references(sought)]
    assert (progress == sorted(progress), len(progress) > 4, progress[-1]) == (True, True, 1)
    assert sorted(found.old for found in plain.references(*sought) if found.exact) == sorted(sought)
