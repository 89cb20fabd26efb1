from datetime import timedelta

import pytest
from django.utils import timezone

from idadmin.findings import triage
from idadmin.findings.models import Finding, Mute
from idadmin.stores.errors import Refused
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, statuses

TOMORROW = timezone.now() + timedelta(days=1)


def test_an_ignored_finding_stays_ignored_until_it_gains_a_key(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    assert triage.ignore(Finding.objects.all(), "tester", " known \r\n") == 1
    audit(portal)
    assert (statuses(), Finding.objects.get().ignored_because) == ({path: "ignored"}, "known")
    mesh_db.save("Provider", "Router/vendor/m", 3, {})
    audit(portal)
    finding = Finding.objects.get()
    assert (finding.status, finding.ignored_because, len(finding.keys)) == ("open", "", 3)
    assert [line.verb for line in finding.trail.order_by("id")] == ["ignored", "reopened"]


def test_an_ignored_finding_reopens_when_its_rule_changes(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    triage.ignore(Finding.objects.all(), "tester", "known", TOMORROW)
    mesh_db.delete(path)
    audit(portal)
    finding = Finding.objects.get()
    assert (finding.rule, finding.status) == ("lost-node", "open")
    assert (finding.ignored_because, finding.ignored_until) == ("", None)
    assert finding.trail.get(verb="reopened").text == "It was duplicate-path, and is now lost-node."


def test_a_finding_that_is_ignored_until_a_date_reopens_then(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    triage.ignore(Finding.objects.all(), "tester", "later", TOMORROW)
    triage.wake_expired()
    assert statuses() == {path: "ignored"}
    Finding.objects.update(ignored_until=timezone.now())
    audit(portal)
    assert statuses() == {path: "open"}


@pytest.mark.parametrize(
    ("reason", "until", "message"),
    [(" ", None, "Give a reason"), ("x", timezone.now(), "has passed"), ("\0", None, "U\\+0000")],
)
def test_bad_terms_change_nothing(portal, mesh_db, reason, until, message):
    path = duplicate(mesh_db)
    audit(portal)
    with pytest.raises(Refused, match=message):
        triage.ignore(Finding.objects.all(), "tester", reason, until)
    assert statuses() == {path: "new"}


def test_a_warning_can_be_ignored_for_a_whole_concept_and_for_findings_to_come(memql, memql_db):
    early, late, elsewhere = f"{AGENT}:agent-1", f"{AGENT}:agent-2", "v1:planner:plan:plan-1"
    memql_db.append(AGENT, early, {}, at=LONG_AGO)
    audit(memql)
    assert triage.mute("memql", "concept-prefix", AGENT, "tester", "our convention") == 1
    memql_db.append(AGENT, late, {}, at=LONG_AGO)
    memql_db.append("v1:planner:plan", elsewhere, {}, at=LONG_AGO)
    audit(memql)
    assert statuses() == {early: "ignored", late: "ignored", elsewhere: "new"}
    assert triage.unmute(Mute.objects.get(), "tester") == 2
    assert statuses() == {early: "open", late: "open", elsewhere: "new"}


def test_an_error_cannot_be_ignored_for_a_whole_folder(db):
    with pytest.raises(Refused, match="Only a warning"):
        triage.mute("portal", "duplicate-path", "Provider", "tester", "noise")
    assert not Mute.objects.exists()


def test_a_folders_ignore_and_each_change_to_it_stand_in_every_trail(memql, memql_db):
    early, late = f"{AGENT}:agent-1", f"{AGENT}:agent-2"
    memql_db.append(AGENT, early, {}, at=LONG_AGO)
    audit(memql)
    triage.mute("memql", "concept-prefix", AGENT, "ada", "our convention")
    memql_db.append(AGENT, late, {}, at=LONG_AGO)
    audit(memql)
    for _ in range(2):
        triage.mute("memql", "concept-prefix", AGENT, "grace", "for now", TOMORROW)
    for address in (early, late):
        assert list(Finding.objects.get(address=address).trail.order_by("id").values_list("by", "verb", "text")) == [
            ("ada", "ignored with its folder", "our convention"),
            ("grace", "folder's ignore changed", f"for now (until {TOMORROW:%F})"),
        ]
