"""Every scenario, undisturbed: nothing is lost, undo is exact, and listeners are told no lie."""

import re

from idadmin.stores.types.plans import Undo
from tests.stores.engine.cases import every_scenario
from tests.stores.engine.helpers import listening
from tests.stores.engine.proxy import STATEMENT
from tests.stores.engine.writers import cast


def apply_within_earshot(rig, request, heard):
    heard()
    staged = rig.preview(request)
    rig.proxy.reset()
    applied = rig.apply(staged)
    assert not rig.falsely_deleted(heard())
    assert applied.plan.id == staged.plan.id
    return applied


@every_scenario
def test_a_repair_loses_nothing_and_its_undo_is_exact(rig, scenario):
    rig.plant(scenario)
    checksums, marks = rig.db.checksums(), rig.marks()
    with listening(rig.db) as heard:
        entry, plan = apply_within_earshot(rig, scenario.repair, heard)
        [sent] = map(list, rig.proxy.statements.values())
        assert (entry.action, rig.errors_at(plan), rig.marks()) == (scenario.action, [], marks)
        apply_within_earshot(rig, Undo(entry.id), heard)
    assert rig.db.checksums() == checksums
    for step in plan.steps:
        assert {statement.strip() for statement in STATEMENT.findall(step.sql)} <= set(sent) or step.is_prepared
        assert not re.search(r"\bctid\b|\bxmin\b|mark-\d|session_replication_role|DISABLE TRIGGER", step.sql)


@every_scenario
def test_an_undo_that_keeps_a_later_write_loses_neither_it_nor_anything_older(rig, scenario):
    entry = rig.apply(rig.stage(scenario)).entry
    later = cast(rig.db, scenario)[0].write(rig.db.connection)
    marks = rig.marks()
    with listening(rig.db) as heard:
        apply_within_earshot(rig, Undo(entry.id, keep_later=True), heard)
    assert later.mark in rig.current_marks()
    assert rig.marks() >= marks
