"""Which ids a repair brings under which id: from the node's fault, or from the id that the operator gives."""

from collections.abc import Sequence
from typing import NamedTuple

from idadmin.content.text import quoted
from idadmin.identity.memql import WHITE_SPACE, judge
from idadmin.stores.errors import BadInput, NeedsKey, NothingToDo
from idadmin.stores.faults import Key
from idadmin.stores.limits import check_text
from idadmin.stores.memql import evidence
from idadmin.stores.memql.cases import Case, Problem
from idadmin.stores.plans import Repair


class Choice(NamedTuple):
    ids: Sequence[str]
    target: str
    problem: Problem | None  # None: the operator typed the target.

    @property
    def derived(self) -> bool:
        return self.problem is not None and self.problem.derived

    @property
    def addresses(self) -> list[str]:
        return sorted({*self.ids, self.target})


def choose(concept: str, case: Case, repair: Repair) -> Choice:
    if repair.to is None:
        return _suggested(case)
    target = _qualified(concept, only_part(repair.to))
    for problem in case.problems:
        if target == problem.target or (problem.rule == "same-entity" and target in problem.ids):
            return Choice(problem.ids, target, problem)
    if (verdict := judge(concept, target)) and verdict.is_error:
        instead = f" Did you mean {quoted(verdict.target)}?" if verdict.target else ""
        raise BadInput(f"{quoted(target)} {evidence.flaw(target, verdict)}, so it is no id for {concept}.{instead}")
    # Giving one key of a duplicate an id of its own is how two tenants' different things are kept apart.
    ids = case.ids if repair.address == case.canonical else [repair.address]
    if ids == [target]:
        raise NothingToDo(f"The node already has the id {target}.")
    return Choice(ids, target, None)


def only_part(key: Key) -> str:
    if len(key) != 1:
        raise BadInput(f'A memQL key is one id, as in ["v1:agents:agent:a1"], but this one has {len(key)} parts.')
    return check_text(key[0], "key")


def _suggested(case: Case) -> Choice:
    if not case.problems:
        raise NothingToDo(f"{case.address} is healthy. To rekey it anyway, give its new id.")
    problem = case.problems[0]
    if problem.target is None:
        raise NeedsKey(f"No canonical id follows from {quoted(problem.address)}. Give the id that it should have.")
    return Choice(problem.ids, problem.target, problem)


def _qualified(concept: str, typed: str) -> str:
    """A typed id may be padded, or just the short id."""
    id = typed.strip(WHITE_SPACE)
    return id if ":" in id else f"{concept}:{id}"
