"""A repair and its journal entry commit together and once, wherever the connection ends."""

import time
from itertools import count

import pytest

from idadmin.stores import retries
from idadmin.stores.errors import ConnectionLost, StoreError, Unavailable
from tests.stores.engine.cases import every_action, every_case, mesh_only
from tests.stores.engine.helpers import SIGNED
from tests.stores.engine.proxy import any_statement, cut, is_change, is_commit, kill_backend, lose_answer


def finished_once(rig, staged, entries_before, phase):
    assert rig.entries() == [*entries_before, staged.plan.id]
    if phase == "apply":
        assert rig.errors_at(staged.plan) == []
    if phase == "undo":
        assert rig.rows() == rig.planted
    done = rig.state()
    assert rig.apply(staged).plan is None
    assert rig.state() == done


def crash_everywhere(rig, scenario, phase, crashes, at):
    """Each crash leaves nothing behind. Past the last statement none comes, and that try finishes."""
    staged = rig.stage(scenario, phase)
    before, entries, marks = rig.state(), rig.entries(), rig.marks()
    crashed_at = []
    for skip, crash in ((skip, crash) for skip in count() for crash in crashes):
        rig.proxy.reset()
        trap = rig.proxy.trap(crash, at, skip)
        try:
            rig.apply(staged)
        except ConnectionLost:
            crashed_at.append(trap.sprung_at)
            assert rig.state() == before, trap.sprung_at
        else:
            break
    rig.proxy.reset()
    assert crashed_at[-1] == "COMMIT"
    assert len(crashed_at) > len(staged.plan.steps) / 2
    assert rig.marks() >= marks
    finished_once(rig, staged, entries, phase)


@every_action
@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_kill_before_any_change_leaves_nothing(rig, scenario, phase, one_attempt):
    crash_everywhere(rig, scenario, phase, [kill_backend], is_change)


@pytest.mark.slow
@every_case()
def test_a_cut_or_a_kill_at_any_statement_leaves_nothing(rig, scenario, phase, one_attempt):
    crash_everywhere(rig, scenario, phase, [cut, kill_backend], any_statement)


@every_case(("mesh merge", "apply"), ("mesh merge", "undo"), ("memql merge", "apply"), ("memql merge", "keep later"))
def test_a_commit_whose_answer_is_lost_is_found_in_the_journal(rig, scenario, phase, one_attempt):
    staged, entries = rig.stage(scenario, phase), rig.entries()
    trap = rig.proxy.trap(lose_answer, is_commit)
    applied = rig.apply(staged)
    assert trap.sprung_at
    assert (applied.entry.id, applied.plan.id) == (staged.plan.id, staged.plan.id)
    finished_once(rig, staged, entries, phase)


@pytest.mark.parametrize("crash", [cut, lose_answer])
def test_a_batch_item_without_a_plan_id_is_applied_once(rig, scenario, crash):
    staged = rig.stage(scenario)
    trap = rig.proxy.trap(crash, is_commit)
    rig.engine.apply(staged.request, None, SIGNED)
    assert trap.sprung_at
    finished_once(rig, staged, [], "apply")


@mesh_only
def test_the_lookup_waits_for_a_commit_that_is_still_on_its_way(rig, scenario, one_attempt):
    def arrive_late(link, rest):
        link.hang_up()
        time.sleep(0.4)
        lose_answer(link, rest)

    staged = rig.stage(scenario)
    rig.proxy.trap(arrive_late, is_commit)
    assert rig.apply(staged).entry.id == staged.plan.id
    finished_once(rig, staged, [], "apply")


@mesh_only
@pytest.mark.parametrize(("crash", "committed"), [(cut, False), (lose_answer, True)])
def test_the_outcome_is_not_guessed_while_the_store_is_unreachable(rig, scenario, crash, committed, monkeypatch):
    def go_down(link, rest):
        rig.proxy.refusing = True
        rig.proxy.hang_up()
        crash(link, rest)

    monkeypatch.setattr(retries, "ATTEMPTS", 3)
    staged = rig.stage(scenario)
    rig.proxy.trap(go_down, is_commit)
    with pytest.raises(Unavailable, match=f"cannot be read to see whether {staged.plan.id} took effect"):
        rig.apply(staged)
    rig.proxy.reset()
    assert (rig.apply(staged).plan is None) == committed
    finished_once(rig, staged, [], "apply")


@mesh_only
def test_a_failure_of_the_commit_itself_is_no_success(rig, scenario):
    staged, before = rig.stage(scenario), rig.state()
    refuse = "DO $$BEGIN RAISE 'the disk is full'; END$$"
    rig.proxy.trap(lambda link, rest: link.relay([refuse]), is_commit)
    with pytest.raises(StoreError, match="the disk is full"):
        rig.apply(staged)
    assert rig.state() == before
