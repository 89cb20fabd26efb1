"""A revert in memQL: which version it takes, what it keeps, and what it refuses."""

from datetime import UTC, datetime, timedelta

import pytest

from idadmin.stores import ForeignVersion, LaterWrites, Refused
from idadmin.stores.types import CreatedSince, SeveralKeys, Unchanged, Undo, WrittenByOthers
from tests.stores.engine.helpers import SIGNED, open_at
from tests.stores.engine.scenarios import A1, AGENT, CLUSTER, LEGACY, N1, content, day
from tests.stores.mesh.test_revert import back_to, revert, undo
from tests.support.repairs import repair_of

CURRENT = 'SELECT {} FROM "MemoryNodesObserved" WHERE id = %s ORDER BY "createdAt" DESC LIMIT 1'


@pytest.fixture
def store(memql_db):
    with open_at("memql", memql_db.url) as store:
        store.engine.enable()
        yield store


def overwrite(db, id=A1, concept=AGENT, **options):
    db.append(concept, id, content("good"), at=day(1), **options)
    db.append(concept, id, {"mark": "bad"}, at=day(3), by="deploy", **options)


def current_mark(db, id):
    return db.sql(CURRENT.format("payload ->> 'mark'"), [id])[0][0]


def test_a_tombstone_gives_way_to_the_old_payload_with_its_schema_and_metadata(store, memql_db):
    memql_db.append(AGENT, A1, content(), at=day(1), schema={"$id": AGENT}, metadata={"a": 1}, type="thing")
    state = CURRENT.format("payload::text, schema, metadata, type")
    good = memql_db.sql(state, [A1])
    memql_db.append(AGENT, A1, {"id": A1, "deleted": True}, at=day(3), schema={"$id": "tombstone"})
    applied = revert(store, back_to(2, A1))
    assert (memql_db.sql(state, [A1]), applied.plan.needs) == (good, ())
    assert memql_db.sql(CURRENT.format("provenance ->> 'kind'"), [A1]) == [("migration",)]
    assert len(store.history(store.node(A1)).versions) == 3
    memql_db.append(AGENT, A1, {"mark": "next"})
    assert current_mark(memql_db, A1) == "next"


def test_heartbeats_neither_spoil_the_preview_nor_swallow_the_version(store, memql_db):
    overwrite(memql_db, N1, CLUSTER)
    plan = store.engine.preview(back_to(2, N1))
    memql_db.append(CLUSTER, N1, {"mark": "bad", "lastSeen": 1}, by="deploy")
    with pytest.raises(Unchanged, match="heartbeat"):
        store.engine.preview(back_to(4, N1))
    before = memql_db.checksums()
    applied = store.engine.apply(back_to(2, N1), plan.id, SIGNED)
    assert current_mark(memql_db, N1) == "good"
    undo(store, applied)
    assert memql_db.checksums() == before


def test_it_follows_a_row_that_is_dated_ahead_once_that_is_judged(store, memql_db):
    overwrite(memql_db)
    memql_db.append(AGENT, A1, {"mark": "ahead"}, at=datetime.now(UTC) + timedelta(days=2))
    assert revert(store, back_to(2, A1)).plan.needs == ("times",)
    assert current_mark(memql_db, A1) == "good"


@pytest.mark.parametrize(
    ("concept", "table"),
    [("v1:identity:user", "MemoryNodes"), ("v1:platform:globalSecret", "MemoryNodes"), (AGENT, "SecretMemoryNodes")],
)
def test_an_identity_or_a_secret_needs_a_decision(store, memql_db, concept, table):
    overwrite(memql_db, f"{concept}:x", concept, table=table)
    assert revert(store, back_to(2, f"{concept}:x")).plan.needs == ("revive",)


def test_another_author_counts_even_if_the_named_one_wrote_last(store, memql_db):
    overwrite(memql_db)
    memql_db.append(AGENT, A1, {"mark": "bad"}, at=day(4), by="idadmin")
    assert store.engine.preview(back_to(2, A1, only_author="Deploy")), "a repair has only repeated the deploy's content"
    memql_db.append(AGENT, A1, {}, at=day(5), by="ann")
    memql_db.append(AGENT, A1, {}, at=day(6), by="deploy")
    with pytest.raises(WrittenByOthers, match="ann"):
        store.engine.preview(back_to(2, A1, only_author="deploy"))


def test_a_version_is_taken_by_its_ref_but_not_another_nodes(store, memql_db):
    other = f"{AGENT}:other"
    for id in (A1, other):
        overwrite(memql_db, id)
    *_, first = store.history(store.node(A1)).versions
    with pytest.raises(ForeignVersion):
        store.engine.preview(repair_of(other, action="revert", ref=first.ref))
    revert(store, repair_of(A1, action="revert", ref=first.ref))
    assert (current_mark(memql_db, A1), current_mark(memql_db, other)) == ("good", "bad")


def test_each_refusal_names_its_cause(store, memql_db):
    again, file = f"{AGENT}:again", "v1:library:file:f1"
    for id in (A1, LEGACY, again):
        overwrite(memql_db, id)
    memql_db.append(AGENT, again, {"deleted": True}, at=day(4))
    memql_db.append(AGENT, again, {}, at=day(6))
    overwrite(memql_db, file, "v1:library:file")
    memql_db.sql("INSERT INTO pipeline_artifact_uploads VALUES ('f1', 'u1', 'retired')")
    for request, error, words in [
        (back_to(6, again), Unchanged, "as it was"),
        (back_to(0, again), CreatedSince, "oldest"),
        (back_to(5, again), CreatedSince, "deleted"),
        (back_to(2, A1), SeveralKeys, "Merge"),
        (back_to(2, file), Refused, "retired"),
    ]:
        with pytest.raises(error, match=words):
            store.engine.preview(request)


def test_an_undo_refuses_after_a_later_write_or_else_keeps_it(store, memql_db):
    overwrite(memql_db)
    entry = revert(store, back_to(2, A1)).entry
    memql_db.append(AGENT, A1, {"mark": "later"}, by="app")
    with pytest.raises(LaterWrites, match="by app"):
        store.engine.apply(Undo(entry.id), None, SIGNED)
    store.engine.apply(Undo(entry.id, keep_later=True), None, SIGNED)
    marks = memql_db.sql("""SELECT payload ->> 'mark' FROM "MemoryNodes" WHERE id = %s ORDER BY 1""", [A1])
    assert (marks, current_mark(memql_db, A1)) == ([("bad",), ("good",), ("later",)], "later")


def test_an_undo_never_deletes_the_last_version_that_retention_has_left(store, memql_db):
    overwrite(memql_db)
    entry = revert(store, back_to(2, A1)).entry
    memql_db.sql('DELETE FROM "MemoryNodes" WHERE id = %s AND "createdAt" <= %s', [A1, day(3)])
    with pytest.raises(Refused, match="would delete the node"):
        store.engine.apply(Undo(entry.id, keep_later=True), None, SIGNED)
    assert current_mark(memql_db, A1) == "good"
