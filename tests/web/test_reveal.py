import json

import pytest

from idadmin.accounts.models import Reveal
from tests.support.reading import fragment, visit


@pytest.fixture
def urls(viewer, add_store, mesh_db):
    """Every URL that serves the content of a node with a secret."""
    add_store("portal", mesh_db)
    mesh_db.save("Acme", "provider", 1, {"apiKey": "first-private"})
    mesh_db.save("Acme", "provider", 2, {"apiKey": "second-private"})
    page = visit(viewer, "/stores/portal/node/?path=Acme/provider")
    assert "-private" not in page.html
    assert not page.values("hx-post")
    return [page.link(label) for label in ("v2", "Changes", "Download")]


def test_a_get_never_reveals(admin, urls):
    for url in urls:
        text = admin.get(url).text
        assert "••••••" in text
        assert "-private" not in text
    assert not Reveal.objects.exists()


def test_revealing_takes_the_permission(operator, urls):
    for url in urls:
        response = operator.post(url)
        assert response.status_code == 403
        assert "-private" not in response.text
    assert not Reveal.objects.exists()


def test_every_revealed_version_is_recorded(signed_in, urls):
    client = signed_in("keyholder", "viewer", reveals=True)
    for url in urls:
        assert "second-private" in client.post(url).text
    records = Reveal.objects.values_list("by", "store", "place")
    assert list(records) == [("keyholder", "portal", "acme.mesh_nodes")] * 4


def test_the_node_page_reveals_in_place(admin, urls):
    (url,) = visit(admin, "/stores/portal/node/?path=Acme/provider").values("hx-post")
    revealed = fragment(admin, url, method="post")
    assert "second-private" in revealed.text
    assert "-private" not in fragment(admin, revealed.values("hx-get")[0]).text


def test_a_large_payload_is_cut_on_the_page_and_whole_in_the_download(viewer, add_store, mesh_db):
    add_store("portal", mesh_db)
    content = {"body": "word " * 250_000, "zz_last": "the end"}
    mesh_db.save("Acme", 'big "one"\n', 1, content)
    page = visit(viewer, "/stores/portal/node/", path='Acme/big "one"\n')
    assert "cut at 1 MB" in page.text
    response = viewer.get(page.link("Download"))
    assert json.loads(response.text) == content
    assert response["Content-Disposition"] == 'attachment; filename="acme-big-one.json"'


def test_a_diff_page_says_that_it_compared_only_a_part(viewer, add_store, mesh_db):
    add_store("portal", mesh_db)
    for version in (1, 2):
        mesh_db.save("Acme", "big", version, [version, *["word " * 300] * 1500, version])
    page = visit(viewer, visit(viewer, "/stores/portal/node/?path=Acme/big").link("Changes"))
    assert "1 difference in the part that was compared" in " ".join(page.text.split())
    assert "too large to compare" in page.text
