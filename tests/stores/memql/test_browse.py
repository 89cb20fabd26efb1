from random import Random

import pytest

from idadmin.content import render
from idadmin.content.references import shown_strings
from idadmin.stores.errors import BadInput, Forbidden, NotFound
from idadmin.stores.types.nodes import Browse, Link
from tests.stores.memql.helpers import A1, AGENT, AGENTS, CHUNK, CLUSTER, OLD, USER, World
from tests.support.paging import assert_pages_back
from tests.support.stores import day

SECRETS = "SecretMemoryNodes"


def test_a_folder_lists_every_concept_below_it_in_both_tables(plain):
    plain.write(f"{CHUNK}:c1", concept=CHUNK)
    plain.write("v1:cognition:text:t1", concept="v1:cognition:text")
    plain.write("v2:vault:key:k1", concept="v2:vault:key", table=SECRETS)
    plain.write("system.timescaledb.status", concept="system.migration")
    assert [child.path for child in plain.children("")] == [
        "system.migration",
        "v1:cognition:text",
        CHUNK,
        "v2:vault:key",
    ]
    assert [child.label for child in plain.children("v1")] == ["cognition:text", "cognition:text:chunk"]
    both = [(child.label, child.is_folder) for child in plain.children("v1:cognition:text")]
    assert both == [("chunk", True), ("t1", False)]
    assert plain.children("v2:vault:key")[0].rows[0].place == f"{SECRETS}/v2:vault:key"
    assert plain.children("system.migration")[0].rows[0].faults == ()
    assert plain.children("v1:cog") == []


@pytest.mark.parametrize(("filler", "locale"), [(0, "en-u-ka-shifted"), (2500, "en"), (2500, "en-u-ka-shifted")])
def test_paging_shows_every_key_once_and_a_duplicates_keys_together(world, filler, locale):
    """A `shifted` collation ignores punctuation, as older glibc does."""
    world.db.sql('DROP VIEW "MemoryNodesObserved"')
    world.db.sql(
        f"""CREATE COLLATION ours (provider = icu, locale = '{locale}');
            ALTER TABLE "MemoryNodes" ALTER id TYPE text COLLATE ours"""
    )
    chance, stored = Random(1), {}
    world.write_many(f"'{AGENT}:hot'", filler, at="'2026-01-01Z'::timestamptz + n * interval '1 s'")
    for number in range(130):
        short = chance.choice(["a", "A", "á", "a-", "a_", "Z", "%"]) + str(number)
        fronts = chance.sample(["", "default:", "lab:", "l-ab:", f"{AGENT}:"], chance.choice([1, 1, 2, 3]))
        stored[short] = {f"{front}{AGENT}:{short}" for front in fronts}
        for id in stored[short]:
            world.write(id)
    world.write(f"{AGENT}:hidden", table=SECRETS)
    shown = [sorted(row.address for row in child.rows) for child in world.children(AGENT) if child.label != "hot"]
    assert sorted(shown) == sorted([*map(sorted, stored.values()), [f"{AGENT}:hidden"]])
    assert_pages_back(world.store, AGENT)


def test_a_key_that_no_page_could_predict_is_still_shown(plain):
    plain.write_many(f"'{AGENT}:n' || n", 2100)
    plain.write(odd := f"{AGENT}:zone:{AGENT}:n1")
    children = [child for child in plain.children(AGENT) if odd in [row.address for row in child.rows]]
    assert [len(child.rows) for child in children] == [2]


def test_a_row_has_its_fault_its_flaw_and_a_capped_count(plain):
    plain.write_many(f"'{OLD}'", 150, at="'2026-01-01Z'::timestamptz + n * interval '1 s'")
    ((row,),) = [child.rows for child in plain.children(AGENT)]
    assert (row.version, row.flaw, row.faults[0].rule.name) == ("100+", (0, 8), "legacy-partition")


def test_a_folder_filters_by_type(plain):
    plain.write(A1, type="edge")
    plain.write(f"{AGENT}:a2")
    assert [child.label for child in plain.children(AGENT, type="edge")] == ["a1"]


def test_any_member_or_the_canonical_id_leads_to_every_key(plain):
    ids = [OLD, f"lab:{A1}", "a1"]
    for id in ids:
        plain.write(id)
    for address in [*ids, A1]:
        for place in (None, AGENTS, AGENT, "MemoryNodes"):
            assert {row.address for row in plain.store.node(address, place).rows} == set(ids)
    with pytest.raises(NotFound):
        plain.store.node(f"_system:{A1}")


def test_a_shared_id_opens_in_its_own_concept_and_names_the_other(plain):
    plain.write(f"{USER}:u1", 1, concept=USER)
    plain.write(f"{USER}:u1", 2)
    node = plain.store.node(f"{USER}:u1")
    assert (node.places, node.faults) == ((f"MemoryNodes/{USER}", AGENTS), ())


def test_a_heartbeat_is_the_current_content(plain):
    for at in (1, 2):
        plain.beat(f"{CLUSTER}:n1", at)
    node = plain.store.node(f"{CLUSTER}:n1")
    assert (node.rows[0].written, node.rows[0].content.text) == (day(2), '{"status": "active", "lastSeen": 2}')
    assert [version.note for version in plain.store.history(node).versions] == ["heartbeat", ""]


def test_history_pages_through_all_keys_and_marks_shared_instants(plain):
    for id, count in ((A1, 70), (OLD, 61)):
        plain.write_many(f"'{id}'", count, at="'2026-01-01Z'::timestamptz + n * interval '1 s'", payload="to_jsonb(n)")
    node, versions, after = plain.store.node(OLD, AGENTS), [], ""
    while (page := plain.store.history(node, after)) and versions.extend(page.versions) is None and page.next:
        after = page.next
    assert len({version.ref for version in versions}) == len(versions) == 131
    assert sum(version.collides for version in versions) == 122
    assert plain.store.snapshots(node, [versions[0].ref])[0].content.text == "70"


@pytest.mark.parametrize(
    "text", ["x", "[]", "{}", '["a", 1, ""]', '["\\u0000", "b"]', '["a", "no time", ""]', "[" * 9999]
)
def test_a_damaged_cursor_or_ref_is_refused(plain, text):
    plain.write(A1)
    for read in (
        lambda: plain.store.browse(Browse(AGENT, text)),
        lambda: plain.store.history(plain.store.node(A1), text),
        lambda: plain.store.snapshots(plain.store.node(A1), [text]),
        lambda: plain.store.scan(["a"], text),
    ):
        with pytest.raises(BadInput):
            read()


def test_marked_fields_are_masked_and_give_no_link(plain):
    schema = {"$id": "agent", "properties": {"hidden": {"x-secret": True}}}
    payload = {"hidden": f"{USER}:private", "email": f"{USER}:mail", "team": [{"lead": f"{USER}:u1"}]}
    plain.write(A1, payload=payload, schema=schema, by=f"{USER}:u2")
    node = plain.store.node(A1)
    assert node.links == (Link("createdBy", f"{USER}:u2"),)
    assert list(shown_strings(node.rows[0].content)) == [("team[0].lead", f"{USER}:u1")]
    assert "private" not in render(node.rows[0].content).text


@pytest.mark.parametrize(
    ("concept", "options"),
    [(AGENT, {"table": SECRETS}), (AGENT, {"schema": {"$ref": "memql-schema:gone"}}), ("v1:identity:authCode", {})],
)
def test_secrets_without_a_readable_mark_are_masked(plain, concept, options):
    plain.write(f"{concept}:x", payload={"code": f"{USER}:u1"}, concept=concept, **options)
    node = plain.store.node(f"{concept}:x")
    assert (node.links, "u1" in render(node.rows[0].content).text) == ((), False)


def test_forbidden_tables_become_a_note_or_a_mask(plain):
    plain.write(A1, payload={"name": "visible"}, schema={"$id": "agent"})
    login = plain.db.role('SELECT ON "MemoryNodes", memory_liveness')
    with World(plain.db, login.url) as limited:
        assert SECRETS in limited.store.browse(Browse()).notes[0]
        assert limited.store.node(A1).rows[0].content.secret
        (secret,) = [check for check in limited.store.checks(["unqualified"]) if check.scope == SECRETS]
        with pytest.raises(Forbidden):
            list(secret.run())
