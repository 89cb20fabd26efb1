"""The choice of a repair's source ids and target: from the node's fault, or from the id that the operator gives."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from idadmin.identity.memql.ids import find_flaw, short_id
from idadmin.identity.pasted import unquoted
from idadmin.stores import BadInput, NeedsKey, NothingToDo, check_text
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.judge import IdGroup
from idadmin.stores.types import TO, Key, Repair
from idadmin.text.escape import pieces, quoted

_COLON = re.compile("[:\N{FULLWIDTH COLON}]|%3[aA]")
# Punctuation left over from the sentence, quotation or list that an id was copied from.
_STRAY = re.compile(r"""["`“”„‘«»\[\]\\]|^['’<]|['’>,;]$""")


class MergeTarget(NamedTuple):
    ids: Sequence[str]
    target: str
    derived: bool  # The target follows from the ids alone.

    @property
    def addresses(self) -> list[str]:
        return sorted({*self.ids, self.target})


def choose(concept: str, group: IdGroup, repair: Repair) -> MergeTarget:
    if (to := repair.key(TO)) is None:
        return _suggested(group)
    typed = only_part(to)
    bare = unquoted(typed)
    target = bare if ":" in bare else f"{concept}:{bare}"
    for id in (typed, target):
        for violation in group.violations:
            if id == violation.target or (violation.rule == "same-entity" and id in violation.ids):
                return MergeTarget(violation.ids, id, violation.derived)
    _check_target(concept, target)
    # Giving one key of a duplicate an id of its own is how two tenants' different things are kept apart.
    ids = group.ids if repair.address == group.canonical else [repair.address]
    if ids == [target]:
        raise NothingToDo(f"The node already has the id {target}.")
    return MergeTarget(ids, target, derived=False)


def only_part(key: Key) -> str:
    if len(key) != 1:
        raise BadInput(f'A memQL key is one id, as in ["v1:agents:agent:a1"], but this one has {len(key)} parts.')
    return check_text(key[0], "key")


def _suggested(group: IdGroup) -> MergeTarget:
    if not group.violations:
        raise NothingToDo(f"{group.address} is healthy. To rekey it anyway, give its new id.")
    violation = group.violations[0]
    if violation.target is None:
        raise NeedsKey(f"No canonical id follows from {quoted(violation.address)}. Give the id that it should have.")
    return MergeTarget(violation.ids, violation.target, violation.derived)


def _check_target(concept: str, target: str) -> None:
    """Validate a typed id. The rules are stricter than for a stored one, since nothing depends on it yet."""
    flaw, short = find_flaw(concept, target), short_id(concept, target)
    meant = None
    if flaw and flaw.is_error:
        problem, meant = evidence.describe_flaw(target, flaw), flaw.target
    elif hidden := [piece.label for piece in pieces(short) if piece.label]:
        problem = f"has the invisible character {hidden[0]}"
    elif stray := _STRAY.search(short):
        problem = f"has a stray {stray[0]} in it"
    elif _COLON.search(short):
        starts_right = target.startswith(f"{concept}:")
        problem = "has a colon in its short id" if starts_right else "does not start with its concept"
        meant = None if starts_right else f"{concept}:{_COLON.split(short)[-1]}"
    else:
        return
    instead = f" Did you mean {quoted(meant)}?" if meant else ""
    raise BadInput(f"{quoted(target)} {problem}, so it is no id for {concept}.{instead}")
