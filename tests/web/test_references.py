from tests.stores.memql.helpers import A1, AGENT, CHUNK, TASK
from tests.support.reading import AWKWARD_IDS, Page, visit
from tests.support.stores import day
from tests.web.test_search import streamed


def in_content(page):
    """The URL and mark of each link in the content, apart from those that start a query."""
    start = next(at for at, (tag, _) in enumerate(page.elements) if tag == "pre")
    inside = page.html.partition("<pre")[2].partition("</pre>")[0].count("<a ")
    links = [each for tag, each in page.elements[start:] if tag == "a"][:inside]
    return [(each["href"], each.get("data-mark")) for each in links if "pick" not in each.get("class", "")]


def test_a_path_in_content_is_a_link_and_is_marked_if_no_node_is_there(viewer, mesh):
    mesh.save("Acme/Users", "boss", 1, {})
    mesh.save("Acme", "plan", 1, ["Acme/Users/boss", "Acme/Users/left", "Acme/Users", "text/html", "Acme/plan"])
    page = visit(viewer, "/stores/portal/node/", path="Acme/plan")
    assert in_content(page) == [
        ("/stores/portal/node/?path=Acme/Users/boss", None),
        ("/stores/portal/node/?path=Acme/Users/left", "not found"),
        ("/stores/portal/browse/?path=Acme/Users", "folder"),
    ]
    assert "Acme/Users/left not found [1]" in page.text
    version = next(url for url in page.links() if "/content/" in url)
    assert in_content(visit(viewer, version)) == in_content(page)


def test_a_missing_node_tells_what_still_refers_to_it(viewer, mesh):
    mesh.save("Acme", "plan", 1, {"lead": "Acme/left"})
    first = visit(viewer, visit(viewer, "/stores/portal/node/", 404, path="Acme/left").link("Look them up"))
    assert [step for step in (first, *streamed(viewer, first)) if '"Acme/plan"' in step.values("data-copy")]


def test_every_awkward_path_leads_to_its_node(viewer, mesh):
    ids = [id_ for id_ in AWKWARD_IDS if "\n" not in id_]
    for id_ in ids:
        mesh.save("Acme", id_, 1, {})
    mesh.save("Acme", "all", 1, [f"Acme/{id_}" for id_ in ids])
    page = visit(viewer, "/stores/portal/node/", path="Acme/all")
    assert "<script" not in page.html
    assert [viewer.get(url).context["node"].address for url, _ in in_content(page)] == [f"Acme/{id_}" for id_ in ids]


def test_a_masked_value_is_no_link_even_when_it_is_revealed(signed_in, mesh):
    mesh.save("Acme", "vault", 1, {"password": "Acme/hunter2", "see": "Acme/other"})
    client = signed_in("revealer", "operator", reveals=True)
    page = visit(client, "/stores/portal/node/", path="Acme/vault")
    assert "hunter2" not in page.html
    revealed = Page(client.post(next(url for url in page.links() if "/content/" in url)))
    assert "hunter2" in revealed.text
    assert in_content(revealed) == in_content(page) == [("/stores/portal/node/?path=Acme/other", "not found")]


def test_an_id_in_a_payload_is_a_link_and_is_marked_if_no_node_is_there(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    memql_db.append(AGENT, A1, {})
    memql_db.append(AGENT, f"{AGENT}:secret", {}, table="SecretMemoryNodes")
    memql_db.append(CHUNK, f"{CHUNK}:c", {}, at=day(1))
    memql_db.append(CHUNK, f"{CHUNK}:c", {"deleted": True}, at=day(2))
    many = [f"{AGENT}:n{number}" for number in range(150)]
    memql_db.append(TASK, f"{TASK}:t", {"to": [A1, f"{AGENT}:secret", f"{CHUNK}:c", CHUNK, "a: b", *many]})
    page = visit(viewer, "/stores/memql/node/", path=f"{TASK}:t")
    marks = [mark for _, mark in in_content(page)]
    assert marks == [None, None, "deleted", "folder", *["not found"] * 96, *["not checked"] * 54]
    assert "And 54 more" in page.text
