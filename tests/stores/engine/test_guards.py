"""What the engine refuses, and that browsing cannot write."""

import pytest

from idadmin.stores import limits
from idadmin.stores.errors import Interrupted, Refused, StoreError, TimedOut, TooLarge
from idadmin.stores.types.nodes import Browse
from idadmin.stores.types.plans import Undo
from tests.stores.engine.cases import mesh_only
from tests.stores.engine.helpers import HISTORIES, JOURNAL, SIGNED, altered, open_at
from tests.stores.engine.scenarios import merge
from tests.support.repairs import addresses


def trigger(db, events, table, body):
    return altered(
        db,
        f"""CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; END$$;
            CREATE TRIGGER meddle {events} ON {table} FOR EACH ROW EXECUTE FUNCTION meddle()""",
        "DROP FUNCTION meddle CASCADE",
    )


def look_at_everything(store, repair):
    plan = store.engine.preview(repair)
    store.browse(Browse(plan.faults[0].folder))
    store.history(store.node(repair.address, plan.place))
    store.snapshots(store.node(repair.address, plan.place), [plan.summary.before[0].ref])
    store.search([repair.address])
    store.scan([repair.address])
    store.examine(plan.place, addresses(plan), primary=True)
    list(store.find_references(plan.references.old_ids))
    return [list(check.run()) for check in store.checks([rule.name for rule in store.rules])]


def test_every_read_is_in_a_read_only_transaction_with_a_time_limit(rig, scenario):
    rig.plant(scenario)
    with open_at(rig.kind, rig.proxy.url) as store:
        look_at_everything(store, scenario.repair)
    statements = [statement for sent in list(rig.proxy.statements.values()) for statement in sent]
    read_only = limited = False
    for statement in statements:
        if statement.startswith("BEGIN") or statement in ("COMMIT", "ROLLBACK"):
            read_only, limited = statement.endswith("READ ONLY"), False
        elif statement.startswith("SET LOCAL"):
            limited |= "statement_timeout" in statement
        else:
            assert (read_only, limited) == (True, True), statement
    assert len(statements) > 100


@mesh_only
def test_a_read_can_neither_write_nor_run_on(rig):
    with pytest.raises(StoreError, match="read-only transaction"), rig.store.reader.read() as tx:
        tx.run("DELETE FROM provider.mesh_nodes")
    with pytest.raises(TimedOut), rig.store.reader.read(0.05) as tx:
        tx.run("SELECT pg_sleep(1)")


def test_browsing_and_previews_need_only_select(rig, scenario):
    rig.plant(scenario)
    with open_at(rig.kind, rig.db.role("pg_read_all_data").url, repair_url="") as store:
        look_at_everything(store, scenario.repair)
        with pytest.raises(Refused, match="is read-only"):
            store.engine.apply(scenario.repair, None, SIGNED)


@mesh_only
def test_rows_that_a_policy_hides_are_an_error_and_not_a_healthy_node(rig, scenario):
    rig.plant(scenario)
    policy = "ALTER TABLE provider.mesh_node_history {} ROW LEVEL SECURITY"
    with (
        altered(rig.db, policy.format("ENABLE"), policy.format("DISABLE")),
        open_at(rig.kind, rig.db.role("pg_read_all_data").url) as store,
        pytest.raises(StoreError, match="row-level security"),
    ):
        store.engine.preview(scenario.repair)


@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_trigger_that_changes_a_row_count_rolls_everything_back(rig, scenario, phase, one_attempt):
    staged, before = rig.stage(scenario, phase), rig.state()
    with (
        trigger(rig.db, "BEFORE UPDATE", HISTORIES[rig.kind][0], "RETURN NULL"),
        pytest.raises(Interrupted, match="a writer or a trigger got in the way"),
    ):
        rig.apply(rig.preview(staged.request))
    assert rig.state() == before


@pytest.mark.parametrize(
    ("name", "phase"), [("mesh merge", "apply"), ("mesh merge", "undo"), ("memql shared id", "apply")]
)
def test_a_trigger_that_changes_the_content_rolls_everything_back(rig, scenario, phase, one_attempt):
    staged, before = rig.stage(scenario, phase), rig.state()
    table, column = {"mesh": ("provider.mesh_nodes", "content"), "memql": ('"MemoryNodes"', "payload")}[rig.kind]
    with (
        trigger(rig.db, "BEFORE UPDATE", table, f"NEW.{column} := '{{}}'; RETURN NEW"),
        pytest.raises(Interrupted, match="Nothing was changed"),
    ):
        rig.apply(rig.preview(staged.request))
    assert rig.state() == before


@pytest.mark.parametrize("table", [JOURNAL[0], JOURNAL[-1]])
def test_a_repair_that_cannot_be_journaled_does_not_happen(rig, scenario, table):
    staged, before = rig.stage(scenario), rig.state()
    with trigger(rig.db, "BEFORE INSERT", table, "RAISE 'no room'"), pytest.raises(StoreError, match="no room"):
        rig.apply(staged)
    assert rig.state() == before


@mesh_only
def test_a_later_journal_format_is_refused(rig, scenario):
    staged = rig.stage(scenario)
    set_format = "UPDATE idadmin_journal.format SET version = {}"
    with altered(rig.db, set_format.format(2), set_format.format(1)):
        for attempt in (lambda: rig.apply(staged), lambda: rig.preview(scenario.repair), rig.journal.entries):
            with pytest.raises(Refused, match="journal has format 2"):
                attempt()
    assert rig.rows() == rig.planted


@mesh_only
def test_a_store_without_a_journal_or_with_another_databases_repair_url_is_refused(rig, scenario, mesh_db):
    rig.plant(scenario)
    merge(mesh_db)
    with open_at("mesh", mesh_db.url) as store, pytest.raises(Refused, match="no journal yet"):
        store.engine.apply(scenario.repair, None, SIGNED)
    with open_at("mesh", mesh_db.url, rig.db.url) as store, pytest.raises(Refused, match="another database"):
        store.engine.apply(scenario.repair, None, SIGNED)
    assert rig.rows() == rig.planted


@mesh_only
def test_a_mirrored_row_is_refused_even_if_it_is_the_one_that_would_go(rig, scenario):
    rig.plant(scenario)
    rig.db.sql("UPDATE provider.mesh_nodes SET node_type = 'User' WHERE id = 'vendor/m'")
    with pytest.raises(Refused, match="mirrored"):
        rig.preview(scenario.repair)


def test_a_repair_past_the_row_limit_is_refused(rig, scenario, monkeypatch):
    staged = rig.stage(scenario)
    monkeypatch.setattr(limits, "REPAIR_ROWS", staged.plan.rows - 1)
    with pytest.raises(TooLarge):
        rig.apply(staged)
    assert rig.rows() == rig.planted


def test_a_logins_own_settings_change_neither_the_plan_nor_the_undo(rig, scenario):
    staged = rig.stage(scenario)
    login = rig.db.role("pg_read_all_data", "pg_write_all_data")
    odd = {
        "TimeZone": "Asia/Kolkata",
        "DateStyle": "SQL, DMY",
        "extra_float_digits": "-10",
        "default_transaction_isolation": "serializable",
        "search_path": "public",
    }
    for setting, value in odd.items():
        rig.db.sql(f"ALTER ROLE {login.name} SET {setting} = '{value}'")
    with open_at(rig.kind, login.url) as store:
        entry = store.engine.apply(staged.request, staged.plan.id, SIGNED).entry
    rig.apply(rig.preview(Undo(entry.id)))
    assert rig.rows() == rig.planted
