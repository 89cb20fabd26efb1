import json
import re
from html import unescape

import pytest

from idadmin.query.writes import Tally
from idadmin.stores.mesh.query import finder
from idadmin.stores.types import MOST_BARS, Writes
from idadmin.web.views.query import chart, results
from tests.support.incidents import duplicate
from tests.support.reading import AWKWARD_IDS
from tests.support.stores import day

URL = "/stores/portal/query/"
HTMX = {"HX-Request": "true"}


def links(page, before):
    return [unescape(url) for url in re.findall(rf'{before}\s*(?:href|hx-get)="([^"]*)"', page)]


def addresses(page):
    return [json.loads(unescape(text)) for text in re.findall('data-copy="([^"]*)"', page)]


def loaded(client, text, page="query/\\?"):
    """A page's text, followed by that of each step that it asks for by itself."""
    texts = [text]
    while onward := re.search(rf'hx-get="([^"]*/{page}[^"]*)"\s+hx-trigger="load"', texts[-1]):
        texts.append(client.get(unescape(onward[1]), headers=HTMX).text)
    return texts


@pytest.fixture
def tiny_steps(monkeypatch):
    for name, value in {"SMALL_TABLE": 0, "FIRST_PIECE": 9, "LARGEST_PIECE": 9, "SWEPT_TABLE": 0}.items():
        monkeypatch.setattr(finder, name, value)
    for view in (results, chart):
        monkeypatch.setattr(view, "STEP_SECONDS", 0)


def test_steps_and_pages_list_every_node_once_and_the_chart_counts_them_all(viewer, portal, mesh_db, tiny_steps):
    expected = [f"Provider/A/n{number:02}" for number in range(49)]
    for number, path in enumerate(expected):
        mesh_db.save("Provider/A", path[-3:], 1, {}, at=day(number), by=f"writer{number // 40}")
    expected += [duplicate(mesh_db)] * 2 + ["Provider/Z"]
    mesh_db.save("Provider", "Z", 1, {}, at="-infinity")
    first = "".join(loaded(viewer, viewer.get(URL, {"q": "under:Provider"}).text))
    second = "".join(loaded(viewer, viewer.get(links(first, 'rel="next"')[0]).text))
    assert (addresses(first), addresses(second)) == (expected[:51], expected[51:])
    assert first.count("duplicate-path") == 2
    assert "Looked at all of Provider (schemas: provider)." in second
    counted = " ".join(loaded(viewer, first, "query/chart/")[-1].split())
    [(versions,)] = mesh_db.sql("SELECT count(*) FROM provider.mesh_node_history")
    assert f"{versions} writes to 52 nodes." in counted
    assert "1 has no time" in counted
    assert re.search(r'writer0</bdi></a> <span class="count">40<', counted)


def test_every_link_on_a_value_finds_its_node_and_none_holds_a_secret(viewer, portal, mesh_db):
    content = {"a b": {'c."d': ["x y", 1.5]}, "rows": [{"on": True}, [7]], "password": "hunter2", "<i>": "<b>"}
    mesh_db.save("Acme/My Docs", "a", 1, content, by='ann "a"', node_type="A Type")
    mesh_db.save("Provider", "other", 1, {})
    page = viewer.get(URL, {"q": "docs", "field": ["password", "<i>"]}).text
    node = viewer.get("/stores/portal/node/", {"path": "Acme/My Docs/a"}).text
    unfolded = viewer.get(links(page, 'data-key="o"')[0], headers=HTMX).text
    urls = [url for text in (page, node, unfolded) for url in links(text, 'class="(?:narrows|pick same)"')]
    assert len(urls) == 5 + 6 + 4
    assert [addresses(viewer.get(url).text) for url in urls] == [["Acme/My Docs/a"]] * len(urls)
    assert not re.search("hunter2|<b>|<i>", page + node + unfolded)


@pytest.mark.parametrize(
    ("page", "query", "named"),
    [
        ("", {"q": "type:A after:soon"}, "after:soon"),
        ("", {"q": "a", "field": "a..b"}, "a..b"),
        ("", {"q": "a", "after": "[1]"}, "damaged"),
        ("chart/", {"q": "a", "tally": "x"}, "damaged"),
        ("chart/", {"q": "a", "tally": Tally(seconds=7).pack()}, "damaged"),
        ("export/", {"q": "a", "format": "xls"}, "format"),
    ],
)
def test_bad_input_is_named(viewer, portal, page, query, named):
    answer = viewer.get(URL + page, query)
    assert answer.status_code == 400
    assert named in answer.text


def test_a_page_and_an_export_say_what_could_not_be_read(viewer, add_store, mesh_db, tiny_steps):
    for folder in ("Acme", "Provider"):
        mesh_db.save(folder, "a", 1, {"n": 1})
    add_store("portal", mesh_db.role("USAGE ON SCHEMA provider", "SELECT ON provider.mesh_nodes"), writable=False)
    texts = loaded(viewer, viewer.get(URL, {"q": "content.n=1"}).text)
    assert "acme.mesh_nodes" in texts[0]
    assert "could not be read" in texts[-1]
    export = viewer.get(f"{URL}export/", {"q": "", "field": "n", "format": "jsonl"})
    row, ending = map(json.loads, export.getvalue().splitlines())
    assert (row["address"], row["content.n"]) == ("Provider/a", 1)
    assert "acme.mesh_nodes" in ending["error"]


def test_a_tally_keeps_every_write_as_its_bars_widen():
    tally, start = Tally(), int(day(0).timestamp())
    for number in range(200):
        tally = Tally.unpack(tally.pack())
        tally.add(1, [Writes(f"writer{number % 50}", start + 60 * number**3, 60, 2)])
        assert (max(tally.bars) - min(tally.bars)) // tally.seconds < MOST_BARS
    assert tally.totals == [8] * 40 + [80]
    assert len(tally.pack()) < 2000


@pytest.mark.parametrize("kind", ["portal", "memql"])
def test_every_awkward_id_is_listed_as_it_is_stored(request, viewer, kind):
    request.getfixturevalue(kind)
    db = request.getfixturevalue("mesh_db" if kind == "portal" else "memql_db")
    for id in AWKWARD_IDS:
        db.save("Acme", id, 1, {}) if kind == "portal" else db.append("v1:a:b", id, {})
    terms, prefix = ("under:Acme", "Acme/") if kind == "portal" else ("type:b", "")
    page = "".join(loaded(viewer, viewer.get(f"/stores/{kind}/query/", {"q": terms}).text))
    assert sorted(addresses(page)) == sorted(prefix + id for id in AWKWARD_IDS)
    assert "</span><wbr>" not in page or kind == "portal", "These ids do not start with their concept."
    for url in links(page, 'data-key="o"'):
        assert viewer.get(url, headers=HTMX).status_code == 200


def test_a_store_that_fails_leaves_the_form_as_it_was_typed(viewer, memql, memql_db):
    with memql_db.connect() as writer:
        writer.execute('LOCK "MemoryNodes"')
        answer = viewer.get("/stores/memql/query/", {"q": "type:b", "field": "n"})
    assert answer.status_code == 503
    assert all(text in answer.text for text in ("MemoryNodes is locked", 'value="type:b"', 'value="content.n"'))
