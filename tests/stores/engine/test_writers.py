"""Production wins: no write is lost, and no writer is a deadlock's victim."""

import re
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from idadmin.stores.errors import Interrupted, LaterWrites, NothingToDo, Refused
from idadmin.stores.types.plans import Undo
from tests.stores.engine.cases import mesh_only
from tests.stores.engine.helpers import SIGNED
from tests.stores.engine.proxy import PATIENCE, is_change, meanwhile
from tests.stores.engine.scenarios import A1, LEGACY, PHASES, REFERRER, TRAINER, day, versions
from tests.stores.engine.writers import EDIT, Appender, Deleter, Hub, Retention, cast
from tests.support.servers import TIMESCALE


def meets_writers(statement):
    """A write before any other statement is the same as one before the next of these."""
    return bool(re.search(r'"(mesh_node\w+|threads|MemoryNodes|memory_liveness)"|1296387415|^COMMIT$', statement))


def write_and_commit(writer, connection):
    with connection.transaction():
        return writer.write(connection)


def race(rig, scenario, phase, role, skip, connection, background):
    """Let one writer go just before one statement. False if there is no such statement."""
    staged = rig.stage(scenario, phase)
    writer, recorded, entries = cast(rig.db, scenario)[role], rig.recorded_marks(), rig.entries()
    started = []

    def start():
        started.append(background(write_and_commit, writer, connection))
        rig.wait_until_blocked(started[0])

    trap = rig.proxy.trap(meanwhile(start), meets_writers, skip)
    try:
        entries.append(rig.apply(staged).entry.id)
    except (Refused, Interrupted):
        assert started[0].result(PATIENCE).changed, trap.sprung_at
    if not started:
        return False
    write, where = started[0].result(PATIENCE), (vars(writer), trap.sprung_at)
    assert rig.entries() == entries, where
    assert rig.marks() >= (recorded | write.lasting) - write.pruned, where
    if write.changed and write.mark:
        assert write.mark in rig.current_marks(), where
    if not scenario.repair.choices.get("keep_numbers"):
        assert rig.recorded_marks() >= write.lasting, where
    if write.changed and isinstance(writer, Deleter) and phase == "apply":
        assert rig.current_marks() == set(), where
    return True


def race_everywhere(rig, scenario, phase, roles, background):
    with rig.db.connect(autocommit=True) as connection:
        for role in roles:
            races = next(skip for skip in count() if not race(rig, scenario, phase, role, skip, connection, background))
            assert races > 5


@pytest.mark.parametrize(("name", "role"), [("mesh merge", 1), ("memql merge", 3)])
def test_a_write_to_the_stray_key_at_any_statement_is_kept(rig, scenario, role, background):
    race_everywhere(rig, scenario, "apply", [role], background)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "phase"),
    [
        *((name, phase) for name in ("mesh merge", "memql merge") for phase in PHASES),
        *((name, phase) for name in ("mesh satellite", "mesh restore", "memql rekey") for phase in PHASES[:2]),
        *((name, phase) for name in ("mesh revert", "mesh revert deleted", "memql revert") for phase in PHASES[:2]),
        ("mesh revert unrecorded", "apply"),
        ("memql revert heartbeat", "apply"),
        ("mesh rekey", "apply"),
        ("memql heartbeats", "apply"),
    ],
)
def test_any_write_at_any_statement_is_kept(rig, scenario, phase, background):
    race_everywhere(rig, scenario, phase, range(len(cast(rig.db, scenario))), background)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_repair_gives_way_to_a_writer_that_locks_in_either_order(rig, scenario, order, background, one_attempt):
    staged, before = rig.stage(scenario), rig.state()
    first, second = (cast(rig.db, scenario)[role] for role in order)
    with rig.db.connect() as application:
        first.lock(application)
        repair = background(rig.apply, staged)
        rig.wait_until_blocked(repair)
        second.lock(application)
        with pytest.raises(Interrupted, match="lock timeout"):
            repair.result(5)
    assert rig.state() == before
    assert rig.apply(staged).plan is not None


def test_an_undo_gives_way_too(rig, scenario, background, one_attempt):
    staged, before = rig.stage(scenario, "undo"), rig.state()
    with rig.db.connect() as application:
        cast(rig.db, scenario)[0].lock(application)
        with pytest.raises(Interrupted, match="lock timeout"):
            background(rig.apply, staged).result(5)
    assert rig.state() == before


def test_the_repair_comes_back_when_the_writer_is_done(rig, scenario, background):
    staged = rig.stage(scenario)
    with rig.db.connect() as application:
        cast(rig.db, scenario)[0].lock(application)
        rig.proxy.trap(meanwhile(application.commit), lambda statement: statement == "ROLLBACK")
        assert background(rig.apply, staged).result(5).entry.id == staged.plan.id
    assert ["lock timeout" in error for error in rig.proxy.errors] == [True]


@mesh_only
def test_a_write_that_takes_a_key_which_a_step_needs_leads_to_a_fresh_look(rig, scenario):
    staged = rig.stage(scenario, "undo")
    stray = cast(rig.db, scenario)[1]
    rig.proxy.trap(meanwhile(lambda: stray.write(rig.db.connection)), is_change)
    with pytest.raises(LaterWrites):
        rig.apply(staged)
    assert "duplicate key" in rig.proxy.errors[0]


@pytest.mark.parametrize("name", ["mesh satellite"])
def test_a_row_that_appears_after_the_lock_is_locked_before_it_is_removed(rig, scenario, background):
    """A batch has no plan id to go stale, and a satellite has no history in which the second write would show."""
    rig.plant(scenario)
    newcomer, writes, statements = Hub(rig.db, scenario, ("Acme/Doc", "_Thread/a/b")), [], [""]

    def follows_the_lock(statement):
        statements.append(statement)
        return "FOR UPDATE" in statements[-2]

    def write():
        writes.append(background(newcomer.write, connection))
        rig.wait_until_blocked(writes[-1])

    with rig.db.connect(autocommit=True) as connection:
        rig.proxy.trap(meanwhile(write), follows_the_lock)
        rig.proxy.trap(meanwhile(write), lambda statement: statement.startswith("UPDATE"))
        rig.engine.apply(scenario.repair, None, SIGNED)
        assert writes[1].result(PATIENCE).mark in rig.current_marks()


@pytest.mark.parametrize("name", ["memql rekey"])
@pytest.mark.parametrize(("phase", "named"), [("apply", A1), ("undo", LEGACY)])
def test_an_edit_of_a_referrer_that_the_rewrite_waits_for_is_kept(rig, scenario, phase, named, background):
    staged = rig.stage(scenario, phase)
    with rig.db.connect() as job:
        job.execute(EDIT, ["mark-0", REFERRER, day(3)])
        repair = background(rig.apply, staged)
        rig.wait_until_blocked(repair)
    if TIMESCALE and isinstance(repair.exception(PATIENCE), LaterWrites):
        # A hypertable's UPDATE may skip a row that it has waited for. The count shows that, and the next try the edit.
        assert phase == "undo"
        named = A1
    else:
        repair.result(PATIENCE)
    [(payload,)] = rig.db.sql('SELECT payload FROM "MemoryNodes" WHERE "createdAt" = %s', [day(3)])
    assert ("mark-0" in payload, payload["agents"]) == (True, [{"id": named}])


@pytest.mark.parametrize("name", ["memql merge"])
@pytest.mark.parametrize(("phase", "key"), [("apply", (LEGACY, day(1))), ("undo", (A1, day(1) - timedelta.resolution))])
def test_an_edit_between_the_copy_and_the_removal_of_a_shifted_version_is_not_lost(
    rig, scenario, phase, key, background
):
    staged, edits = rig.stage(scenario, phase), []

    def edit():
        edits.append(background(job.execute, EDIT, ["mark-0", *key]))
        rig.wait_until_blocked(edits[0])

    with rig.db.connect(autocommit=True) as job:
        rig.proxy.trap(meanwhile(edit), lambda statement: "DELETE" in statement and "'shifted'" in statement)
        rig.apply(staged)
        assert edits[0].result(PATIENCE).rowcount == ("mark-0" in rig.recorded_marks())


@pytest.mark.parametrize("name", ["memql rekey"])
def test_an_append_and_a_prune_that_cancel_out_in_the_row_count_are_noticed(rig, scenario):
    rig.plant(scenario)
    staged = rig.preview(replace(scenario.repair, follow_writes=True))
    pair = [Appender(scenario, (LEGACY,), locks=False), Retention(scenario)]
    rig.proxy.trap(meanwhile(lambda: [writer.write(rig.db.connection) for writer in pair]), is_change)
    entry = rig.apply(staged).entry
    rig.apply(rig.preview(Undo(entry.id)))
    assert rig.db.sql('SELECT count(*) FROM "MemoryNodes" WHERE id = %s', [LEGACY]) == [(3,)]


@pytest.mark.parametrize("name", ["memql shared id"])
def test_a_backdated_append_in_mid_undo_is_a_later_write(rig, scenario):
    staged = rig.stage(scenario, "undo")
    rig.proxy.trap(meanwhile(lambda: versions(rig.db, TRAINER, [-1])), is_change)
    with pytest.raises(LaterWrites, match="earlier time"):
        rig.apply(staged)


@pytest.mark.parametrize("name", ["memql merge"])
def test_an_id_that_retention_empties_just_before_the_lock_is_nothing_to_do(rig, scenario):
    staged = rig.stage(scenario)
    prune = meanwhile(lambda: rig.db.sql('DELETE FROM "MemoryNodes" WHERE id = %s', [LEGACY]))
    rig.proxy.trap(prune, lambda statement: "1296387415" in statement)
    with pytest.raises(NothingToDo):
        rig.apply(staged)
