"""A node's history: whole versions, paging, jumps, and links that cannot mix up nodes."""

from urllib.parse import parse_qs, urlsplit

import pytest

from idadmin.content import MASK
from idadmin.stores import pack
from tests.support.incidents import AGENT, duplicate, legacy, repair
from tests.support.reading import fragment, visit

BUSY = f"{AGENT}:busy"
START = "'2026-01-01Z'::timestamptz"


def fill(mesh, key, first, last, written=f"{START} + n * interval '1.001 s'"):
    mesh.sql(
        "INSERT INTO acme.mesh_node_history (namespace, id, version, last_modified, content) "
        f"SELECT %s, %s, n, {written}, jsonb_build_object('n', n) FROM generate_series({first}, {last}) n",
        key,
    )


def append(db, id, first, last, written=f"{START} + n * interval '1.001 s'"):
    db.sql(
        'INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept) '
        f"SELECT %s, {written}, 'me', '{{}}', jsonb_build_object('n', n), %s FROM generate_series({first}, {last}) n",
        [id, AGENT],
    )


@pytest.fixture(params=["mesh", "memql"])
def busy(request, add_store):
    """The URL of a node with 120 versions, a second apart, and a function that gives it a second key."""
    db = request.getfixturevalue(f"{request.param}_db")
    add_store("s", db)
    if request.param == "mesh":
        fill(db, ["Acme", "a/b"], 1, 120)
        return "/stores/s/node/?path=Acme/a/b", lambda: fill(db, ["Acme/a", "b"], 30, 100)
    append(db, BUSY, 1, 120)
    return f"/stores/s/node/?path={BUSY}", lambda: append(db, f"default:{BUSY}", 30, 100)


def refs(page):
    return [parse_qs(urlsplit(url).query)["pick"][0] for url in page.links("Select")]


def marked(viewer, page):
    """The content of the version that a jump led to."""
    elements = page.elements[[each.get("aria-current") for _, each in page.elements].index("true") :]
    return visit(viewer, next(each["href"] for tag, each in elements if tag == "a")).text


def test_pages_lead_both_ways_and_every_later_version_has_changes(viewer, busy):
    url, add_key = busy
    add_key()
    pages = [fragment(viewer, url)]
    while pages[-1].links("Older"):
        pages.append(fragment(viewer, pages[-1].link("Older")))
    everything = [ref for page in pages for ref in refs(page)]
    assert len(set(everything)) == len(everything) == 191
    assert sum(len(page.links("Changes")) for page in pages) == 189
    back = [fragment(viewer, pages[0].link("Oldest"))]
    while back[-1].links("Newer"):
        back.append(fragment(viewer, back[-1].link("Newer")))
    assert (refs(back[0])[-1], refs(back[-1])) == (everything[-1], refs(pages[0]))
    assert {link for page in back for link in page.links("Changes")} == {
        link for page in pages for link in page.links("Changes")
    }
    assert refs(fragment(viewer, pages[2].link("Newer"))) == refs(pages[1])


def test_the_last_row_of_a_page_is_compared_with_the_first_of_the_next(viewer, busy):
    assert "$.n 70 71" in visit(viewer, fragment(viewer, busy[0]).links("Changes")[-1]).text


@pytest.mark.parametrize(("typed", "number"), [("2026-01-01 00:00:17 UTC", 17), ("2030-01-01", 120), (" V 1", 1)])
def test_a_jump_marks_the_version(viewer, busy, typed, number):
    assert f'"n": {number} ' in marked(viewer, fragment(viewer, f"{busy[0]}&at={typed}"))


def test_a_jump_that_finds_nothing_says_why(viewer, busy):
    early = fragment(viewer, f"{busy[0]}&at=2020-01-01")
    assert ("No stored version is as old" in early.text, len(refs(early)), early.links("Older")) == (True, 50, [])
    for typed in ("01/02", "v", "9" * 30):
        page = fragment(viewer, f"{busy[0]}&at={typed}")
        assert ("neither a version's number nor a time" in page.text, len(refs(page))) == (True, 50)


def test_a_long_history_with_gaps_is_searched_by_number_and_by_time(viewer, mesh):
    for first, last in ((1, 700), (1000, 3000)):
        fill(mesh, ["Acme", "a/b"], first, last, f"{START} + n * interval '1 minute'")
    fill(mesh, ["Acme/a", "b"], 1, 200, f"{START} + interval '3 days'")
    mesh.save("Acme", "a/b", 3000, {"n": "live"})
    url = "/stores/portal/node/?path=Acme/a/b&at="
    for typed, number in {"1,234": 1234, "v650": 650, "2026-01-01 00:01": 1, "2026-01-01 14:00": 700}.items():
        assert f'"n": {number} ' in marked(viewer, fragment(viewer, url + typed))
    assert '"live"' in marked(viewer, fragment(viewer, url + "3000"))
    missing = fragment(viewer, url + "v800")
    assert ("No version 800 is stored" in missing.text, refs(missing)[0]) == (True, pack("acme", "Acme", "a/b", 700))


@pytest.mark.parametrize("written", [START, f"{START} - n * interval '1 s'"])
def test_numbers_decide_which_of_two_versions_is_older(viewer, mesh, written):
    fill(mesh, ["Acme", "same"], 1, 60, written)
    first = fragment(viewer, "/stores/portal/node/?path=Acme/same")
    picked = fragment(viewer, first.links("Select")[1])
    assert "$.n 59 60" in visit(viewer, picked.links("Compare")[0]).text
    assert "$.n 58 59" in visit(viewer, picked.links("Compare")[1]).text
    assert "$.n 1 59" in visit(viewer, fragment(viewer, picked.link("Older")).links("Compare")[-1]).text


def test_a_number_is_found_among_keys_whose_versions_share_one_timestamp(viewer, mesh):
    fill(mesh, ["Acme", "a/b"], 1, 5, START)
    fill(mesh, ["Acme/a", "b"], 100, 200, START)
    assert '"n": 3 ' in marked(viewer, fragment(viewer, "/stores/portal/node/?path=Acme/a/b&at=v3"))


def test_two_ids_at_one_instant_are_compared_the_same_way_whichever_is_picked(viewer, memql, memql_db):
    for id in (BUSY, f"default:{BUSY}"):
        append(memql_db, id, 1, 1)
    selects = fragment(viewer, f"/stores/memql/node/?path={BUSY}").links("Select")
    assert len({fragment(viewer, url).link("Compare") for url in selects}) == len(selects) - 1 == 1


def test_every_column_of_a_mesh_version_is_shown_and_compared(viewer, mesh):
    mesh.sql("ALTER TABLE acme.mesh_node_history ADD reviewer_token text, ADD rank numeric")
    mesh.save("Acme", "doc", 1, {}, name="Draft", node_type="Note", state=2, description="Old text")
    mesh.save("Acme", "doc", 2, {}, name="Final", node_type="Page", state=4, description="New text", icon="star")
    mesh.sql("UPDATE acme.mesh_node_history SET reviewer_token = 'private' || version, rank = version + 0.10")
    node = visit(viewer, "/stores/portal/node/?path=Acme/doc")
    text = visit(viewer, node.link("Changes")).text
    for row in ("7 differences", 'name "Draft" "Final"', 'node_type "Note" "Page"', 'icon null "star"'):
        assert row in text
    for row in ('state "active (2)" "deleted (4)"', "rank 1.10 2.10", f'reviewer_token "{MASK}" "{MASK}"'):
        assert row in text
    shown = visit(viewer, node.link("v1")).text
    assert all(row in shown for row in ("name Draft", "description Old text", f"reviewer_token {MASK}", "rank 1.10"))


def test_a_live_row_is_compared_in_the_columns_that_history_has(viewer, mesh):
    for name in ("Recorded", "Overwritten"):
        mesh.save("Acme", "doc", 1, {}, name=name, sync_behavior=1)
    text = visit(viewer, visit(viewer, "/stores/portal/node/?path=Acme/doc").link("Changes")).text
    assert ("1 difference " in text, 'name "Recorded" "Overwritten"' in text) == (True, True)


def test_every_column_of_a_memql_version_is_shown_and_compared(admin, memql, memql_db):
    for number, type in enumerate(("object", "tombstone")):
        columns = {"metadata": {"run": number, "apiKey": f"private{number}"}, "provenance": {"kind": f"k{number}"}}
        memql_db.append(AGENT, BUSY, {}, type=type, schema={"title": type}, **columns)
    node = visit(admin, f"/stores/memql/node/?path={BUSY}")
    text = fragment(admin, node.link("Changes"), method="post").text
    for row in ("5 differences", 'type "object" "tombstone"', "metadata.run 0 1", 'provenance.kind "k0" "k1"'):
        assert row in text
    assert "private" not in text
    assert f'metadata {{"run": 0, "apiKey": "{MASK}"}}' in visit(admin, node.links("Content")[-1]).text


def test_no_link_shows_one_nodes_version_under_anothers_address(admin, portal, mesh_db, memql, memql_db):
    for name in ("mine", "theirs"):
        mesh_db.save("Acme", name, 1, {"text": f"{name}-content"})
        memql_db.append(AGENT, f"{AGENT}:{name}", {"text": f"{name}-content"})
    for store, folder in ((portal, "Acme/"), (memql, f"{AGENT}:")):
        mine, theirs = (store.node(folder + name) for name in ("mine", "theirs"))
        own = mine.rows[0].ref
        for ref in (theirs.rows[0].ref, store.history(theirs).versions[0].ref):
            asked = [("content", {"ref": ref}), ("download", {"ref": ref})]
            asked += [("diff", {"left": ref, "right": own}), ("diff", {"left": own, "right": ref})]
            for page, query in asked:
                for send in (admin.get, admin.post):
                    response = send(f"/stores/{store.name}/{page}/", query_params={"path": mine.address, **query})
                    assert (response.status_code, "theirs-content" in response.text) == (404, False)


def test_stored_markup_stays_text_in_a_diff_by_word(viewer, mesh):
    for version in (1, 2):
        mesh.save("Acme", "doc", version, {"text": f"<i>{version}</i> {'<script> ' * 99}\\n"}, name=f"<i>{version}")
    page = visit(viewer, visit(viewer, "/stores/portal/node/?path=Acme/doc").link("Changes"))
    assert {tag for tag, _ in page.elements} & {"i", "script", "del", "ins"} == {"del", "ins"}


def test_a_journal_entry_names_the_versions_that_it_moved(viewer, portal, mesh_db, memql, memql_db):
    entry = repair(portal, duplicate(mesh_db, "one")).entry
    text = visit(viewer, f"/stores/portal/journal/{entry.id}/").text
    assert "Provider/Router/vendor, one live row Provider/Router, vendor/one live row" in text
    assert "Provider/Router/vendor, one version " in text
    assert portal.split_moved("acme.mesh_node_history", ["a", "b", "2", "9"]) == (("a", "b"), "versions 2 to 9")
    entry = repair(memql, legacy(memql_db, "one")).entry
    assert f"default:{AGENT}:one version of 20" in visit(viewer, f"/stores/memql/journal/{entry.id}/").text
