import json

from tests.support.incidents import duplicate, model


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_stored_findings_are_listed_with_the_inboxs_filters_and_no_audit(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    assert "no audit" in idadmin("findings").stderr
    old = duplicate(mesh_db, "a")
    model(mesh_db, "b")
    late = model(mesh_db, "b", "Provider/Router/vendor", 2, "2025-05-01T00:00Z", by="deploy")
    audited = idadmin("audit", "--format", "csv", status=1).stdout
    duplicate(mesh_db, "unaudited")
    assert idadmin("findings", "--format", "csv").stdout == audited
    for options, expected in [
        (("--author", "Deploy", "--status", "NEW", "--safe", "yes"), [late]),
        (("--before", "2025-03-01", "--rule", "duplicate-path"), [old]),
        (("--after", "2025-01-15", "--sort", "-time"), [late, old]),
    ]:
        assert [
            each["address"] for each in records(idadmin("findings", "portal", "--format=jsonl", *options))
        ] == expected
    assert "--after" in idadmin("findings", "--after", "01/02", status=2).stderr


def test_what_a_batchs_preview_saw_first_is_new_to_the_next_audit_and_only_to_that(idadmin, mesh_db):
    def audit():
        return {each["address"]: each["status"] for each in records(idadmin("audit", "--format=jsonl", status=1))}

    idadmin.add("portal", mesh_db)
    first = duplicate(mesh_db, "a")
    audit()
    second = duplicate(mesh_db, "b")
    idadmin("repair", "portal", "--all")
    assert [each["status"] for each in records(idadmin("findings", "--format=jsonl"))] == ["new", "new"]
    assert audit() == {first: "open", second: "new"}
    assert audit() == {first: "open", second: "open"}
