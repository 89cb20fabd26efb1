"""Which scenarios a test runs on."""

import pytest

from tests.stores.engine.scenarios import PHASES, SCENARIOS

every_scenario = pytest.mark.parametrize("name", SCENARIOS)
mesh_only = pytest.mark.parametrize("name", ["mesh merge"])


def every_case(*everyday):
    """Each scenario in each phase. If `everyday` names some (scenario, phase) pairs, the others are slow tests."""
    cases = [(name, phase) for name in SCENARIOS for phase in PHASES]
    marked = [
        pytest.param(*case, marks=pytest.mark.slow if everyday and case not in everyday else ()) for case in cases
    ]
    return pytest.mark.parametrize(("name", "phase"), marked)
