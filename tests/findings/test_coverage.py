import pytest
from django.utils import timezone

from idadmin.findings.coverage import coverage_of
from idadmin.jobs.models import Job

pytestmark = pytest.mark.django_db


def audit(status="done", rules="", unread=""):
    """Each letter is a rule."""
    problems = [{"scope": "table", "rules": list(unread), "message": "denied"}] if unread else []
    return {"status": status, "params": {"rules": list(rules)}, "result": {"problems": problems}}


@pytest.mark.parametrize(
    ("history", "complete"),
    [
        ([], False),
        ([audit()], True),
        ([audit("running")], False),
        ([audit(rules="a")], False),
        ([audit(unread="a")], False),
        ([audit(), audit("queued")], True),
        ([audit(), audit("running")], True),
        ([audit(), audit(rules="a")], True),
        *(([audit(), audit(status)], False) for status in ("failed", "stopped", "interrupted")),
        ([audit(), audit("running") | {"heartbeat": timezone.now().replace(year=2000, day=1)}], False),
        ([audit(), audit("failed"), audit("running")], False),
        ([audit(), audit("failed"), audit(rules="a")], False),
        ([audit(), audit("failed"), audit()], True),
        ([audit(), audit("failed", "a")], False),
        ([audit(), audit("failed", "a"), audit(rules="b")], False),
        ([audit(), audit("failed", "a"), audit(rules="ab")], True),
        ([audit(), audit(rules="a"), audit("failed", "a")], False),
        ([audit(), audit(rules="a", unread="a"), audit(rules="b")], False),
        ([audit(), audit(rules="a", unread="a"), audit(rules="a")], True),
        ([audit(unread="ab"), audit(rules="a")], False),
        ([audit(unread="ab"), audit(rules="a"), audit(rules="b")], True),
    ],
)
def test_a_gap_stays_until_a_later_audit_checks_its_rules(history, complete):
    for fields in history:
        Job.objects.create(kind="audit", store="portal", **fields)
    Job.objects.create(kind="audit", store="other", **audit())
    assert coverage_of("portal").is_complete == complete


def test_only_the_rules_that_are_still_unchecked_are_named():
    for fields in (audit(unread="abc"), audit(rules="ab", unread="b")):
        Job.objects.create(kind="audit", store="portal", **fields)
    assert [table.rules for table in coverage_of("portal").unread] == [["b"], ["c"]]
