"""What each term means in the stores in PostgreSQL, and what a query must never do."""

from contextlib import ExitStack, closing
from itertools import islice

import pytest

from idadmin.demo.stores import load_store
from idadmin.query.matches import matching_nodes, steps
from idadmin.query.terms import read_query
from idadmin.stores import PartlyRead
from idadmin.stores.mesh.query import finder as mesh_finder
from tests.query.helpers import found, found_in_pages, opened, shown_positions, writes
from tests.support.database import raw_json
from tests.support.stores import audited, day

CONTENTS = {
    "number": raw_json('{"v": 1.50}'),
    "text": {"v": "1.5"},
    "true": {"v": True},
    "null": {"v": None},
    "list": {"v": ["x", "Acme/target", 'say "Grüß"\n100%']},
    "nested": {"v": [{"w": "deep"}, {"w": ""}], "a.b": 1},
    "secret": {"apiKey": "hunter2", "v": "postgres://app:hunter2@db/Acme", "token": "Acme/target"},
    "mention": {"v": "see Acme/target"},
    "top": [{"v": "x"}],
    "scalar": "x",
}
TERMS = {
    "content.v=1.5": "number text",
    "content.v=15e-1": "number",
    "content.v=true": "true",
    "content.v=null": "null",
    "content.v=x": "list top",
    "content.v=X": "",
    "content.v~X": "list top",
    'content.v~"\\"GRÜ"': "list",
    "content.v~0%": "list",
    "content.v~_": "",
    "content.v.w=deep": "nested",
    'content.v.w=""': "nested",
    "content.v.w~DEE": "nested",
    "content.a\\.b=1": "nested",
    "refers:Acme/target": "list",
    "content.v~postgres://app": "secret",
    "content.apiKey=hunter2": "",
    "content.apiKey~h": "",
    "content.v~hunter": "",
    "content.v~•": "",
}


@pytest.fixture
def store_of():
    with ExitStack() as stores:
        yield lambda db: stores.enter_context(closing(opened(db)))


@pytest.mark.parametrize("kind", ["mesh", "memql"])
def test_a_field_matches_by_what_a_viewer_can_see(new_database, store_of, kind):
    with new_database(kind) as db:
        for id, content in CONTENTS.items():
            db.save("Acme", id, 1, content) if kind == "mesh" else db.append("v1:a:b", id, content)
        store = store_of(db)
        answers = {terms: " ".join(sorted(found(store, terms))).replace("Acme/", "") for terms in TERMS}
    assert answers == TERMS


def test_a_right_guess_at_a_secret_moves_no_position(mesh_db, store_of, monkeypatch):
    monkeypatch.setattr(mesh_finder, "FIRST_PIECE", 2)
    for number in range(9):
        mesh_db.save("Acme", f"n{number}", 1, {"password": "hunter2"}, name="token: hunter2", by="pw=hunter2")
    store = store_of(mesh_db)
    for terms in ("content.password~hunter2", "hunter2", "author:pw=hunter2"):
        assert found(store, terms) == []
        positions = shown_positions(store, terms)
        assert positions[-1] == shown_positions(store, terms.replace("2", "3"))[-1]
        assert not [position for position in positions if "Acme/n" in position.cursor + position.covered]


def test_a_schemas_marks_and_the_secret_table_hide_values_and_names(memql_db, store_of):
    marks = {"$id": "v1:a:b", "properties": {"name": {"x-pii": True}}}
    memql_db.append("v1:a:b", "v1:a:b:1", {"name": "Ann"}, schema=marks, at=day(1))
    memql_db.append("v1:a:b", "v1:a:b:1", {"name": "Ann"}, at=day(2))
    memql_db.append("v1:a:s", "v1:a:s:1", {"name": "Ann"}, table="SecretMemoryNodes")
    memql_db.append("v1:a:c", "v1:a:c:1", {"name": "Ann"})
    store = store_of(memql_db)
    assert found(store, "ann") == found(store, "content.name=Ann") == ["v1:a:c:1"]
    matches = matching_nodes(store, read_query("under:v1:a", ["name"]))
    assert ["Ann" in repr(match) for match in matches] == [False, True, False]


def test_a_heartbeat_is_the_current_version(memql_db, store_of):
    for number, by in ((1, "boot"), (2, "pulse")):
        memql_db.append("v1:cluster:node", "v1:cluster:node:a", {"lastSeen": number}, at=day(number), by=by)
    store = store_of(memql_db)
    assert found(store, "content.lastSeen=1") == []
    assert found(store, "content.lastSeen=2") == found(store, "author:pulse") == ["v1:cluster:node:a"]
    assert writes(store, "type:node") == {"boot": 1, "pulse": 1}


def test_a_folder_in_another_case_counts_only_if_the_typed_one_is_empty(mesh_db, store_of):
    for folder in ("Acme/Docs", "Acme/docs", "Acme/Plans"):
        mesh_db.save(folder, "a", 1, {})
    mesh_db.save("Acme", "Plans/b", 1, {})
    store = store_of(mesh_db)
    assert found(store, "under:Acme/docs/") == ["Acme/docs/a"]
    assert found(store, "under:acme/PLANS type:markdown AUTHOR:Portal") == ["Acme/Plans/a", "Acme/Plans/b"]
    assert found(store, "under:Acme/Pla") == found(store, "under:Nowhere") == []


def test_satellites_and_new_partitions_are_read_and_the_mirror_is_not(mesh_db, store_of):
    store = store_of(mesh_db)
    assert found(store, "") == []
    mesh_db.add_partition("fresh")
    mesh_db.save("Fresh", "ann", 1, {}, node_type="User")
    mesh_db.save("Fresh/_Comment", "c", 1, {}, table="annotations")
    assert found(store, "") == found(store, "under:Fresh") == ["Fresh/ann", "Fresh/_Comment/c"]


def test_a_node_that_is_rewritten_in_mid_scan_is_found_once(mesh_db, store_of, monkeypatch):
    for name in ("SMALL_TABLE", "FIRST_PIECE", "LARGEST_PIECE", "SWEPT_ROWS"):
        monkeypatch.setattr(mesh_finder, name, 3)
    ids = [f"n{number:02}" for number in range(20)]
    for id in ids:
        mesh_db.save("Acme", id, 1, {})
    seen = []
    for version, match in enumerate(matching_nodes(store_of(mesh_db), read_query("")), 2):
        seen.append(match.row.key[1])
        mesh_db.sql("UPDATE acme.mesh_nodes SET version = %s", [version])
    assert seen == ids


def test_a_sweep_that_takes_too_long_gives_way_to_pieces(mesh_db, store_of, monkeypatch):
    for name in ("SMALL_TABLE", "FIRST_PIECE", "LARGEST_PIECE"):
        monkeypatch.setattr(mesh_finder, name, 2)
    monkeypatch.setattr(mesh_finder, "SWEEP_TIMEOUT", "SET LOCAL statement_timeout = 1; SELECT pg_sleep(1)")
    for number in range(9):
        mesh_db.save("Acme", f"n{number}", 1, {})
    assert found(store_of(mesh_db), "n8") == ["Acme/n8"]


def test_what_could_not_be_read_is_an_error_after_the_matches(mesh_db):
    for folder in ("Acme", "Provider"):
        mesh_db.save(folder, "a", 1, {})
    login = mesh_db.role("USAGE ON SCHEMA provider", "SELECT ON provider.mesh_nodes")
    with closing(opened(mesh_db, login.url)) as store:
        matches = matching_nodes(store, read_query("author:portal"))
        assert [match.row.address for match in islice(matches, 1)] == ["Provider/a"]
        with pytest.raises(PartlyRead, match=r"acme\.mesh_nodes, provider\.mesh_node_history"):
            next(matches)


def test_only_the_last_version_of_a_deleted_node_has_its_content_read(mesh_db, store_of):
    """Reading an older version's content would fail, as it is no JSON."""
    for id, version in (("live", 1), ("live", 2), ("gone", 1), ("gone", 2)):
        mesh_db.save("Acme", id, version, {"s": 1})
    mesh_db.delete("Acme/gone")
    mesh_db.sql("ALTER TABLE acme.mesh_node_history ALTER content TYPE text")
    mesh_db.sql("UPDATE acme.mesh_node_history SET content = '{' WHERE version = 1 OR id = 'live'")
    store = store_of(mesh_db)
    assert found(store, "author:portal content.s=1") == ["Acme/live"]
    assert found(store, "is:deleted author:portal content.s=1") == ["Acme/gone"]


@pytest.mark.parametrize("name", ["portal", "memql"])
def test_the_faulty_nodes_are_those_of_an_audit(empty_db, store_of, name):
    load_store(empty_db.connection, name)
    store = store_of(empty_db)
    faults = audited(store, [rule.name for rule in store.rules])
    rows = [
        match.row for terms in ("", "is:deleted") for match in matching_nodes(store, read_query(f"is:faulty {terms}"))
    ]
    expected = {
        (fault.place, "/".join(filter(None, key)))
        for fault in faults
        for key in fault.keys
        if fault.rule.name != "bare-reference"
    }
    assert {(row.place, row.address) for row in rows} == expected


def test_a_page_reads_a_new_concept_or_says_that_it_has_not(memql_db, store_of):
    memql_db.sql("DROP INDEX memory_nodes_concept_idx; DROP INDEX memory_nodes_concept_id_created_at_desc_idx")
    store, wanted = store_of(memql_db), read_query("type:new")
    assert found_in_pages(store, "type:new") == []
    memql_db.append("v1:a:new", "v1:a:new:1", {})
    *_, last = steps(store.finder(wanted), wanted)
    assert "v1:a:new" in last.unread[0]
    assert found_in_pages(store, "type:new") == ["v1:a:new:1"]


def test_a_masked_author_is_not_found_in_another_case(memql_db, store_of):
    memql_db.append("v1:a:b", "v1:a:b:1", {}, by="AKIAIOSFODNN7EXAMPLE")
    assert found(store_of(memql_db), "author:akiaiosfodnn7example") == []


def test_other_alphabets_match_in_any_case_also_in_the_locale_c(memql_db, store_of):
    memql_db.sql('DROP VIEW "MemoryNodesObserved"')
    for table in ('"MemoryNodes"', "memory_liveness"):
        memql_db.sql(f'ALTER TABLE {table} ALTER "createdBy" TYPE text COLLATE "C"')
    memql_db.append("v1:a:b", "v1:a:b:1", {"note": "Ärger (1)"}, by="Özil")
    assert found(store_of(memql_db), 'author:özil content.note~"äRGER ("') == ["v1:a:b:1"]


def test_a_heartbeat_after_a_tombstone_leaves_the_node_live(memql_db, store_of):
    node = "v1:cluster:node"
    for at, payload in ((1, {"lastSeen": 1}), (3, {"lastSeen": 3}), (2, {"deleted": True})):
        memql_db.append(node, f"{node}:n", payload, at=day(at))
    store = store_of(memql_db)
    assert (found(store, f"under:{node}"), found(store, "is:deleted")) == ([f"{node}:n"], [])


def test_a_concept_that_appears_behind_the_cursor_is_said_to_be_unread(memql_db, store_of):
    for id in ("v1:a:a:1", "v1:a:c:1", "v1:a:c:2"):
        memql_db.append(id[:6], id, {})
    wanted, store = read_query("under:v1"), store_of(memql_db)
    cursor = [match for step in steps(store.finder(wanted), wanted) for match in step.matches][1].position.cursor
    assert not list(steps(store.finder(wanted), wanted, cursor))[-1].unread
    memql_db.append("v1:a:b", "v1:a:b:1", {})
    assert "too new" in list(steps(store.finder(wanted, background=True), wanted, cursor))[-1].unread[0]


def test_a_folder_that_is_stored_in_two_other_cases_says_which_was_not_read(mesh_db, store_of):
    for folder in ("Acme/Docs", "Acme/DOCS"):
        mesh_db.save(folder, "page", 1, {})
    with pytest.raises(PartlyRead) as error:
        found(store_of(mesh_db), "under:acme/docs")
    assert [note.split()[0] for note in error.value.unread] == ["Acme/Docs"]
