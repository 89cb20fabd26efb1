import csv
import io

import pytest
from markdown_it import MarkdownIt

from idadmin.accounts.roles import Actor, Role
from idadmin.repairs import service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import create
from idadmin.repairs.models import Batch, Item
from idadmin.repairs.report import facts, sections
from idadmin.stores import Unavailable
from idadmin.stores.types import Repair
from idadmin.web.views.repairs import index
from tests.support.forms import post, sign_off, work
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy, model, stray
from tests.support.reading import visit

HOSTILE = "<img src=x> ![a](b) `c` **d** |\n# e"


@pytest.fixture
def report(portal, mesh_db, operator):
    """The URL of the report of a batch of three, of which one was skipped."""
    duplicate(mesh_db, "a")
    duplicate(mesh_db, "b")
    model(mesh_db, HOSTILE)
    model(mesh_db, HOSTILE, "Provider/Router/vendor", 2, "2025-02-03T00:00Z", by=HOSTILE)
    audit(portal)
    page = post(operator, "/repairs/batches/?store=portal", everything="")
    stray(mesh_db, "b", version=3, at="2025-03-01T00:00Z")
    sign_off(operator, page, reason=HOSTILE, rate="500")
    work()
    return visit(operator, page.path).link("Report")


def test_a_report_tells_the_incident_and_stored_text_stays_text(report, mesh_db, operator):
    text = operator.get(f"{report}?format=markdown").text
    for told in ("3 nodes: 2 repaired, 1 skipped", "`catalog-sync` made the faulty writes in 2", "saw no fault"):
        assert told in text
    assert "- 2025-02-01 00:00:00 UTC: The first faulty write." in text
    assert "Skipped `Provider/Router/vendor/b`" in text
    stray(mesh_db, HOSTILE, version=9, at=None)
    text = operator.get(f"{report}?format=markdown").text
    assert "saw 1 fault" in text
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    assert {child.type for token in tokens for child in token.children or ()} == {"text", "code_inline"}
    assert sum(token.type == "heading_open" for token in tokens) == 6
    assert not [each for tag, each in visit(operator, report).elements if tag == "img" and each["src"] == "x"]


def test_the_files_have_every_address_also_without_the_state(report, operator):
    lines = operator.get(f"{report}?format=addresses").text.splitlines()
    assert len(lines) == 3
    assert {"Provider/Router/vendor/a", "Provider/Router/vendor/b"} < set(lines)
    rows = csv.DictReader(io.StringIO(operator.get(f"{report}?format=csv").text))
    assert sorted(row["outcome"] for row in rows) == ["repaired", "repaired", "skipped"]
    Batch.objects.all().delete()
    assert "2 nodes: 2 repaired. It ran from another installation" in visit(operator, report).text
    assert operator.get(f"{report}?format=pdf").status_code == 400


def test_what_was_not_checked_or_was_undone_is_not_called_clean(report, portal, operator, monkeypatch):
    def gone(*args, **options):
        raise Unavailable("It is down.")

    with monkeypatch.context() as patch:
        patch.setattr(type(portal), "examine", gone)
        text = visit(operator, report).text
    assert ("Not checked: 2 nodes. It is down." in text, "no fault" in text) == (True, False)
    assert facts.check(facts.gather(portal, Batch.objects.get().id), seconds=-1).checked == 0
    sign_off(operator, visit(operator, report.replace("/report/", "/undo/")), reason="wrong call")
    work()
    text = visit(operator, report).text
    for told in ("2 undone", "applied 2 undos", "wrong call", "nothing to check"):
        assert told in text


def test_a_memql_report_tells_of_references_and_its_file_has_both_ids(memql, memql_db, operator):
    old = legacy(memql_db)
    memql_db.append(AGENT, f"{AGENT}:boss", {"byId": {old: 1}}, at=LONG_AGO)
    audit(memql)
    page = post(operator, "/repairs/batches/?store=memql", everything="")
    sign_off(operator, page)
    work()
    report = visit(operator, page.path).link("Report")
    text = operator.get(f"{report}?format=markdown").text
    for told in ("`old-engine` made", "saw no fault", f"`{AGENT}:boss` still names `{old}`"):
        assert told in text
    [row] = csv.DictReader(io.StringIO(operator.get(f"{report}?format=csv").text))
    assert (row["address"], row["repaired_as"]) == (old, f"{AGENT}:a1")


def test_an_item_without_a_finding_names_whose_version_it_replaces(portal, mesh_db):
    model(mesh_db, "a", by="deploy")
    request = Repair(stray(mesh_db, "a"))
    item = Item.of(request, portal.engine.preview(request))
    batch = create.create(Actor("one", Role.OPERATOR), portal, "one node", [item])
    [line] = dict(sections.report(facts.gather(portal, batch.id)).sections)["Writer"]
    assert line[0] == "catalog-sync"


def test_the_journal_is_searched_and_paged_by_reason_person_and_address(portal, mesh_db, operator, monkeypatch):
    for name, by, reason in [("a1", "Ada", "INC-7 first"), ("b", "bob", "100% other"), ("a2", "bob", "inc-7 again")]:
        request = Repair(duplicate(mesh_db, name))
        service.apply(Actor(by, Role.OPERATOR), portal, request, Consent(portal.engine.preview(request).id, reason))
    names = {entry.id: entry.address.rpartition("/")[2] for entry in portal.journal.entries()}

    def found(url):
        return [names[each.split("/")[-2]] for each in visit(operator, url).links() if "/journal/" in each]

    assert found("/repairs/?reason= Inc-7 ") == ["a2", "a1"]
    assert found("/repairs/?reason=again inc") == found("/repairs/?reason=inc&person=BOB") == ["a2"]
    assert found("/repairs/?reason=%25") == found('/repairs/?address="/provider/router/vendor/b"') == ["b"]
    assert found("/repairs/?person=nobody") == []
    monkeypatch.setattr(index, "PAGE_SIZE", 1)
    older = visit(operator, "/repairs/?store=portal&reason=inc").link("Older entries")
    assert (found(older), found(visit(operator, older).link("Newer entries"))) == (["a1"], ["a2"])
