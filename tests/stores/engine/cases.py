"""Which scenarios a test runs on. They are listed by the registered actions, so an action without one fails."""

import pytest

from idadmin.stores.registry import KINDS
from tests.stores.engine.scenarios import PHASES, SCENARIOS


def scenarios_of(kind, action):
    names = [name for name, scenario in SCENARIOS.items() if (scenario.kind, scenario.action) == (kind, action)]
    return names or [f"{kind} {action}, which needs a scenario in scenarios.py"]


BY_ACTION = [scenarios_of(kind.kind, action.name) for kind in KINDS for action in kind.actions]
NAMES = [name for names in BY_ACTION for name in names]
every_scenario = pytest.mark.parametrize("name", NAMES)
every_action = pytest.mark.parametrize("name", [names[0] for names in BY_ACTION])
mesh_only = pytest.mark.parametrize("name", ["mesh merge"])


def every_case(*everyday):
    """Each scenario in each phase. If `everyday` names some (scenario, phase) pairs, the others are slow tests."""
    cases = [(name, phase) for name in NAMES for phase in PHASES]
    marked = [
        pytest.param(*case, marks=pytest.mark.slow if everyday and case not in everyday else ()) for case in cases
    ]
    return pytest.mark.parametrize(("name", "phase"), marked)
