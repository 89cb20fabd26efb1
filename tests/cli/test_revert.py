import json
import re

from tests.cli.test_repair import APPLY
from tests.stores.engine.scenarios import AGENT, day

AS_OF = "--as-of", "2025-01-03"


def test_one_node_is_previewed_with_its_changes_and_applied_by_an_age(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    mesh_db.save("Acme", "page", 1, {"enabled": True, "apiKey": "sk-old"}, at=day(0))
    mesh_db.save("Acme", "page", 2, {"enabled": False, "apiKey": "sk-new"}, by="deploy")
    preview = idadmin("revert", "portal", "Acme/page", "--as-of", "2h", "--sql").stdout
    assert "enabled: false -> true" in preview
    assert ("UPDATE" in preview, "sk-" in preview) == (True, False)
    plan = re.search(r"plan-\w+", preview)[0]
    for _ in range(2):
        idadmin("revert", "portal", "Acme/page", "--as-of", "2h", "--plan", plan, *APPLY)
    assert mesh_db.sql("SELECT version, content -> 'enabled' FROM acme.mesh_nodes") == [(1002, True)]


def test_an_identity_comes_back_only_with_its_own_decision(idadmin, memql_db):
    idadmin.add("memql", memql_db)
    user = "v1:identity:user:u1"
    memql_db.append("v1:identity:user", user, {"active": True}, at=day(0))
    memql_db.append("v1:identity:user", user, {"deleted": True}, at=day(3))
    before = memql_db.checksums()
    assert "--accept revive" in idadmin("revert", "memql", user, *AS_OF, *APPLY, status=1).stderr
    assert memql_db.checksums() == before
    idadmin("revert", "memql", f" {user} ", *AS_OF, "--accept", "revive", *APPLY)
    assert memql_db.checksums() != before


def test_a_query_is_one_batch_that_is_undone_exactly(idadmin, memql_db):
    idadmin.add("memql", memql_db)
    memql_db.append(AGENT, f"{AGENT}:old", {"n": 1}, at=day(0))
    for name in ("old", "new"):
        memql_db.append(AGENT, f"{AGENT}:{name}", {"n": 2}, at=day(3), by="deploy")
    before, command = memql_db.checksums(), ("revert", "memql", "--query", "author:deploy", *AS_OF)
    preview = idadmin(*command).stdout
    assert f"{AGENT}:new" in preview
    batch = re.search(r"batch-\w+", preview)[0]
    applied = json.loads(idadmin(*command, "--plan", batch, *APPLY, "--format=json").stdout)
    assert (applied["status"], applied["batch"]["counts"]) == ("applied", {"repaired": 1})
    idadmin("undo", "memql", batch, *APPLY)
    assert memql_db.checksums() == before


def test_bad_input_names_its_cause(idadmin, memql_db):
    idadmin.add("memql", memql_db)
    for arguments, cause in [
        (AS_OF, "either"),
        (("--query=", *AS_OF), "whole store"),
        (("--query=author:x", "--as-of=2999-01-01"), "future"),
        (("x", "--as-of=03/01/2025"), "year-month-day"),
    ]:
        assert cause in idadmin("revert", "memql", *arguments, status=2).stderr
