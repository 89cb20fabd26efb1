"""Repairs run at once only if they change no address in common."""

from dataclasses import replace

import pytest

from idadmin.stores.errors import NothingToDo
from idadmin.stores.types.plans import Repair, Undo
from tests.stores.engine.helpers import SIGNED, altered, open_at
from tests.stores.engine.proxy import PATIENCE, is_commit, lose_answer, meanwhile
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy
from tests.support.processes import eventually
from tests.support.repairs import addresses

BOSS = f"{AGENT}:boss"
WAITING = """SELECT classid::int FROM pg_locks JOIN pg_database d ON d.oid = database
             WHERE NOT granted AND datname = current_database()"""
SHARED_ROW = """
    CREATE TABLE counter AS SELECT 0 AS repairs;
    CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN UPDATE counter SET repairs = repairs + 1; RETURN NULL; END$$;
    CREATE TRIGGER bump AFTER INSERT ON idadmin_journal.entries FOR EACH ROW EXECUTE FUNCTION bump()
"""


@pytest.fixture
def two(rig):
    """The repairs of two faulty nodes that have nothing to do with each other."""
    rig.empty()
    plant = duplicate if rig.kind == "mesh" else legacy
    return [rig.preview(Repair(plant(rig.db, name))) for name in ("one", "two")]


def locking(engine, staged, locked):
    return engine.apply(staged.request, None, SIGNED, addresses=locked)


def during(rig, background, first, second):
    """Start `second` just before `first` commits. Returns what it waited for, if anything, and its future."""
    seen = []
    with open_at(rig.kind, rig.db.url) as other:

        def start():
            work = background(second, other.engine)
            rig.wait_until_blocked(work)
            waits = rig.db.sql(WAITING)
            seen.extend([{(1768186212,): "the store", (1768186213,): "an address"}[waits[0]] if waits else None, work])
            assert waits or work.done()

        rig.proxy.trap(meanwhile(start), is_commit)
        first(rig.engine)
        seen[1].exception(PATIENCE)
    return seen


def applying(staged, *more):
    return lambda engine: locking(engine, staged, {*addresses(staged.plan), *more})


def test_repairs_of_other_addresses_do_not_wait(rig, two, background, one_attempt):
    waited, second = during(rig, background, applying(two[0]), applying(two[1]))
    assert (waited, second.result().entry.address) == (None, two[1].plan.address)
    assert len(rig.entries()) == 2
    assert [rig.errors_at(staged.plan) for staged in two] == [[], []]


def test_a_repair_of_the_same_address_waits_and_then_has_nothing_to_do(rig, two, background, one_attempt):
    waited, second = during(rig, background, applying(two[0]), applying(two[0]))
    assert (waited, type(second.exception()), len(rig.entries())) == ("an address", NothingToDo, 1)


@pytest.mark.parametrize("alone", [0, 1])
def test_a_repair_that_names_no_address_has_the_store_to_itself(rig, two, background, alone):
    works = [applying(staged) for staged in two]
    works[alone] = lambda engine: locking(engine, two[alone], ())
    waited, _ = during(rig, background, *works)
    assert (waited, len(rig.entries())) == ("the store", 2)


@pytest.mark.parametrize("locked", [["elsewhere"], "too many"])
def test_a_repair_whose_addresses_do_not_serve_runs_alone(rig, two, background, locked):
    if locked == "too many":
        locked = [*addresses(two[1].plan), *map(str, range(40))]
    waited, _ = during(rig, background, applying(two[0]), lambda engine: locking(engine, two[1], locked))
    assert (waited, len(rig.entries())) == ("the store", 2)


def test_a_repair_that_meets_its_neighbour_through_a_trigger_waits_for_the_whole_store(rig, two, background):
    def second_when_it_has_given_way():
        started.append(background(applying(two[1]), other.engine))
        eventually(lambda: rig.db.sql(WAITING) == [(1768186212,)])

    started = []
    with (
        altered(rig.db, SHARED_ROW, "DROP FUNCTION bump CASCADE; DROP TABLE counter"),
        open_at(rig.kind, rig.db.url) as other,
    ):
        rig.proxy.trap(meanwhile(second_when_it_has_given_way), is_commit)
        applying(two[0])(rig.engine)
        started[0].result(PATIENCE)
        assert rig.db.sql("TABLE counter") == [(2,)]


@pytest.mark.parametrize("name", ["memql merge"])
@pytest.mark.parametrize(("more", "waits_for"), [([BOSS], "an address"), ([], "the store")])
def test_two_repairs_never_rewrite_one_referrer_at_once(rig, two, background, one_attempt, more, waits_for):
    rig.db.append(AGENT, BOSS, {"team": [staged.request.address for staged in two]}, at=LONG_AGO)
    first, second = (rig.preview(replace(staged.request, references=None)) for staged in two)
    waited, _ = during(rig, background, applying(first, BOSS), applying(second, *more))
    team = rig.db.sql("""SELECT payload -> 'team' FROM "MemoryNodes" WHERE id = %s""", [BOSS])
    assert (waited, team) == (waits_for, [([staged.plan.address for staged in two],)])


@pytest.mark.parametrize("name", ["memql merge"])
@pytest.mark.parametrize(("more", "waits_for"), [([BOSS], None), ([], "the store")])
def test_an_undo_that_has_not_locked_a_referrer_runs_alone(rig, two, background, more, waits_for):
    rig.db.append(AGENT, BOSS, {"team": two[0].request.address}, at=LONG_AGO)
    entry = applying(rig.preview(replace(two[0].request, references=None)), BOSS)(rig.engine).entry

    def undo(engine):
        return engine.apply(Undo(entry.id), None, SIGNED, addresses=[*entry.addresses, *more])

    waited, _ = during(rig, background, applying(two[1]), undo)
    team = rig.db.sql("""SELECT payload ->> 'team' FROM "MemoryNodes" WHERE id = %s""", [BOSS])
    assert (waited, team) == (waits_for, [(two[0].request.address,)])


def test_a_lost_commit_of_a_repair_that_names_its_addresses_is_looked_up(rig, two):
    rig.proxy.trap(lose_answer, is_commit)
    assert [applying(two[0])(rig.engine).entry.id] == rig.entries()
