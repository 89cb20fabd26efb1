import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from idadmin.findings import exports, inbox, record, triage
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Activity, Finding, Status
from idadmin.findings.sorting import SORTS
from idadmin.findings.writes import transition
from idadmin.stores.registry import RULES
from idadmin.stores.types.faults import Fault

SELECTIONS = [
    Selection(),
    Selection(status=()),
    Selection(status=("ignored", "resolved"), store=("one",)),
    Selection(rule=("kind-prefix",), folder="f1"),
    Selection(safe=(True,), severity=("error",)),
    Selection(prefix="a1"),
    Selection(status=(), prefix="B:2"),
    Selection(prefix="a"),
    Selection(prefix="b"),
    Selection(since=datetime(2020, 1, 1, tzinfo=UTC)),
    Selection(author="import"),
    Selection(author="sync", after=datetime(2025, 2, 1, tzinfo=UTC), before=datetime(2025, 3, 1, tzinfo=UTC)),
]


def some_fault(chance):
    number = chance.randrange(40)
    written = chance.choice([None, datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=chance.randrange(99))])
    return Fault(
        RULES[chance.choice(["legacy-partition", "duplicate-key", "kind-prefix"])],
        *("table", "place", f"a{number}", f"{'bB'[number % 2]}:{number}", f"f{number % 3}", ((f"a{number}",),), ()),
        needs=chance.choice([(), ("key",)]),
        authors=chance.choice([(), ("sync",), ("import", "sync")]),
        first_written=written,
        last_written=written,
    )


def change_something(chance):
    store = chance.choice(["one", "two"])
    record.record(store, [some_fault(chance) for _ in range(12)], timezone.now())
    some = Finding.objects.filter(address__in=[f"a{chance.randrange(40)}" for _ in range(5)])
    chance.choice(
        [
            lambda: triage.ignore(some, "tester", "known"),
            lambda: triage.reopen(some, "tester"),
            lambda: triage.mute(store, "kind-prefix", f"f{chance.randrange(3)}", "tester", "ours"),
            lambda: transition(some, Status.RESOLVED, Activity(by="tester", verb="resolved")),
        ]
    )()


def paged(selection):
    page, after = selection.page(size=9)
    while after:
        more, after = selection.page(after, 9)
        page += more
    return page


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_counts_writers_and_pages_agree_with_the_findings_after_any_change(db, seed):
    chance = random.Random(seed)
    starts = []
    for _ in range(12):
        starts.append(timezone.now())
        change_something(chance)
        for selection in (
            *SELECTIONS,
            Selection(since=starts[-1]),
            Selection(prefix="a2", since=chance.choice(starts)),
        ):
            findings = list(selection.findings().order_by("position"))
            assert selection.count() == len(findings)
            assert paged(selection) == findings
            warned = Counter((f.store, f.rule, f.folder) for f in findings if f.severity == "warning")
            assert {group[:3]: group.findings for group in inbox.warning_groups(selection)} == warned
            times = {}
            for f in findings:
                for author in f.authors or [inbox.NO_AUTHOR]:
                    if selection.author not in ("", author):
                        continue
                    times.setdefault((f.store, f.rule, author), []).append(f.last_written)
            assert {writer[:3]: writer[3:] for writer in inbox.writers(selection)} == {
                writer: (len(each), *(end(filter(None, each), default=None) for end in (min, max)))
                for writer, each in times.items()
            }


@pytest.mark.parametrize("sort", SORTS)
def test_sorted_pages_and_exports_give_every_finding_once_in_order(db, sort):
    chance = random.Random(0)
    for _ in range(4):
        change_something(chance)
    selection, never = Selection(sort=sort), datetime.min.replace(tzinfo=UTC)
    key = (lambda f: f.authors[:1]) if "author" in sort else (lambda f: f.last_written or never)
    expected = sorted(selection.findings().order_by("position"), key=key, reverse=sort.startswith("-"))
    assert paged(selection) == expected
    assert selection.beside(before=expected[15].position, size=9) == expected[6:15]
    assert [each["id"] for each in exports.records(selection.findings(), sort=sort)] == [f.id for f in expected]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_sqlite_counts_from_an_index_and_never_sorts_for_a_page(db, selection):
    change_something(random.Random(0))
    with CaptureQueriesContext(connection) as queries:
        inbox.warning_groups(selection)
        inbox.writers(selection)
        selection.page()
    statements = [query["sql"] for query in queries if "findings_finding" in query["sql"]]
    assert statements
    for sql in statements:
        plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
        assert "FOR ORDER BY" not in plan, sql
        assert "COUNT(" not in sql or "COVERING INDEX" in plan, sql
