"""Seeded random stores: whatever is wrong, its repair loses nothing and its undo gives the same checksums."""

from collections import Counter
from random import Random

from idadmin.identity.mesh import keys_of
from idadmin.stores.types.plans import CONTENT_FROM
from tests.stores.mesh.helpers import audit, carry_out, undo
from tests.support.database import raw_json
from tests.support.repairs import repair_of
from tests.support.stores import day

SEGMENTS = ["a", "", "..", "%", "_", "\\", "'", '"', "\n", "🙂", "{x}", "a b", "NULL"]
CONTENTS = ["null", "1.10", "1.1", '{"n": 123456789012345678901234567890}', '"\\\\"', None]
HOMES = [("Acme", "mesh_nodes"), ("Old", "mesh_nodes"), ("Both", "mesh_nodes"), ("Doc", "mesh_nodes")]
HOMES += [("Acme/_Thread", "threads")]
HISTORIES = ["acme", "old_versions", "both", "both_versions"]
SNAPSHOTS = " UNION ALL ".join(
    f"""SELECT '{schema}', path, last_modified, content::text FROM "{schema}".mesh_node_history"""
    for schema in HISTORIES
)


def write_path(db, chance, number):
    top, table = HOMES[number % len(HOMES)]
    path = "/".join([top, f"n{number}", *chance.choices(SEGMENTS, k=chance.randint(1, 2))])
    keys = chance.sample(keys_of(path), chance.choice([1, 2, 2, 3]))
    for _ in range(chance.randint(4, 10)):
        key, version, at = chance.choice(keys), chance.randint(1, 9), day(chance.randint(1, 9))
        content = chance.choice(CONTENTS)
        kind = chance.random()
        if kind < 0.1:
            db.delete(path, table=table)
        elif kind < 0.3 and top != "Doc":
            schema = {"Old": "old_versions", "Both": "both_versions"}.get(top, "acme")
            columns = "namespace, id, version, last_modified, content"
            insert = (
                f"INSERT INTO {schema}.mesh_node_history ({columns}) VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
            )
            db.sql(insert, [*key, version, at, content])
        else:
            embedding = f"[0.1,1e-7,{version},3]" if has_vectors(db) else f"{{0.1,1e-7,{version},3}}"
            db.save(*key, version, content and raw_json(content), at=at, table=table, embedding=embedding)


def has_vectors(db):
    return db.sql("SELECT to_regtype('vector') IS NOT NULL")[0][0]


def others(db, fault):
    schema, table = fault.place.split(".")
    tables = [f'"{schema}".{table}', *(f'"{each}".mesh_node_history' for each in HISTORIES)]
    return db.sql(
        " UNION ALL ".join(f"SELECT t::text FROM {each} t WHERE path <> %(path)s" for each in tables),
        {"path": fault.address},
    )


def test_random_faults_are_repaired_without_loss_and_undone_exactly(mesh_db, own_store):
    db, store, chance = mesh_db, own_store, Random(1)
    db.add_partition("both")
    db.sql("CREATE SCHEMA both_versions")
    db.sql('CREATE TABLE both_versions.mesh_node_history (LIKE "both".mesh_node_history INCLUDING ALL)')
    for number in range(40):
        write_path(db, chance, number)
    original, applied = db.checksums(), []
    faults = sorted(audit(store), key=lambda fault: fault.address)
    assert len(faults) > 12
    for fault in faults:
        plan = store.engine.preview(repair_of(fault.address, fault.place, to=fault.target))
        assert (plan.key(), plan.key(CONTENT_FROM), plan.needs) == (fault.target, fault.content_from, fault.needs)
        assert plan.faults == (fault,)
    for fault in faults:
        choices = {"to": chance.choice(keys_of(fault.address)), "content_from": chance.choice(fault.keys)}
        request = repair_of(fault.address, fault.place, keep_numbers=chance.random() < 0.3, **choices)
        snapshots, untouched = Counter(db.sql(SNAPSHOTS)), sorted(others(db, fault))
        contents = {row.content.text for row in store.node(fault.address, fault.place).rows}
        applied.append(carry_out(store, request))
        saved = db.sql(
            "SELECT label, split_part(relation, '.', 1), (image ->> 'last_modified')::timestamptz, image ->> 'content' "
            "FROM idadmin_journal.images WHERE entry = %s AND only_copy",
            [applied[-1].entry.id],
        )
        aside = Counter((schema, fault.address, at, text) for label, schema, at, text in saved if label == "set aside")
        now = Counter(db.sql(SNAPSHOTS))
        assert not snapshots - now - aside
        assert request.choices.get("keep_numbers") or not aside
        [row] = store.node(fault.address).rows
        assert (row.key, row.content) == (request.choices["to"], applied[-1].plan.summary.after[0].content)
        kept = {text for _, path, _, text in now if path == fault.address} | {text for *_, text in saved}
        assert contents <= kept | {row.content.text}
        assert sorted(others(db, fault)) == untouched
    assert not audit(store)
    for each in applied:
        undo(store, each)
    assert db.checksums() == original


def test_an_undo_that_keeps_random_later_writes_loses_none_of_them(db, store):
    chance, kept = Random(3), 0
    for number in range(25):
        path = f"Acme/n{number}/a/b"

        def write(versions, path=path):
            if chance.random() < 0.15:
                db.delete(path)
            else:
                key, version = chance.choice(keys_of(path)[-3:]), chance.choice(versions)
                db.save(*key, version, chance.random(), at=day(chance.randrange(9)))

        def contents(table, path=path):
            return {text for (text,) in db.sql(f"SELECT content::text FROM acme.{table} WHERE path = %s", [path])}

        for _ in range(5):
            write(range(1, 6))
        if not store.examine("acme.mesh_nodes", [path]):
            continue
        choices = {"to": chance.choice(keys_of(path)[-3:]), "keep_numbers": chance.random() < 0.3}
        applied = carry_out(store, repair_of(path, "acme.mesh_nodes", **choices))
        repaired, top = contents("mesh_nodes"), applied.entry.undo_data["version"]
        for _ in range(chance.randint(1, 3)):
            write([1, 2, 3, top, top + 1, top + 2])
        later, history = contents("mesh_nodes") - repaired, contents("mesh_node_history")
        undo(store, applied, keep_later=True)
        assert later <= contents("mesh_nodes")
        journaled = db.sql("SELECT image ->> 'content' FROM idadmin_journal.images WHERE only_copy")
        assert history <= contents("mesh_node_history") | contents("mesh_nodes") | {text for (text,) in journaled}
        kept += bool(later)
    assert kept > 10
