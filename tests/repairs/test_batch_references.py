from idadmin.jobs.running import Stopped
from idadmin.repairs.references import Leftovers
from tests.repairs.helpers import prepared, run, run_undo
from tests.support.incidents import AGENT, LONG_AGO, legacy


def named(db):
    return {id for (id,) in db.sql("""SELECT payload ->> 'team' FROM "MemoryNodes" WHERE payload ? 'team'""")}


def once_at(words, act):
    waiting = [act]
    return lambda done, note: note.startswith(words) and waiting and waiting.pop()()


def test_references_that_are_written_during_and_after_a_batch_follow_it_and_its_undo(memql, memql_db):
    olds = [legacy(memql_db, name) for name in ("a1", "a2", "a3")]
    batch = prepared(memql)

    def write():
        for at, old in zip((None, LONG_AGO, None), olds, strict=True):
            memql_db.append(AGENT, f"{AGENT}:boss-of-{old[-2:]}", {"team": old}, at=at)

    assert Leftovers.of(run(memql, batch, once_at("Repairing 2", write))).dangling == []
    assert named(memql_db) == {old.removeprefix("default:") for old in olds}
    memql_db.append(AGENT, f"{AGENT}:since", {"team": f"{AGENT}:a1"})
    job = run_undo(memql, batch)
    assert (job.result["undone"], Leftovers.of(job).dangling, named(memql_db)) == (3, [], set(olds))


def test_a_stopped_batch_lets_recent_references_follow_and_the_rest_when_it_is_resumed(memql, memql_db):
    old = legacy(memql_db)
    batch = prepared(memql)

    def stop_in_the_second_search(done, note):
        if note.startswith("Searching") and memql.journal.entries():
            memql_db.append(AGENT, f"{AGENT}:back-dated", {"team": old}, at=LONG_AGO)
            memql_db.append(AGENT, f"{AGENT}:recent", {"team": old})
            raise Stopped

    job = run(memql, batch, stop_in_the_second_search)
    assert (job.status, Leftovers.of(job).followed, batch.has_work_left()) == ("stopped", 1, True)
    assert (run(memql, batch).status, named(memql_db)) == ("done", {f"{AGENT}:a1"})
    assert not batch.has_work_left()
