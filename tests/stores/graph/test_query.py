import pytest

from idadmin.query.matches import matching_nodes
from idadmin.query.terms import read_query
from idadmin.stores import BadInput
from idadmin.stores.graph.query import finder
from tests.query.helpers import found, found_in_pages, writes
from tests.stores.graph.helpers import artifact, decision

NOTE = artifact("Ship it", size=3)
DECISIONS = [
    decision("Use SHA1", cites=NOTE["id"], apiKey="hunter2"),
    decision('Quote " and \\u0022 <label>', volk="U:Bo", files=["c.py", NOTE["id"]]),
    decision("Use UUIDs", volk="U:Bo"),
]
SHA1, QUOTE, UUIDS = (each["id"] for each in DECISIONS)
TERMS = {
    "type:decision": {SHA1, QUOTE, UUIDS, "7"},
    "under:Artifact": {NOTE["id"]},
    "under:Artifact type:Decision": set(),
    "author:u:bo": {QUOTE, UUIDS},
    "author:U": set(),
    "content.rationale~use": {SHA1, UUIDS},
    'content.rationale="Use SHA1"': {SHA1},
    "content.rationale~'\" and \\u0022 <label>'": {QUOTE},
    "content.files=c.py": {QUOTE},
    "content.size=3": {NOTE["id"]},
    "content.apiKey=hunter2": set(),
    f"refers:{NOTE['id']}": {SHA1, QUOTE},
    "THREAD-1": {NOTE["id"]},
    "is:faulty": {"7"},
}


def test_every_term_selects_its_events_in_pieces_of_any_size(store, graph_db, monkeypatch):
    graph_db.add("Artifact", NOTE)
    graph_db.add("Decision", *DECISIONS, decision("Count", id=7))
    assert {terms: set(found(store, terms)) for terms in TERMS} == TERMS
    whole = found(store, "")
    monkeypatch.setattr(finder, "FIRST_PIECE", 1)
    assert found_in_pages(store, "", 1) == whole
    assert writes(store, "type:Decision") == {"U:Ar": 2, "U:Bo": 2}
    [statement] = store.finder(read_query("type:Decision content.rationale~SHA1")).statements()
    assert graph_db.run(statement) == [[SHA1]]


def test_the_right_event_of_a_duplicate_is_faulty_too(store, graph_db):
    graph_db.add("Decision", *DECISIONS, decision("Use UUIDs", volk="U:Bo", id="uuid-1"))
    [match] = matching_nodes(store, read_query(f"is:faulty {UUIDS}"))
    assert [fault.rule.name for fault in match.row.faults] == ["duplicate-event"]


@pytest.mark.parametrize(
    ("terms", "named"), [("after:2h", "after:"), ("is:deleted", "is:deleted"), ("type:Volk", "Volk")]
)
def test_what_a_graph_cannot_answer_is_refused(store, graph_db, terms, named):
    graph_db.add("Artifact", NOTE)
    with pytest.raises(BadInput, match=named):
        found(store, terms)
