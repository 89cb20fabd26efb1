"""Every paged list leads back through the pages that it led through."""

import pytest

from idadmin.accounts.models import Reveal
from idadmin.findings.inbox import Selection
from tests.repairs.helpers import batch_of
from tests.support.incidents import audit, duplicate, repair
from tests.support.reading import visit
from tests.support.repairs import operator

FOLDER = "/stores/portal/browse/"


def assert_leads_back(client, url, pages, rows=lambda page: page.values("data-copy"), **query):
    def link(page, rel):
        return next((each["href"] for _, each in page.elements if each.get("rel") == rel), None)

    seen = [visit(client, url, **query)]
    while onward := link(seen[-1], "next"):
        seen.append(visit(client, onward))
    assert len({tuple(rows(page)) for page in seen}) == len(seen) == pages
    page = seen[-1]
    for expected in reversed(seen[:-1]):
        later, page = page, visit(client, link(page, "prev"))
        assert rows(page) == rows(expected)
        assert rows(visit(client, link(page, "next"))) == rows(later)
    assert link(page, "prev") is None


def links_to(start):
    return lambda page: [
        url for url in page.links() if url.startswith(start) and "after" not in url and "before" not in url
    ]


@pytest.mark.django_db(transaction=True)
def test_a_folder_its_problems_the_inbox_and_a_batch(viewer, portal, mesh_db):
    for number in range(105):
        duplicate(mesh_db, f"n{number:03}")
        mesh_db.save("Acme", f"d{number:03}/x", 1, {})
        mesh_db.save(f"Acme/d{number:03}", "x", 2, {})
    for number in range(55):
        mesh_db.save("", f"Acme/own{number:02}", 1, {}, schema="acme")
        mesh_db.save("Acme", f"own{number:02}", 2, {})
    audit(portal)
    assert_leads_back(viewer, FOLDER, 3, path="Provider/Router/vendor")
    assert_leads_back(
        viewer,
        FOLDER,
        4,
        lambda page: page.links("d0") + page.links("d1") + page.links("Acme/own"),
        path="Acme",
        problems=1,
    )
    assert_leads_back(viewer, "/findings/", 6, links_to("/findings/finding-"))
    assert_leads_back(viewer, "/findings/", 3, links_to("/findings/finding-"), prefix="Provider")
    batch = batch_of(operator(), "portal", Selection(store=("portal",), prefix="Provider"), [])
    assert_leads_back(viewer, f"/repairs/batches/{batch.id}/", 3, lambda page: page.links("Provider/"))


def test_the_journal(viewer, portal, mesh_db, monkeypatch):
    monkeypatch.setattr("idadmin.web.views.repairs.index.PAGE_SIZE", 2)
    for number in range(5):
        repair(portal, duplicate(mesh_db, f"n{number}"))
    assert_leads_back(viewer, "/repairs/", 3, lambda page: page.links("Provider/"), store="portal")


def test_the_record_of_reveals(admin):
    Reveal.objects.bulk_create(Reveal(by="ada", store="portal", place="p", what=f"item-{n}") for n in range(110))
    assert_leads_back(admin, "/reveals/", 3, lambda page: [word for word in page.text.split() if "item-" in word])


@pytest.mark.parametrize("url", [FOLDER, "/repairs/", "/findings/"])
def test_a_link_with_two_cursors_or_a_damaged_one_is_refused(viewer, mesh, url):
    for query in ({"after": "1", "before": "2"}, {"before": "x"}):
        assert viewer.get(url, query).status_code == 400
