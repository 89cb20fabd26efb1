"""The id that an event's content gives it: a pattern around a digest of its inputs."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

DIGEST = "digest"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_HEX = "[0-9a-f]{16}"
_LONE_HEX = re.compile(f"(?<![0-9A-Za-z]){_HEX}(?![0-9A-Za-z])")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

Properties = Mapping[str, object]


@dataclass(frozen=True)
class Recipe:
    label: str
    pattern: str  # Text with {digest} once, and any of the inputs in braces.
    inputs: tuple[str, ...]
    separator: str = ","  # Between the items of an input that is a list.
    volk: str = "volk"  # The property that names the event's agent.

    def lacks(self, properties: Properties) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if properties.get(name) is None)

    def digest(self, properties: Properties) -> str:
        joined = "|".join([self._text(properties[name]) for name in self.inputs])
        return hashlib.sha1(joined.encode(), usedforsecurity=False).hexdigest()[:16]

    def id(self, properties: Properties) -> str:
        first, *rest = self._parts
        for name, literal in zip(rest[::2], rest[1::2], strict=True):
            first += (self.digest(properties) if name == DIGEST else self._text(properties[name])) + literal
        return first

    def digest_span(self, stored_id: str) -> tuple[int, int] | None:
        """Where the digest stands in an id of this recipe's form. None for any other id."""
        found = self.form.fullmatch(stored_id)
        return found.span(1) if found else None

    @cached_property
    def form(self) -> re.Pattern[str]:
        """Matches this recipe's ids, in a syntax that Cypher reads too. An input may hold any character."""
        runs = [""]
        for index, part in enumerate(self._parts):
            if index % 2 == 0:
                runs[-1] += _PUNCTUATION.sub(r"\\\g<0>", part)
            elif part == DIGEST:
                runs[-1] += f"({_HEX})"
            else:
                runs.append("")
        first, *rest = runs
        # The earliest match of an inner run is as good as any, so an id full of colons causes no backtracking.
        inner = "".join(f"(?>.*?{run})" for run in rest[:-1])
        return re.compile(f"(?s){first}{inner}" + (f".*{rest[-1]}" if rest else ""))

    @cached_property
    def _parts(self) -> list[str]:
        """Literal text and placeholder names, by turns."""
        return PLACEHOLDER.split(self.pattern)

    def _text(self, value: object) -> str:
        return self.separator.join(map(str, value)) if isinstance(value, list) else str(value)


DEFAULT_RECIPES = (
    Recipe("Artifact", "{thread_id}:{stage}:{type}:{digest}", ("thread_id", "stage", "type", "content")),
    Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale", "files")),
)


class Verdict(IntEnum):
    RIGHT = 0
    NO_DIGEST = 1
    MISMATCH = 2


class Reading(NamedTuple):
    """What the recipes make of one event. It holds no content but what an id shows."""

    verdict: Verdict
    recipe: Recipe  # The one that gives its id, or else comes closest.
    right_id: str | None = None  # None: it lacks an input.
    identity: bytes | None = None  # Equal for events with equal inputs, and for no others.
    lacks: tuple[str, ...] = ()


def read_event(stored_id: object, properties: Properties, recipes: Sequence[Recipe]) -> Reading:
    """Judge an id by the recipes of its label. Any of them may give it."""
    complete = [recipe for recipe in recipes if not recipe.lacks(properties)]
    identity = _identity(properties, complete) if complete else None
    for recipe in complete:
        if recipe.id(properties) == stored_id:
            return Reading(Verdict.RIGHT, recipe, str(stored_id), identity)
    fitting = [recipe for recipe in recipes if isinstance(stored_id, str) and recipe.digest_span(stored_id)]
    verdict = Verdict.MISMATCH if fitting else Verdict.NO_DIGEST
    if not complete:
        recipe = min(fitting or recipes, key=lambda recipe: len(recipe.lacks(properties)))
        return Reading(verdict, recipe, lacks=recipe.lacks(properties))
    # Inputs are added over time, so the recipe with the most is the current one.
    recipe = max(complete, key=lambda recipe: (recipe in fitting, len(recipe.inputs)))
    return Reading(verdict, recipe, recipe.id(properties), identity)


def holds_digest(stored_id: str) -> bool:
    """Whether some recipe, known or not, seems to have made this id. Sixteen digits are more likely a time."""
    return any(not found.isdigit() for found in _LONE_HEX.findall(stored_id))


def compared_inputs(properties: Properties, recipes: Sequence[Recipe]) -> list[str]:
    """The inputs in which two events must be equal to be one: those of every recipe that they can follow."""
    return sorted({name for recipe in recipes if not recipe.lacks(properties) for name in recipe.inputs})


def _identity(properties: Properties, recipes: Sequence[Recipe]) -> bytes:
    # Unlike the joined text, a repr keeps `a|b`, `c` from `a`, `b|c`.
    inputs = [(name, properties[name]) for name in compared_inputs(properties, recipes)]
    return hashlib.blake2b(repr(inputs).encode(), digest_size=16).digest()
