"""Which ids a repair brings under which id: from the node's fault, or from the id that the operator gives."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from idadmin.identity.memql.ids import judge, short_id
from idadmin.identity.pasted import unquoted
from idadmin.stores.errors import BadInput, NeedsKey, NothingToDo
from idadmin.stores.limits import check_text
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.judge import Case, Problem
from idadmin.stores.types.faults import Key
from idadmin.stores.types.plans import TO, Repair
from idadmin.text.escape import pieces, quoted

_COLON = re.compile("[:\N{FULLWIDTH COLON}]|%3[aA]")
# What is left of a sentence, a quotation or a list that an id was copied from.
_STRAY = re.compile(r"""["`“”„‘«»\[\]\\]|^['’<]|['’>,;]$""")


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
    if (to := repair.key(TO)) is None:
        return _suggested(case)
    typed = only_part(to)
    target = _qualified(concept, unquoted(typed))
    for id in (typed, target):
        for problem in case.problems:
            if id == problem.target or (problem.rule == "same-entity" and id in problem.ids):
                return Choice(problem.ids, id, problem)
    _check_target(concept, target)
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


def _qualified(concept: str, id: str) -> str:
    """A typed id may be just the short id."""
    return id if ":" in id else f"{concept}:{id}"


def _check_target(concept: str, target: str) -> None:
    """An id that a person gives is held to more than a stored one, since nothing depends on it yet."""
    verdict, short = judge(concept, target), short_id(concept, target)
    meant = None
    if verdict and verdict.is_error:
        flaw, meant = evidence.flaw(target, verdict), verdict.target
    elif hidden := [piece.label for piece in pieces(short) if piece.label]:
        flaw = f"has the invisible character {hidden[0]}"
    elif stray := _STRAY.search(short):
        flaw = f"has a stray {stray[0]} in it"
    elif _COLON.search(short):
        starts_right = target.startswith(f"{concept}:")
        flaw = "has a colon in its short id" if starts_right else "does not start with its concept"
        meant = None if starts_right else f"{concept}:{_COLON.split(short)[-1]}"
    else:
        return
    instead = f" Did you mean {quoted(meant)}?" if meant else ""
    raise BadInput(f"{quoted(target)} {flaw}, so it is no id for {concept}.{instead}")
