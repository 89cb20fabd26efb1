"""An action is one sort of repair, such as a merge. Each is a module in its kind's `repair/actions`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from idadmin.stores.types.plans import Parameter, Plan

Context = TypeVar("Context")  # What the kind's planner has read of the node, with the request.


@dataclass(frozen=True)
class Action(Generic[Context]):
    name: str
    applies: Callable[[Context], bool]
    plan: Callable[[Context], Plan]
    parameters: tuple[Parameter, ...] = ()
    is_default: bool = True  # False: it runs only when a request names it.
