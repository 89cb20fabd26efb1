"""The steps and notes for one part of an undo: versions, side tables or references."""

from collections import Counter
from dataclasses import dataclass, field

from idadmin.stores.types import Step


@dataclass
class UndoPart:
    first: list[Step] = field(default_factory=list)  # These run before anything changes.
    steps: list[Step] = field(default_factory=list)
    last: list[Step] = field(default_factory=list)  # These run once every version is back.
    done: Counter[tuple[str, str]] = field(default_factory=Counter)  # Rows, by a verb and a noun.
    later: list[str] = field(default_factory=list)  # The writes that rule out an exact undo.
    referrers: set[str] = field(default_factory=set)  # The ids under which it looks for rewritten references.
    notes: list[str] = field(default_factory=list)
