import pytest

from idadmin.content import MASK
from idadmin.stores.memql.browse import folder, sizes
from idadmin.stores.types.nodes import Browse
from tests.stores.memql.helpers import A1, AGENT, LAYOUTS, OLD, TASK, USER, World
from tests.support.paging import assert_pages_back

SECRETS = "SecretMemoryNodes"
MARKING = {"properties": {"name": {"x-pii": True}}}


def names(world, id=A1):
    """The name in a folder, in a search and on the node's page."""
    [listed] = [row for child in world.children(AGENT) for row in child.rows if row.address == id]
    return {listed.name, world.store.search([id]).rows[0].name, world.store.node(id).rows[0].name}


def sizes_of(world):
    return {child.path: child.versions for child in world.children("") if child.path.startswith("v1")}


@pytest.mark.parametrize(
    ("payload", "name"),
    [
        ({"title": "Second", "name": "First"}, "First"),
        ({"name": " ", "title": {"a": 1}, "label": "x" * 1001, "displayName": "Ada"}, "Ada"),
        ({"name": "use password=hunter2"}, f"use password={MASK}"),
        ({"text": "no name"}, ""),
        (["name"], ""),
        ("name", ""),
    ],
)
def test_the_name_is_the_first_name_field_of_the_current_row_that_holds_a_text(plain, payload, name):
    plain.write(A1, 1, {"name": "Old"})
    plain.write(A1, 2, payload)
    assert names(plain) == {name}


@pytest.mark.parametrize(
    "options",
    [
        {"schema": MARKING},
        {"schema": {"$id": "own", **MARKING}},
        {"schema": {"$ref": "memql-schema:gone"}},
        {"table": SECRETS},
    ],
)
def test_a_name_is_masked_as_its_field_is(plain, options):
    plain.write(A1, payload={"name": "Ada"}, **options)
    assert names(plain) == {MASK}


@pytest.mark.parametrize("schema", [MARKING, {"$id": "later", **MARKING}])
def test_a_mark_on_a_row_of_another_page_masks_the_name(plain, schema):
    plain.write(A1, payload={"name": "Ada"})
    plain.write_many(f"'{AGENT}:n' || n", 70)
    plain.write(f"{AGENT}:z", payload={"name": "Bob"}, schema=schema)
    assert names(plain) == {MASK}


def test_a_shared_schema_masks_names_only_if_it_marks_them_or_cannot_be_read(plain):
    plain.write(A1, payload={"name": "Ada"}, schema={"$id": "open", "properties": {"phone": {"x-pii": True}}})
    assert names(plain) == {"Ada"}
    with World(plain.db, plain.db.role('SELECT ON "MemoryNodes", memory_liveness').url) as limited:
        assert names(limited) == {MASK}


def test_a_node_is_deleted_while_its_newest_row_is_a_tombstone(plain):
    versions = {"a1": [False, True], "back": [True, False], "text": ["true"]}
    for short, flags in versions.items():
        for at, flag in enumerate(flags):
            plain.write(f"{AGENT}:{short}", at, {"deleted": flag})
    assert [child.rows[0].deleted for child in plain.children(AGENT)] == [True, False, False]
    assert [child.label for child in plain.children(AGENT, deleted=True)] == ["a1"]
    plain.write(OLD)
    assert (plain.children(AGENT, deleted=True), plain.store.node(A1).deleted) == ([], False)


def test_a_small_table_is_counted(plain):
    plain.write_many(f"'{AGENT}:n' || n", 1234)
    plain.write(f"{AGENT}:hidden", table=SECRETS)
    plain.write(f"{USER}:u1", concept=USER)
    assert sizes_of(plain) == {AGENT: "1,235", USER: "1"}


def test_a_large_table_is_estimated_and_says_when_it_has_no_statistics(world, monkeypatch):
    monkeypatch.setattr(sizes, "SMALL_TABLE_BYTES", 0)
    world.write_many(f"'{AGENT}:n' || n", 1234)
    world.write_many(f"'{TASK}:n' || n", 20, concept=TASK)
    world.write(f"{USER}:u1", concept=USER)
    assert "ANALYZE" in world.store.browse(Browse()).notes[0]
    assert set(sizes_of(world).values()) == {""}
    world.db.sql('ANALYZE "MemoryNodes"')
    with World(world.db) as later:
        assert sizes_of(later) == {AGENT: "about 1,200", TASK: "about 20", USER: "few"}
        assert later.store.browse(Browse()).notes == ()


@pytest.mark.parametrize("layout", ["", "no concept index"])
def test_a_concept_pages_backwards_through_both_tables_with_any_filter(world, monkeypatch, layout):
    for name, value in (("PAGE_SIZE", 3), ("IDS_PER_READ", 4), ("MOST_READS", 2)):
        monkeypatch.setattr(folder, name, value)
    if layout:
        world.db.sql(LAYOUTS[layout])
    world.write(f"{AGENT}:part:p1", concept=f"{AGENT}:part")
    for number in range(29):
        table = SECRETS if number % 3 == 0 else "MemoryNodes"
        world.write(f"{AGENT}:n{number:02}", payload={"deleted": number in (1, 3, 23, 25)}, table=table)
    world.write(f"default:{AGENT}:n04")
    assert [len(page.children) for page in assert_pages_back(world.store, AGENT)] == [4, *[3] * 8, 2]
    assert sum(len(page.children) for page in assert_pages_back(world.store, AGENT, deleted=True)) == 5
