"""References that are written after a search, or after a repair that is then undone."""

from datetime import UTC, datetime, timedelta

import pytest

from idadmin.stores.types.plans import Undo
from tests.stores.memql.helpers import A1, AGENT, CLUSTER, OLD, TASK, USER, request
from tests.support.servers import TIMESCALE

T1, T2 = f"{TASK}:t1", f"{TASK}:t2"


def soon():
    return datetime.now(UTC) + timedelta(seconds=5)


def agents(world, id):
    return [payload["agent"] for _, payload in world.versions(id)]


def follow(world, applied):
    return world.store.follow_references(applied.entry, world.references(*applied.entry.old_ids))


@pytest.mark.skipif(TIMESCALE, reason="a hypertable holds no such time")
@pytest.mark.parametrize("at", ["infinity", "-infinity", "12000-01-01", "0044-03-15 BC"])
def test_a_reference_at_any_time_is_rewritten_and_restored(plain, at):
    plain.write(OLD)
    plain.write(T1, at, {"agent": OLD}, TASK)
    checksums = plain.db.checksums()
    applied = plain.repair(OLD)
    assert plain.current(T1) == {"agent": A1}
    plain.undo(applied)
    assert plain.db.checksums() == checksums


def test_a_search_can_keep_to_recent_rows_and_heartbeats(plain):
    plain.write(T1, 1, {"agent": OLD}, TASK)
    plain.write(T2, soon(), {"agent": OLD}, TASK)
    for at in (1, 2):
        plain.write(f"{CLUSTER}:n1", at, {"agent": OLD, "lastSeen": at}, CLUSTER)
    found = [each for piece in plain.store.find_references([OLD], datetime.now(UTC)) for each in piece.found]
    assert {(each.table, each.address) for each in found} == {("MemoryNodes", T2), ("memory_liveness", f"{CLUSTER}:n1")}


def test_a_reference_that_the_search_missed_follows_and_is_undone_with_its_repair(plain):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": OLD}, TASK)
    references = plain.references(OLD, A1)
    plain.write(T2, 1, {"agent": OLD}, TASK, by=OLD)
    checksums = plain.db.checksums()
    applied = plain.apply(request(OLD, references=references))
    amendment = follow(plain, applied)
    assert (amendment.rows, amendment.references.dangling, agents(plain, T2)) == (1, (), [A1])
    [entry] = plain.store.journal.entries()
    assert (entry.rows, "1 more row" in entry.sentence) == (applied.entry.rows + 1, True)
    assert follow(plain, applied).rows == 0
    plain.undo(applied)
    assert plain.db.checksums() == checksums


def test_a_rewritten_row_that_names_the_old_id_again_is_listed_and_the_undo_still_works(plain):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": OLD}, TASK)
    applied = plain.repair(OLD)
    plain.db.sql(
        """UPDATE "MemoryNodes" SET payload = payload || jsonb_build_object('too', %s::text)
                    WHERE id = %s""",
        [OLD, T1],
    )
    assert [each.address for each in follow(plain, applied).references.dangling] == [T1]
    plain.undo(applied, keep_later=True)
    assert plain.current(T1) == {"agent": OLD, "too": OLD}


def test_nothing_follows_a_repair_that_was_undone_or_overtaken(plain):
    plain.write(OLD)
    undone = plain.repair(OLD)
    plain.undo(undone)
    overtaken = plain.repair(OLD)
    plain.repair(A1, "a2")
    plain.write(T1, 1, {"agent": OLD}, TASK)
    assert (follow(plain, undone).references.dangling, len(follow(plain, overtaken).references.dangling)) == ((), 1)
    assert agents(plain, T1) == [OLD]


@pytest.mark.parametrize("at", [2, soon()], ids=["back-dated", "now"])
def test_an_undo_takes_later_references_back_and_leaves_earlier_ones(plain, at):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": OLD}, TASK)
    plain.write(T2, 3, {"agent": A1}, TASK)
    applied = plain.repair(OLD)
    plain.write(T1, at, {"agent": A1}, TASK)
    undone = plain.undo(applied)
    assert ([each.address for each in undone.plan.references.rewritten], undone.plan.references.dangling) == ([T1], ())
    assert (agents(plain, T1), agents(plain, T2)) == ([OLD, OLD], [A1])
    assert (follow(plain, undone).rows, follow(plain, undone).references.dangling) == (0, ())


def test_a_reference_that_an_undo_missed_follows_afterwards(plain):
    plain.write(OLD)
    undone = plain.apply(Undo(plain.repair(OLD).entry.id, references=()))
    plain.write(T1, 1, {"agent": A1}, TASK)
    assert (follow(plain, undone).rows, agents(plain, T1)) == (1, [OLD])


def test_the_undo_of_a_first_format_entry_goes_by_time(plain):
    plain.write(OLD)
    plain.write(T1, 1, {"agent": A1}, TASK)
    applied = plain.repair(OLD)
    plain.db.sql("UPDATE idadmin_journal.entries SET memo = memo - 'named_at'")
    plain.write(T1, soon(), {"agent": A1}, TASK)
    plain.undo(applied)
    assert agents(plain, T1) == [A1, OLD]


def test_references_to_a_target_that_stays_do_not_follow_an_undo(plain):
    plain.write(OLD)
    plain.write(A1, 1)
    applied = plain.repair(OLD)
    plain.write(T1, soon(), {"agent": A1}, TASK)
    assert (plain.undo(applied).plan.references.searched, agents(plain, T1)) == ((), [A1])


@pytest.mark.parametrize("olds", [["a1"], [OLD, f"_system:{A1}"]], ids=["vague", "several"])
def test_a_reference_with_no_clear_way_back_is_listed(plain, olds):
    for at, old in enumerate(olds):
        plain.write(old, at)
    applied = plain.repair(olds[0])
    plain.write(T1, soon(), {"agent": A1}, TASK)
    undone = plain.undo(applied)
    for part in (undone.plan, follow(plain, undone)):
        assert [each.address for each in part.references.dangling] == [T1]
    assert agents(plain, T1) == [A1]


def test_a_reference_is_restored_after_the_earlier_repair_of_its_own_node_was_undone(plain):
    plain.write(OLD)
    plain.write(A1, 1)
    plain.write(f"default:{T1}", 1, {"agent": OLD}, TASK)
    checksums = plain.db.checksums()
    first, second = plain.repair(f"default:{T1}"), plain.repair(A1)
    plain.undo(first)
    plain.undo(second)
    assert plain.db.checksums() == checksums


@pytest.mark.parametrize(
    ("old", "new", "value", "dangles"),
    [
        (OLD, A1, "a1", False),
        (OLD, f"{AGENT}:a2", "a1", True),
        (f"{AGENT}:{A1}", A1, A1, False),
        (f"{USER}:u1", A1, f"{USER}:u1", False),
    ],
    ids=["same short id", "other short id", "the new id", "another concept's node"],
)
def test_only_a_mention_that_stops_naming_the_node_dangles(plain, old, new, value, dangles):
    plain.write(f"{USER}:u1", 5, concept=USER)
    plain.write(old)
    plain.write(T1, 1, {"agent": value}, TASK)
    applied = plain.repair(old, new, place=AGENT)
    for part in (applied.plan, follow(plain, applied)):
        assert (len(part.references.dangling), len(part.references.harmless)) == (dangles, not dangles)
