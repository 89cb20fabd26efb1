"""An action that returns row writes gets its undo, its page and its command from the engine."""

import subprocess
import sys
from urllib.parse import urlencode

import pytest

from idadmin.stores import registry
from idadmin.stores.errors import LaterWrites, Refused
from idadmin.stores.types.plans import Repair, Stale, Undo
from tests.stores.engine import sample_actions
from tests.stores.engine.helpers import rig_on
from tests.stores.engine.proxy import is_change, kill_backend
from tests.stores.engine.scenarios import A1, AGENT, FLAT, PATH, Scenario, chain, content, versions
from tests.stores.engine.test_crash import crash_everywhere
from tests.support.dashboard import environment
from tests.support.incidents import store_variables
from tests.support.repairs import repair_of

MOVE = repair_of(PATH, action="move", destination="Acme/moved")
SAMPLES = {
    "mesh": Scenario("mesh", "move", lambda db: chain(db, FLAT, {1: 0, 2: 1}), MOVE, (), "mesh_nodes"),
    "memql": Scenario(
        "memql", "republish", lambda db: versions(db, A1, [0, 1]), Repair(A1, action="republish"), (), AGENT
    ),
}
both = pytest.mark.parametrize("name", SAMPLES)
moving = pytest.mark.parametrize("name", ["mesh"])


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    sample_actions.register(monkeypatch.setattr)
    yield
    registry.PARAMETERS.remove(sample_actions.DESTINATION)


@pytest.fixture
def scenario(name):
    return SAMPLES[name]


@pytest.fixture
def rig(request, name):
    with rig_on(name, request.getfixturevalue(f"{name}_db")) as rig:
        yield rig


@both
def test_its_undo_is_exact(rig, scenario):
    staged, before = rig.stage(scenario), rig.db.checksums()
    entry = rig.apply(staged).entry
    assert entry.action == scenario.action
    assert rig.db.checksums() != before
    rig.apply(rig.preview(Undo(entry.id)))
    assert rig.db.checksums() == before


@both
@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_kill_before_any_change_leaves_nothing(rig, scenario, phase, one_attempt):
    crash_everywhere(rig, scenario, phase, [kill_backend], is_change)


@moving
def test_a_plan_over_two_places_goes_stale_and_its_undo_respects_later_writes(rig, scenario):
    staged = rig.stage(scenario)
    assert [target.place for target in staged.plan.targets] == ["acme.mesh_nodes", "provider.mesh_nodes"]
    chain(rig.db, FLAT, {3: 2})
    with pytest.raises(Stale):
        rig.apply(staged)
    entry = rig.apply(rig.preview(MOVE)).entry
    rig.db.save("Acme", "moved", 9, content("mark-0"))
    with pytest.raises(LaterWrites):
        rig.preview(Undo(entry.id))
    rig.apply(rig.preview(Undo(entry.id, keep_later=True)))
    assert rig.db.sql("SELECT content ->> 'mark' FROM acme.mesh_nodes") == [("mark-0",)]
    assert rig.db.sql("SELECT path, version FROM provider.mesh_nodes") == [(PATH, 3)]


@moving
def test_it_runs_only_when_it_is_named(rig, scenario):
    rig.plant(scenario)
    with pytest.raises(Refused, match="nothing to repair"):
        rig.preview(Repair(PATH))


def test_the_page_offers_its_parameter_and_applies_it(portal, mesh_db, operator):
    chain(mesh_db, FLAT, {1: 0})
    url = "/stores/portal/repair/?" + urlencode({"path": PATH, "action": "move", "destination": "Acme/here"})
    page = operator.get(url)
    assert 'name="destination" value="Acme/here"' in page.text
    plan = portal.engine.preview(repair_of(PATH, action="move", destination="Acme/here"))
    assert operator.post(url, {"plan": plan.id, "reason": "why"}, follow=True).status_code == 200
    assert mesh_db.sql("SELECT path FROM acme.mesh_nodes") == [("Acme/here",)]
    assert operator.get(f"/stores/portal/journal/{plan.id}/undo/").context["plan"].action == "undo"


def test_the_command_takes_its_parameter(mesh_db, tmp_path):
    chain(mesh_db, FLAT, {1: 0})
    env = environment(tmp_path) | store_variables("portal", mesh_db)
    for args in (["enable-repairs", "portal"], ["repair", "portal", PATH, "--action=move", "--destination=Acme/here"]):
        applying = ["--apply", "--reason=why"] if args[0] == "repair" else []
        subprocess.run([sys.executable, "-m", sample_actions.__name__, *args, *applying], env=env, check=True)
    assert mesh_db.sql("SELECT path FROM acme.mesh_nodes") == [("Acme/here",)]
