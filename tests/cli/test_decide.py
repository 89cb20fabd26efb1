import json
import shlex

from tests.support.incidents import lost, overwritten


def test_one_deploy_is_selected_decided_and_applied(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    overwritten(mesh_db, "a"), lost(mesh_db, "b"), overwritten(mesh_db, "c", by="someone")
    deploy = ["repair", "portal", "--all", "--author", "deploy-7", "--after", "2025-01-15", "--before", "2025-02-15"]
    assert "Acme/jobs/b  yours to judge: key" in idadmin(*deploy).stdout
    newest = json.loads(idadmin(*deploy, "--accept", "key", "--format", "json").stdout)
    assert newest["changes"]["fields"][0].items() >= {"field": "enabled", "after": "false", "nodes": 2}.items()
    kept, apply = [*deploy, "--accept", "key", "--content-from", "Kept"], ["--apply", "--reason", "why"]
    assert "without --content-from" in idadmin(*kept, "--plan", newest["batch"]["id"], *apply, status=2).stderr
    one = idadmin(*kept).stderr.partition("in full: idadmin ")[2].splitlines()[0]
    assert "Plan plan-" in idadmin(*shlex.split(one)).stdout
    idadmin(*kept, *apply)
    rows = mesh_db.sql("SELECT id, content->'enabled' FROM acme.mesh_nodes ORDER BY id")
    assert rows == [("c", False), ("jobs/a", True), ("jobs/b", True), ("jobs/c", True)]
