"""No page shows a secret from any stored text, and no search confirms a guess at one."""

import pytest
from django.utils import timezone

from idadmin.content import MASK
from idadmin.findings import record
from idadmin.stores.types.nodes import Browse
from tests.stores.memql.helpers import A1, AGENT, OLD, SIGNED, TASK
from tests.support.incidents import store_variables
from tests.support.reading import visit
from tests.support.repairs import repair_of
from tests.support.secrets import SECRET, crawl, secret
from tests.support.stores import day


def plant(db, table, *kept):
    """Put a secret into every text column but these, a different one in each row."""
    columns = db.sql(
        "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND atttypid = 'text'::regtype "
        "AND attgenerated = '' AND attname <> ALL (%s)",
        [table, ["id", *kept]],
    )
    changes = ", ".join(f"\"{name}\" = 'Host=' || length(id) || ';Password={SECRET}'" for (name,) in columns)
    db.sql(f"SET session_replication_role = replica; UPDATE {table} SET {changes}; RESET session_replication_role")


def every_hit(step):
    steps = [step("")]
    while steps[-1].next:
        steps.append(step(steps[-1].next))
    return [row.address for each in steps for row in each.rows], [each.next for each in steps]


def test_no_page_or_command_shows_a_secret_from_any_column_of_a_mesh(operator, portal, mesh_db, run):
    for version in (1, 2):
        mesh_db.save("Acme", "a/b", version, {"url": secret("content")}, at=day(version))
    mesh_db.save("Acme/a", "b", 1, {}, at=day(3))
    for table in ("acme.mesh_nodes", "acme.mesh_node_history"):
        plant(mesh_db, table, "namespace")
    record.record("portal", portal.node("Acme/a/b").faults, timezone.now())
    pages = crawl(operator, "/stores/portal/browse/", "/search/?q=Acme/a", "/findings/")
    assert pages >= {"browse", "node", "content", "diff", "repair", "search", "findings"}
    output = run("repair", "portal", "Acme/a/b", env=store_variables("portal", mesh_db, True)).stdout
    assert MASK in output
    assert SECRET not in output

    repair = repair_of("Acme/a/b", to=("Acme", "a/b"))
    portal.engine.apply(repair, None, SIGNED)
    assert "undo" in crawl(operator, "/stores/portal/node/?path=Acme/a/b")
    mesh_db.save("Acme", "a/b", 5000, {}, by=secret("later"))
    assert "undo" in crawl(operator, "/stores/portal/node/?path=Acme/a/b")


def test_no_page_shows_a_secret_from_any_column_of_memql(operator, memql, memql_db):
    provenance = {"kind": secret("kind"), "name": f"postgres://u:{SECRET}@h/d"}
    for id in (A1, A1, OLD):
        memql_db.append(AGENT, id, {"url": secret(id)}, provenance=provenance, metadata={"note": secret("note")})
    plant(memql_db, '"MemoryNodes"', "concept")
    record.record("memql", memql.node(A1).faults, timezone.now())
    pages = crawl(operator, f"/stores/memql/browse/?path={AGENT}", "/search/?q=a1", "/findings/")
    assert pages >= {"browse", "node", "content", "diff", "search", "findings"}
    assert SECRET not in repr(memql.engine.preview(repair_of(A1)))

    memql.engine.apply(repair_of(A1, references=()), None, SIGNED)
    memql_db.append(AGENT, A1, {}, by=secret("later"))
    assert "undo" in crawl(operator, f"/stores/memql/node/?path={A1}")


def test_a_scan_and_the_type_filter_do_not_confirm_a_masked_name_or_type(portal, mesh_db):
    for number in range(60):
        mesh_db.save("Acme", f"hidden-{number}", 1, {}, name=secret("billing"), node_type=secret("t"))
    mesh_db.save("Acme", "plain", 1, {}, name=f"The {SECRET} film")
    hits, cursors = every_hit(lambda after: portal.scan([SECRET], after))
    assert hits == ["Acme/plain"]
    assert "hidden" not in "".join(cursors)
    assert len(every_hit(lambda after: portal.scan(["host=BILLING"], after))[0]) == 60
    assert portal.browse(Browse("Acme", type=secret("t"))) == portal.browse(Browse("Acme", type=secret("t") + "x"))


@pytest.mark.parametrize("value", ["bob@example.org", A1])
def test_referrers_do_not_confirm_a_masked_value(memql, memql_db, value):
    marked = {"properties": {"pin2": {"x-pii": True}}}
    for number in range(60):
        memql_db.append(TASK, f"{TASK}:hidden-{number}", {"email": value})
    memql_db.append(TASK, f"{TASK}:hidden-marked", {"pin2": [value]}, schema=marked)
    memql_db.append(TASK, f"{TASK}:hidden-old", {"pin2": value})
    memql_db.append(TASK, f"{TASK}:hidden-table", {"owner": value}, table="SecretMemoryNodes")
    memql_db.append(TASK, f"{TASK}:visible", {"owner": value}, at=day(1))
    memql_db.append(TASK, f"{TASK}:visible", {"email": value}, at=day(2))
    assert every_hit(lambda after: memql.referrers(value, after)) == ([f"{TASK}:visible"], [""])


def test_memql_does_not_confirm_a_masked_author_or_type(memql, memql_db):
    memql_db.append(AGENT, A1, {}, by=secret("by"), type=secret("type"))
    assert not memql.referrers(secret("by")).rows
    assert not memql.browse(Browse(AGENT, type=secret("type"))).children


MARKED = {"properties": {"word": {"$ref": "#/$defs/hidden"}}, "$defs": {"hidden": {"x-secret": True}}}


@pytest.mark.parametrize("where", ["newer version", "older version", "other node", "shared", "unused", "large concept"])
def test_a_mark_in_any_known_schema_of_a_concept_covers_all_its_rows(viewer, memql, memql_db, where):
    unmarked = {"properties": {"name": {"$ref": "#/$defs/hidden"}}, "$defs": {"hidden": {}}}
    memql_db.append(AGENT, A1, {"word": SECRET, "name": "Scribe"}, at=day(2), schema=unmarked)
    [row] = memql.node(A1).rows
    if where == "large concept":  # Its schemas are cached, but a node's own are always read.
        memql_db.sql(
            """INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
               SELECT concept || ':' || n, "createdAt", '', '{}', '{}', concept
               FROM "MemoryNodes", generate_series(1, 300) n WHERE id = %s""",
            [A1],
        )
        memql.node(A1)
    id, at = {"other node": ("a2", 3), "shared": ("a2", 3), "older version": ("a1", 1)}.get(where, ("a1", 3))
    named = {"shared": {"$id": "agent"}, "unused": {"$id": AGENT}}.get(where, {})
    memql_db.append(AGENT, f"{AGENT}:{id}", {}, at=day(at), schema=MARKED | named)
    if where == "unused":
        memql_db.sql('DELETE FROM "MemoryNodes" WHERE "createdAt" = %s', [day(3)])
    text = visit(viewer, "/stores/memql/content/", path=A1, ref=row.ref).text
    assert SECRET not in text
    assert "Scribe" in text
