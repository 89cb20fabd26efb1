"""Each rule on its faults, and on their nearest healthy look-alikes."""

import pytest

from idadmin.stores.types.plans import CONTENT_FROM
from tests.stores.mesh.helpers import FLAT, MODELS, PATH, SPLIT, THIRD, audit, found, incident, model, repair
from tests.support.stores import day

SHORT, LONG = ("Acme", "a/b"), ("Acme/a", "b")


def only(store):
    [fault] = audit(store)
    assert store.examine(fault.place, [fault.address]) == store.examine(fault.place, [fault.canonical]) == [fault]
    return fault


def test_the_incident_is_one_safe_finding_that_names_the_faulty_writer(db, store):
    incident(db)
    fault = only(store)
    assert (fault.rule.name, fault.keys, fault.target, fault.safe) == ("duplicate-path", (FLAT, SPLIT), FLAT, True)
    assert (fault.authors, fault.first_written, fault.last_written) == (("model-editor",), day(3), day(5))


def test_healthy_look_alikes_are_not_reported(db, store):
    model(db, FLAT, 1, 1)
    db.save(*SPLIT[:1], "gone/too", 3, {})
    db.delete(f"{SPLIT[0]}/gone/too")
    db.save("Provider/x", "other", 1, {"id": "elsewhere"}, node_type="LanguageModel")
    db.save("Provider/x", "page", 1, {"id": "x/page"})
    db.save("Acme/Users", "a/b", 1, {}, node_type="User")
    db.save("Acme/Testing/_Threads", "t", 1, {})
    db.save("Acme/Source/x/_COMMENT", "c", 1, {}, table="annotations")
    db.save("Acme/x/_Access", "grant", 1, {}, table="access", node_type="AccessAssignment")
    db.save("Doc/Source", "no-satellites", 1, {})
    db.save("Registered", "user", 1, {}, schema="old", node_type="User")
    db.save("_Other", "x", 1, {}, schema="acme")
    db.save("Acme", "resume", 1, {})
    db.save("Acme", "résumé", 1, {})
    assert found(store) == set()


@pytest.mark.parametrize(
    ("writes", "rule", "needs"),
    [
        ([(FLAT, 1, 1), (SPLIT, 2, 2), (FLAT, 3, 3)], "duplicate-path", ("content",)),
        ([(FLAT, 1, 1), (SPLIT, 2, 3), (FLAT, 3, 3)], "duplicate-path", ()),
        ([(SPLIT, 1, 1), (FLAT, 1, 2)], "duplicate-path", ("numbers",)),
        ([(THIRD, 1, 1), (SPLIT, 2, 2)], "duplicate-path", ()),
        ([(SPLIT, 1, 1), None, (FLAT, 2, 2)], "split-history", ()),
        ([(FLAT, 5, 1), None, (SPLIT, 2, 2)], "split-history", ()),
        ([(SPLIT, 1, 1)], "wrong-split", ()),
        ([(FLAT, 1, 1), (SPLIT, 2, 2), None], "lost-node", ("key",)),
        ([(FLAT, 5, 1), None, (FLAT, 4, 2)], "version-behind-history", ()),
    ],
)
def test_each_error_has_its_needs_and_is_gone_after_its_repair(db, store, writes, rule, needs):
    for write in writes:
        model(db, *write, name="glm") if write else db.delete(PATH)
    fault = only(store)
    assert (fault.rule.name, fault.place, fault.target, fault.needs) == (rule, MODELS, FLAT, needs)
    assert found(store, [rule]) == {(rule, MODELS, PATH)}
    plan = repair(store).plan
    content_from = plan.key(CONTENT_FROM) or plan.key()
    assert (plan.action, plan.needs, content_from) == (fault.rule.repair, needs, fault.content_from)
    assert not found(store)


@pytest.mark.parametrize(("sign", "target"), [("oldest", LONG), ("node exists", LONG), ("Siblings", SHORT)])
def test_weak_evidence_suggests_a_key_and_leaves_the_decision(db, store, sign, target):
    db.save(*LONG, 1, {}, at=day(1))
    db.save(*SHORT, 9, {}, at=day(2 if sign == "oldest" else 1))
    db.save("Acme", "c/d", 1, {})
    if sign == "node exists":
        db.save("Acme", "a", 1, {})
    fault = only(store)
    assert (fault.target, fault.needs) == (target, ("key",))
    assert sign in fault.evidence[2]


def test_rows_that_each_name_their_own_key_need_a_decision(db, store):
    for at, key in enumerate((SHORT, LONG)):
        db.save(*key, at, {"id": key[1]}, at=day(at), node_type="LanguageModel")
    assert (only(store).target, only(store).needs) == (LONG, ("key",))
    repair(store, "Acme/a/b", None)
    assert not found(store)


def test_history_of_a_satellite_path_belongs_to_its_live_row(db, store):
    for key in (("Acme/_Thread", "a/b"), ("Acme/_Thread/a", "b")):
        db.save(*key, 1, {})
    db.delete("Acme/_Thread/a/b")
    assert (only(store).rule.name, only(store).place) == ("lost-node", "acme.mesh_nodes")
    db.save("Acme/_Thread/a", "b", 2, {}, table="threads")
    assert (only(store).rule.name, only(store).place) == ("split-history", "acme.threads")


@pytest.mark.parametrize(("folder", "table"), [("Acme", "mesh_nodes"), ("Acme/_Thread", "threads")])
def test_case_twins_are_one_finding_at_the_oldest(db, store, folder, table):
    for at, id_ in enumerate(("Straße", "straße", "STRAßE")):
        db.save(folder, id_, 1, {}, at=day(at), table=table)
    fault = only(store)
    assert (fault.rule.name, fault.address, len(fault.keys)) == ("case-twin", f"{folder}/Straße", 3)
    assert store.node(f"{folder}/STRAßE").faults == (fault,)


@pytest.mark.parametrize(
    ("namespace", "options"),
    [
        ("Acme/_comment", {}),
        ("Acme", {"table": "threads"}),
        ("Acme/Source/_Comment", {"table": "code"}),
        ("Acme", {"node_type": "AccessAssignment"}),
        ("Acme", {"node_type": "AccessAssignment", "table": "access"}),
        ("Provider", {"schema": "acme"}),
        ("Nowhere", {"schema": "acme"}),
    ],
)
def test_a_row_outside_the_table_or_schema_of_its_path_is_misplaced(db, store, namespace, options):
    db.save("Acme", "home", 1, {})
    db.save(namespace, "x", 1, {}, **options)
    assert (only(store).rule.name, only(store).address) == ("misplaced-row", f"{namespace}/x")


@pytest.mark.parametrize("change", ["namespace = 'Acme', id = 'a/b'", "node_type = 'Markdown'"])
def test_a_mirror_row_is_stale_when_its_source_changed_key_or_type(db, store, change):
    db.save(*LONG, 1, {}, node_type="User")
    db.sql(f"UPDATE acme.mesh_node_history SET {change}; UPDATE acme.mesh_nodes SET {change}")
    assert (only(store).rule.name, only(store).place, only(store).keys) == ("stale-mirror", "auth.mesh_nodes", (LONG,))
