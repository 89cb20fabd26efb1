from idadmin.stores.mesh.browse import search
from tests.stores.mesh.helpers import PATH, incident


def addresses(rows):
    return [row.address for row in rows]


def scanned(store, text):
    steps = [store.scan([text])]
    while steps[-1].next:
        steps.append(store.scan([text], steps[-1].next))
    return [address for step in steps for address in addresses(step.rows)], steps


def test_the_exact_path_comes_before_another_case_and_a_prefix(db, store):
    for id_ in ("docs", "Doc", "doc", "d%", "other"):
        db.save("Acme", id_, 1, {})
    assert addresses(store.search(["Acme/doc"]).rows) == ["Acme/doc", "Acme/Doc", "Acme/docs"]
    assert addresses(store.search(["Acme/d%"]).rows) == ["Acme/d%"]
    assert len(store.search(["acm"]).rows) == 5


def test_satellite_rows_and_vanished_nodes_are_found_in_any_case(db, store):
    db.save("Acme/_Thread", "Launch", 1, {}, table="threads")
    incident(db)
    db.delete(PATH)
    assert addresses(store.search(["ACME/_THREAD/LAUNCH"]).rows) == ["Acme/_Thread/Launch"]
    assert [(row.address, row.live) for row in store.search([" x", PATH.lower()]).rows] == [(PATH, False)] * 2


def test_a_scan_finds_exact_ids_first_then_parts_of_ids_and_names_in_bounded_steps(db, store, monkeypatch):
    for name, value in {"ROWS": 3, "NAMESPACES": 2, "STEP_SECONDS": 0, "PAGE_SIZE": 2}.items():
        monkeypatch.setattr(search, name, value)
    for number in range(5):
        db.save(f"Old/{number}", "glm", 1, {})
        db.save("Acme", f"other-{number}", 1, {})
    db.save("Acme", "z-ai/GLM", 1, {})
    db.save("Acme", "named", 1, {}, name="The glm model")
    db.delete("Old/4/glm")
    found, steps = scanned(store, "glm")
    assert found == [*(f"Old/{number}/glm" for number in range(5)), "Acme/named", "Acme/z-ai/GLM"]
    assert "this exact id in 1 of" in steps[0].looked
    assert "every id and name" in steps[-1].looked


def test_a_path_parses_to_its_schema_table_and_possible_keys(store):
    assert dict(store.parse("Acme/Source")) == {
        "Schema": "acme",
        "Table": "code",
        "Possible keys": '["Acme", "Source"], ["", "Acme/Source"]',
    }
    assert store.parse("glm") == []
