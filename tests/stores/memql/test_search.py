import pytest

from idadmin.identity.pasted import readings
from idadmin.stores.memql.schema import ranges
from tests.stores.memql.helpers import A1, AGENT, CHUNK, OLD, TASK, USER

GLUED = f"trainerAgent-_system:{USER}:u7"
MIXED = f"{TASK}:Mixed-Case"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (A1, [A1, OLD]),
        (f' "{OLD}" ', [OLD, A1]),
        (f"_system:{A1}", [OLD, A1]),
        ("a1", [OLD, A1]),
        (A1.upper(), [OLD, A1]),
        ("mixed-case", [MIXED]),
        (f"{TASK}:mix", [MIXED]),
        ("c1", [f"{CHUNK}:c1"]),
        ("assays", [f"lab:{TASK}:assays"]),
        (f"{TASK}:assays", [f"lab:{TASK}:assays"]),
        ("trainerAgent-u7", [GLUED]),
        ("%", []),
        ("", []),
    ],
)
def test_search_finds_what_was_pasted(plain, text, found):
    for concept, id in [(AGENT, A1), (AGENT, OLD), (AGENT, GLUED), (TASK, MIXED), (TASK, f"lab:{TASK}:assays")]:
        plain.write(id, concept=concept)
    plain.write(f"{CHUNK}:c1", concept=CHUNK)
    assert [row.address for row in plain.store.search(readings(text)).rows] == found


def every_step(step):
    scans = [step("")]
    while scans[-1].next:
        scans.append(step(scans[-1].next))
    assert all(scan.looked and len(scan.rows) <= 50 for scan in scans)
    return sorted(row.address for scan in scans for row in scan.rows)


def test_a_scan_finds_each_node_once_in_steps(plain, monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_BLOCKS", 2)
    for at in ("'2026-01-01Z'", "'2026-01-02Z'"):
        plain.write_many(f"'{AGENT}:x' || n || '_Mid%x'", 140, at=at)
    plain.write(f"{AGENT}:amidx")
    expected = sorted(f"{AGENT}:x{n}_Mid%x" for n in range(1, 141))
    assert every_step(lambda after: plain.store.scan(["_mid%"], after)) == expected


def test_referrers_are_the_nodes_that_name_an_id_whole(plain):
    plain.write(A1, payload={"id": A1})
    for at in (1, 2):
        plain.write(f"{TASK}:deep", at, {"a": [{"b": A1}]}, TASK)
    plain.write(f"{TASK}:by", concept=TASK, by=A1)
    plain.write(f"{TASK}:longer", payload={"a": f"{A1}0"}, concept=TASK)
    assert every_step(lambda after: plain.store.referrers(A1, after)) == [f"{TASK}:by", f"{TASK}:deep"]


def test_an_id_that_is_not_stored_still_parses(plain):
    facts = dict(plain.store.parse(OLD))
    assert (facts["Partition"], facts["Short id"], facts["Canonical id"]) == ("default", "a1", A1)
    assert plain.store.parse("Acme/Docs") == []


def test_a_scan_finds_a_current_display_name_in_any_case_unless_it_is_masked(plain, monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_BLOCKS", 2)
    name = 'The "Assistant" (v.2)'
    for at in (1, 2):
        plain.write(A1, at, {"name": name})
        plain.write(f"{AGENT}:renamed", at, {"name": name if at == 1 else "Scribe"})
    plain.write(f"{AGENT}:assistant", payload={"name": "Assistant"})
    plain.write(f"{TASK}:titled", payload={"title": name}, concept=TASK)
    plain.write(f"{TASK}:mentions", payload={"text": name}, concept=TASK)
    plain.write(f"{USER}:u", payload={"name": name}, concept=USER, schema={"properties": {"name": {"x-pii": True}}})
    plain.write(f"{AGENT}:secret", payload={"name": name}, table="SecretMemoryNodes")
    found = every_step(lambda after: plain.store.scan(["ASSISTANT"], after))
    assert found == [A1, f"{AGENT}:assistant", f"{TASK}:titled"]
    assert every_step(lambda after: plain.store.scan(['t" (v.'], after)) == [A1, f"{TASK}:titled"]
    assert every_step(lambda after: plain.store.scan(["assist.nt"], after)) == []
