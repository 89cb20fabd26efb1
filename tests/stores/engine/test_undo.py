"""Undo restores the rows exactly, or refuses. Retention may prune a history at any time."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest

from idadmin.stores.errors import LaterWrites, NotFound, Refused
from idadmin.stores.types.plans import Stale, Undo
from tests.stores.engine.cases import mesh_only
from tests.stores.engine.helpers import HISTORIES, SIGNED
from tests.stores.engine.proxy import PATIENCE
from tests.stores.engine.scenarios import SCENARIOS
from tests.stores.engine.writers import cast

WITH_HISTORY = [name for name in SCENARIOS if name != "mesh satellite"]
EDIT_NEWEST = """UPDATE "MemoryNodes" SET payload = '{"mark": "mark-0"}'
                 WHERE "createdAt" = (SELECT max("createdAt") FROM "MemoryNodes")"""
EVERYDAY = ("mesh merge", "memql rekey")
with_history = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in EVERYDAY else pytest.mark.slow) for name in WITH_HISTORY]
)


def prune(rig, mark):
    for table in HISTORIES[rig.kind]:
        rig.db.sql(f"DELETE FROM {table} t WHERE t::text ~ %s", [rf"{mark}\M"])


def past_marks(rig):
    return sorted(rig.recorded_marks() - rig.current_marks(), key=lambda mark: int(mark.partition("-")[2]))


@with_history
@pytest.mark.parametrize("which", [0, -1])
def test_a_prune_between_preview_and_apply_is_neither_reversed_nor_harmful(rig, scenario, which):
    staged = rig.stage(scenario)
    for mark in past_marks(rig)[which:][:1]:
        prune(rig, mark)
    rows, marks = rig.rows(), rig.marks()
    with suppress(Stale):
        rig.apply(staged)
    entry = rig.journal.entries() or [rig.apply(rig.preview(scenario.repair)).entry]
    assert rig.marks() == marks
    rig.apply(rig.preview(Undo(entry[0].id)))
    assert rig.rows() == rows


@with_history
def test_a_prune_between_apply_and_undo_leaves_the_rest_exact(rig, scenario):
    rig.plant(scenario)
    past = past_marks(rig)
    entry = rig.apply(rig.preview(scenario.repair)).entry
    pruned = [mark for mark in past if mark not in rig.current_marks()][:1]
    for mark in pruned:
        prune(rig, mark)
    rig.apply(rig.preview(Undo(entry.id)))
    spared = {row for row in rig.planted if not any(f'{mark}"' in row for mark in pruned)}
    assert spared <= set(rig.rows()) <= set(rig.planted)


def test_a_write_between_apply_and_undo_refuses_the_exact_undo(rig, scenario):
    staged = rig.stage(scenario, "undo")
    cast(rig.db, scenario)[0].write(rig.db.connection)
    before = rig.state()
    with pytest.raises(LaterWrites):
        rig.apply(staged)
    assert rig.state() == before


def test_a_later_repair_has_to_be_undone_first(rig, scenario):
    first = rig.apply(rig.stage(scenario)).entry
    cast(rig.db, scenario)[1].write(rig.db.connection)
    second = rig.apply(rig.preview(scenario.repair)).entry
    with pytest.raises(Refused, match=f"later repair {second.id}"):
        rig.preview(Undo(first.id, keep_later=True))
    marks = rig.marks()
    rig.apply(rig.preview(Undo(second.id)))
    rig.apply(rig.preview(Undo(first.id, keep_later=True)))
    assert rig.marks() == marks


@mesh_only
def test_only_a_journaled_repair_can_be_undone(rig, scenario):
    undo = rig.apply(rig.stage(scenario, "undo")).entry
    with pytest.raises(Refused, match="is no repair"):
        rig.preview(Undo(undo.id))
    with pytest.raises(NotFound, match="no entry plan-0"):
        rig.preview(Undo("plan-0"))


@pytest.mark.parametrize("name", SCENARIOS)
def test_pruning_the_journal_spares_what_exists_nowhere_else(rig, scenario):
    staged, marks = rig.stage(scenario), rig.marks()
    entry = rig.apply(staged).entry
    assert rig.engine.prune(entry.at, SIGNED).images == 0
    images = rig.rows(["idadmin_journal.images"])
    pruning = rig.engine.prune(datetime.max.replace(tzinfo=UTC), SIGNED)
    assert len(rig.rows(["idadmin_journal.images"])) == pruning.kept == len(images) - pruning.images
    assert rig.marks() == marks
    if pruning.images:
        with pytest.raises(Refused, match="were pruned"):
            rig.preview(Undo(entry.id))
    else:
        rig.apply(rig.preview(Undo(entry.id)))
        assert rig.rows() == rig.planted


@mesh_only
def test_pruning_spares_the_images_of_later_repairs(rig, scenario):
    undo = rig.apply(rig.stage(scenario, "undo")).entry
    recent = rig.apply(rig.preview(scenario.repair)).entry
    assert rig.engine.prune(undo.at, SIGNED).images > 0
    rig.apply(rig.preview(Undo(recent.id)))
    assert rig.rows() == rig.planted


@pytest.mark.parametrize("name", ["memql merge"])
def test_an_edit_of_the_appended_copy_is_a_later_write(rig, scenario):
    undo = rig.stage(scenario, "undo").request
    rig.db.sql(EDIT_NEWEST)
    with pytest.raises(LaterWrites, match="edited in place"):
        rig.preview(undo)
    rig.apply(rig.preview(Undo(undo.entry, keep_later=True)))
    assert "mark-0" in rig.current_marks()


@mesh_only
def test_the_preview_of_an_undo_that_keeps_later_writes_goes_stale_too(rig, scenario):
    staged = rig.stage(scenario, "keep later")
    cast(rig.db, scenario)[1].write(rig.db.connection)
    before = rig.state()
    with pytest.raises(Stale):
        rig.apply(staged)
    assert rig.state() == before


@pytest.mark.parametrize("name", ["memql merge"])
def test_an_edit_of_the_copy_that_the_undo_waits_for_is_a_later_write(rig, scenario, background):
    staged = rig.stage(scenario, "undo")
    with rig.db.connect() as job:
        job.execute(EDIT_NEWEST)
        undo = background(rig.apply, staged)
        rig.wait_until_blocked(undo)
    with pytest.raises(LaterWrites, match="edited in place"):
        undo.result(PATIENCE)
