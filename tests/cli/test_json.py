import json

import pytest

from tests.cli.test_repair import APPLY
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy, stray


@pytest.fixture
def as_json(idadmin):
    return lambda *args, status=0: json.loads(idadmin(*args, "--format", "JSON", status=status).stdout)


def test_one_repair_and_its_undo_are_driven_by_their_json(idadmin, as_json, memql_db):
    idadmin.add("memql", memql_db)
    old = legacy(memql_db, apiKey="sk-old")
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": [old]}, at=LONG_AGO)
    before = memql_db.checksums()
    preview = as_json("repair", "memql", old, "--sql")
    plan = preview["plan"]
    assert (preview["status"], preview["entry"], plan["key"]) == ("previewed", None, [f"{AGENT}:a1"])
    assert [each["address"] for each in plan["rewritten"]] == [f"{AGENT}:boss"]
    assert plan["sql"]
    assert "sk-old" not in str(preview)
    applied = as_json("repair", "memql", old, "--plan", plan["id"], *APPLY)
    assert (applied["status"], applied["entry"]["id"], applied["plan"]["sql"]) == ("applied", plan["id"], None)
    assert (applied["check"], applied["references"]["dangling"]) == ({"faults": [], "unchecked": None}, [])
    assert as_json("undo", "memql", plan["id"], *APPLY)["entry"]["undoes"] == plan["id"]
    assert memql_db.checksums() == before


def test_a_refusal_is_json_too_and_carries_the_fresh_plan(idadmin, as_json, mesh_db):
    idadmin.add("portal", mesh_db)
    path = duplicate(mesh_db)
    stale = as_json("repair", "portal", path, "--plan", "plan-0", *APPLY, status=1)
    assert stale["status"] == "refused"
    assert stale["plan"]["id"] in stale["message"]
    assert as_json("repair", "portal", "--all", "--sql", status=2)["status"] == "refused"


def test_a_batch_and_its_undo_list_every_item(idadmin, as_json, mesh_db):
    idadmin.add("portal", mesh_db)
    paths = [duplicate(mesh_db, name) for name in ("m", "n")]
    preview = as_json("repair", "portal", "--all")
    batch = preview["batch"]["id"]
    assert (preview["status"], preview["batch"]["counts"]) == ("previewed", {"pending": 2})
    applied = as_json("repair", "portal", "--all", "--plan", batch, *APPLY)
    assert applied["status"] == "applied"
    assert {item["address"]: item["outcome"] for item in applied["batch"]["items"]} == dict.fromkeys(paths, "repaired")
    stray(mesh_db, "m", version=50, at=None)
    undo = as_json("undo", "portal", batch, *APPLY, status=1)["undo"]
    assert (len(undo["repairs"]), undo["undone"], [each["address"] for each in undo["refused"]]) == (2, 1, paths[:1])
