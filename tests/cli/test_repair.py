import json
import re
import subprocess

import pytest

from tests.support.dashboard import MANAGE, environment
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy, model, store_variables
from tests.support.processes import eventually

APPLY = ("--apply", "--reason", "incident 7")


def id_in(result, kind="plan"):
    return re.search(rf"{kind}-[0-9a-f]{{16}}", result.stdout)[0]


def journal(idadmin, store="portal"):
    return [json.loads(line) for line in idadmin("journal", store, "--format", "jsonl").stdout.splitlines()]


def test_a_merge_is_previewed_applied_once_and_undone(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    path = duplicate(mesh_db)
    before = mesh_db.checksums()
    preview = idadmin("repair", "Portal", f" '/{path}' ")
    plan = id_in(preview)
    assert "UPDATE" not in preview.stdout
    assert "UPDATE" in idadmin("repair", "portal", path, "--sql").stdout
    assert mesh_db.checksums() == before
    idadmin("repair", "portal", path, "--plan", plan, *APPLY)
    assert "applied already" in idadmin("repair", "portal", path, "--plan", plan, *APPLY).stdout
    assert mesh_db.sql("SELECT namespace, id FROM provider.mesh_nodes") == [("Provider/Router", "vendor/m")]
    idadmin("undo", "portal", plan.upper(), *APPLY)
    assert "then undone" in idadmin("repair", "portal", path, "--plan", plan, *APPLY, status=1).stderr
    assert mesh_db.checksums() == before
    undo, merge = journal(idadmin)
    assert (undo["action"], undo["undone"], undo["undoes"]) == ("undo", False, plan)
    assert merge.items() >= {"id": plan, "batch": None, "action": "merge", "address": path, "undone": True}.items()
    assert (merge["by"][:4], merge["reason"]) == ("cli:", "incident 7")


def test_a_stale_plan_is_refused_with_the_fresh_one(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    path = duplicate(mesh_db)
    plan = id_in(idadmin("repair", "portal", path))
    model(mesh_db, "m", version=5, at=None)
    before = mesh_db.checksums()
    assert id_in(idadmin("repair", "portal", path, "--plan", plan, *APPLY, status=1)) != plan
    assert mesh_db.checksums() == before


def test_a_rekey_rewrites_references_masks_secrets_and_can_be_repeated(idadmin, memql_db):
    idadmin.add("memql", memql_db)
    old = legacy(memql_db, apiKey="sk-old")
    memql_db.append(AGENT, f"{AGENT}:a1", {"title": "Agent", "apiKey": "sk-new"}, at="2025-06-01T00:00Z")
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": [old]}, at=LONG_AGO)
    preview = idadmin("repair", "memql", old).stdout
    assert "References that are rewritten: 1" in preview
    assert "$.apiKey" in preview
    assert "sk-" not in preview
    idadmin("repair", "memql", old, *APPLY)
    assert memql_db.sql("""SELECT payload FROM "MemoryNodes" WHERE id LIKE '%boss'""") == [({"team": [f"{AGENT}:a1"]},)]
    idadmin("repair", "memql", old, *APPLY)
    assert len(journal(idadmin, "memql")) == 1


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["Acme/a/b", "--apply"], 2, "--reason"),
        (["Acme/a/b", *APPLY], 1, "not safe"),
        (["Acme/a/b", "--to", "Acme,a/b", *APPLY], 2, "JSON list"),
        (["Acme/nothing", *APPLY], 2, "Acme/nothing"),
        (["Acme/a/b", "--all", *APPLY], 2, "either an address or --all"),
        (["--all", "--accept", "times", *APPLY], 2, "short-id"),
        (["--all", "--content-from", "oldest", *APPLY], 2, "newest or kept"),
        (["--all", "--author", "", *APPLY], 2, "--author"),
        (["--all", "--after", "01/02", *APPLY], 2, "--after"),
        (["Acme/a/b", "--plan", "\udcff", *APPLY], 2, "U+DCFF"),
        (["--all", "--plan", "\udcff", *APPLY], 2, "U+DCFF"),
        (["x" * 4097, *APPLY], 2, "4,096"),
    ],
)
def test_bad_input_changes_nothing(idadmin, mesh_db, args, status, message):
    idadmin.add("portal", mesh_db)
    mesh_db.save("Acme/a", "b", 1, {})
    mesh_db.save("Acme", "a/b", 2, {})
    before = mesh_db.checksums()
    assert message in idadmin("repair", "portal", *args, status=status).stderr
    assert mesh_db.checksums() == before


def test_repairs_need_the_journal_and_its_sql_can_be_run_by_hand(idadmin, mesh_db):
    idadmin.env |= store_variables("portal", mesh_db)
    path = duplicate(mesh_db)
    assert "enable-repairs portal" in idadmin("repair", "portal", path, *APPLY, status=1).stderr
    mesh_db.sql(idadmin("enable-repairs", "portal", "--print").stdout)
    assert "already" in idadmin("enable-repairs", "portal").stderr


def test_commands_obey_approval(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    idadmin.env["IDADMIN_STORE_PORTAL_APPROVAL"] = "true"
    path = duplicate(mesh_db)
    before = mesh_db.checksums()
    for what in (path, "--all"):
        assert "has to approve" in idadmin("repair", "portal", what, *APPLY, status=1).stderr
    assert mesh_db.checksums() == before


def test_a_batch_resumes_after_a_kill_and_is_undone_as_one(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    for number in range(12):
        duplicate(mesh_db, f"m{number}")
    before = mesh_db.checksums()
    command = [*MANAGE, "repair", "portal", "--all", "--rate", "3", *APPLY]
    with subprocess.Popen(command, env=environment(idadmin.home, idadmin.env), stdout=subprocess.DEVNULL) as slow:
        eventually(lambda: len(mesh_db.sql("SELECT id FROM idadmin_journal.entries")) >= 2)
        slow.kill()
    resumed = idadmin("repair", "portal", "--all", *APPLY)
    assert "12 repaired." in resumed.stdout
    assert [entry["batch"] for entry in journal(idadmin)] == [id_in(resumed, "batch")] * 12
    assert "Undid 12 repairs" in idadmin("undo", "portal", id_in(resumed, "batch"), *APPLY).stdout
    assert mesh_db.checksums() == before


def test_pruning_is_previewed_and_ends_the_undo(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    plan = id_in(idadmin("repair", "portal", duplicate(mesh_db), *APPLY))
    images = mesh_db.sql("SELECT count(*) FROM idadmin_journal.images")
    assert "1 repair can no longer be undone" in idadmin("journal", "portal", "--prune-before", "2999-01-01").stdout
    assert "year-month-day" in idadmin("journal", "portal", "--prune-before", "01/02/2999", *APPLY, status=2).stderr
    assert mesh_db.sql("SELECT count(*) FROM idadmin_journal.images") == images
    idadmin("journal", "portal", "--prune-before", "2999-01-01", *APPLY)
    assert mesh_db.sql("SELECT FROM idadmin_journal.images WHERE NOT only_copy") == []
    assert "pruned" in idadmin("undo", "portal", plan, *APPLY, status=1).stderr


def test_pruning_does_not_count_what_is_undone_already(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    idadmin("undo", "portal", id_in(idadmin("repair", "portal", duplicate(mesh_db), *APPLY)), *APPLY)
    assert " 0 repairs can no longer" in idadmin("journal", "portal", "--prune-before", "2999-01-01").stdout


def test_an_address_in_another_case_is_suggested_but_not_repaired(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    path = duplicate(mesh_db)
    before = mesh_db.checksums()
    assert f"Did you mean {path}?" in idadmin("repair", "portal", path.lower(), *APPLY, status=2).stderr
    assert mesh_db.checksums() == before


def test_dangling_references_are_listed_first_and_in_full_and_give_status_1(idadmin, memql_db):
    idadmin.add("memql", memql_db)
    one, other = legacy(memql_db), legacy(memql_db, "a2")
    for number in range(25):
        memql_db.append(AGENT, f"{AGENT}:b{number}", {one: "a1", other: "a2"}, at=LONG_AGO)
    for what in (one, "--all"):
        applied = idadmin("repair", "memql", what, *APPLY, status=1)
        left = applied.stdout.rpartition("Dangling references: 25")[2]
        assert left.partition("Harmless matches, left alone: 25")[0].count("object key") == 25
    memql_db.append(AGENT, f"{AGENT}:since", {f"{AGENT}:a2": 1})
    assert "Dangling references: 1" in idadmin("undo", "memql", id_in(applied, "batch"), *APPLY, status=1).stdout


def test_a_plan_that_was_applied_to_another_node_is_refused(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    plan = id_in(idadmin("repair", "portal", duplicate(mesh_db, "a"), "--follow-writes", *APPLY))
    refused = idadmin("repair", "portal", duplicate(mesh_db, "b"), "--plan", plan, *APPLY, status=1)
    assert "Nothing was applied" in refused.stderr
