"""What was previewed is what runs, and it runs once."""

from dataclasses import replace

import pytest

from idadmin.stores.errors import NothingToDo, Refused
from idadmin.stores.types.plans import Stale, Undo
from tests.stores.engine.cases import mesh_only
from tests.stores.engine.helpers import SIGNED, open_at
from tests.stores.engine.proxy import PATIENCE, is_commit, meanwhile
from tests.stores.engine.scenarios import FLAT, SPLIT
from tests.stores.engine.writers import cast
from tests.support.repairs import choosing


def overlap(rig, first, second, background):
    """Apply `first`. Just before it commits, another process starts to apply `second`, whose future is returned."""
    started = []
    with open_at(rig.kind, rig.db.url) as other:

        def start():
            started.append(background(other.engine.apply, second.request, second.plan.id, SIGNED))
            rig.wait_until_blocked(started[0])

        rig.proxy.trap(meanwhile(start), is_commit)
        rig.apply(first)
        started[0].exception(PATIENCE)
    return started[0]


@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_double_submit_at_once_runs_once(rig, scenario, phase, background, one_attempt):
    staged, entries = rig.stage(scenario, phase), rig.entries()
    second = overlap(rig, staged, staged, background).result()
    assert (second.entry.id, second.plan) == (staged.plan.id, None)
    assert rig.entries() == [*entries, staged.plan.id]


def test_of_two_operators_with_different_choices_the_second_is_refused(rig, scenario, background):
    first = rig.stage(scenario)
    second = rig.preview(choosing(scenario.repair, content_from=scenario.keys[0]))
    assert first.plan.id != second.plan.id
    with pytest.raises(Refused):
        overlap(rig, first, second, background).result()
    assert rig.entries() == [first.plan.id]


def test_of_two_different_undos_the_second_has_nothing_to_do(rig, scenario, background):
    first = rig.stage(scenario, "undo")
    second = rig.preview(replace(first.request, keep_later=True))
    with pytest.raises(NothingToDo, match="undone already"):
        overlap(rig, first, second, background).result()
    assert rig.rows() == rig.planted


def test_a_submit_replayed_after_its_undo_is_refused_and_a_new_preview_applies(rig, scenario):
    first = rig.stage(scenario)
    undo = rig.preview(Undo(rig.apply(first).entry.id))
    rig.apply(undo)
    with pytest.raises(Refused, match="applied and then undone"):
        rig.apply(first)
    assert rig.rows() == rig.planted
    assert rig.apply(rig.preview(scenario.repair)).entry.id != first.plan.id
    repaired = rig.state()
    assert rig.apply(undo).plan is None
    assert rig.state() == repaired


def test_a_write_under_the_losing_key_makes_the_preview_stale(rig, scenario):
    staged = rig.stage(scenario)
    write = cast(rig.db, scenario)[0].write(rig.db.connection)
    before = rig.state()
    with pytest.raises(Stale) as refusal:
        rig.apply(staged)
    assert rig.state() == before
    rig.apply(staged._replace(plan=refusal.value.plan))
    assert write.mark in rig.recorded_marks()


@pytest.mark.parametrize(("content_from", "follow_writes"), [(0, False), (1, True)], ids=["kept key", "on request"])
def test_a_write_to_the_content_that_is_kept_leaves_the_preview_good(rig, scenario, content_from, follow_writes):
    staged, write = written_after_the_preview(rig, scenario, scenario.keys[content_from], follow_writes)
    rig.apply(staged)
    assert rig.current_marks() == {write.mark}


def test_a_write_under_a_stray_key_never_goes_live_unseen(rig, scenario):
    staged, _ = written_after_the_preview(rig, scenario, scenario.keys[1], follow_writes=False)
    rows = rig.rows()
    for request in (staged.request, replace(staged.request, follow_writes=True)):
        with pytest.raises(Stale):
            rig.apply(staged._replace(request=request))
    assert rig.rows() == rows


def written_after_the_preview(rig, scenario, key, follow_writes):
    rig.plant(scenario)
    busy = next(writer for writer in cast(rig.db, scenario) if writer.key == key)
    busy.write(rig.db.connection)
    staged = rig.preview(replace(choosing(scenario.repair, content_from=key), follow_writes=follow_writes))
    return staged, busy.write(rig.db.connection)


@mesh_only
@pytest.mark.parametrize("choice", [{"to": SPLIT}, {"content_from": FLAT}, {"keep_numbers": True}])
def test_a_plan_id_does_not_apply_other_choices(rig, scenario, choice):
    staged = rig.stage(scenario)
    with pytest.raises(Stale):
        rig.apply(staged._replace(request=choosing(staged.request, **choice)))
    assert rig.rows() == rig.planted


@mesh_only
def test_a_callers_check_can_refuse_the_plan_under_the_locks(rig, scenario):
    def refuse(plan):
        raise Refused(f"not {plan.id}")

    staged = rig.stage(scenario)
    with pytest.raises(Refused, match=f"not {staged.plan.id}"):
        rig.engine.apply(staged.request, None, SIGNED, refuse)
    assert rig.rows() == rig.planted
