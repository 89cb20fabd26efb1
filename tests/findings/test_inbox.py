import csv
import json
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from idadmin.findings import exports, inbox, triage
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Finding
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy


@pytest.fixture
def found(portal, memql, mesh_db, memql_db):
    for name in "abc":
        duplicate(mesh_db, name)
    legacy(memql_db, "a1")
    legacy(memql_db, "a2", "north-lab", at="2025-03-01T00:00Z")
    memql_db.append(AGENT, f"{AGENT}:agent-1", {}, at=LONG_AGO)
    audit(portal)
    audit(memql)


def test_each_facet_counts_under_the_other_facets(found):
    facets = Selection(store=("memql",), severity=("error",)).facets()
    assert facets == {
        "status": {"new": 2},
        "store": {"memql": 2, "portal": 3},
        "rule": {"legacy-partition": 2},
        "severity": {"error": 2, "warning": 1},
        "safe": {False: 1, True: 1},
    }


def test_counts_follow_every_change(found, portal):
    assert (inbox.unresolved_count(), inbox.open_below(portal)["Provider/Router"]) == (6, 3)
    before = timezone.now()
    triage.ignore(Finding.objects.filter(address__endswith="/a"), "tester", "known")
    assert (inbox.unresolved_count(), inbox.open_below(portal)["Provider/Router"]) == (5, 2)
    assert Selection(status=(), since=before).count() == 1


@pytest.mark.parametrize(
    ("prefix", "count"), [("Provider/Router/", 3), ("provider/", 0), ("%", 0), (AGENT, 3), ("default:", 1)]
)
def test_a_prefix_is_exact_and_also_matches_the_canonical_address(found, prefix, count):
    assert Selection(prefix=prefix).count() == count


def test_pages_give_every_finding_once_with_errors_first(found):
    first, after = Selection().page(size=4)
    second, end = Selection().page(after, size=4)
    assert [finding.severity for finding in first + second] == ["error"] * 5 + ["warning"]
    assert (len({finding.id for finding in first + second}), end) == (6, "")


def test_warnings_are_grouped_and_writers_are_named(found):
    assert inbox.warning_groups(Selection()) == [("memql", "concept-prefix", AGENT, 1)]
    january, february, march = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 2, 3))
    assert inbox.writers(Selection(severity=("error",))) == [
        ("memql", "legacy-partition", "old-engine", 2, january, march),
        ("portal", "duplicate-path", "catalog-sync", 3, february, february),
    ]


def test_exports_keep_formulas_as_text_and_hold_no_content(memql, memql_db):
    ids = ["=cmd|x", "+1", "-1", "@SUM(1)", 'a,"b"\nc', "a;=1+1"]
    for id in ids:
        memql_db.append(AGENT, id, {"note": "the payload"}, at=LONG_AGO)
    audit(memql)
    rows = list(csv.DictReader(exports.as_csv(Finding.objects.all())))
    assert {row["address"] for row in rows} == {"'=cmd|x", "'+1", "'-1", "'@SUM(1)", 'a,"b"\nc', "a;'=1+1"}
    assert ";=" not in "".join(exports.as_csv(Finding.objects.all()))
    assert {json.loads(row["keys"])[0][0] for row in rows} == set(ids)
    assert {json.loads(line)["address"] for line in exports.as_jsonl(Finding.objects.all())} == set(ids)
    assert "the payload" not in str(list(Finding.objects.values()))
