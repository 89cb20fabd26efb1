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

    def missing(self, properties: Properties) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if properties.get(name) is None)

    def digest(self, properties: Properties) -> str:
        joined = "|".join([self._text(properties[name]) for name in self.inputs])
        return hashlib.sha1(joined.encode(), usedforsecurity=False).hexdigest()[:16]

    def id(self, properties: Properties) -> str:
        digest = self.digest(properties)
        return PLACEHOLDER.sub(lambda m: digest if m[1] == DIGEST else self._text(properties[m[1]]), self.pattern)

    def digest_span(self, stored_id: str) -> tuple[int, int] | None:
        """Return the digest's position in an id of this recipe's form, or None for any other id."""
        found = self.form.fullmatch(stored_id)
        return found.span(1) if found else None

    @cached_property
    def form(self) -> re.Pattern[str]:
        """A regex for this recipe's ids, in a syntax that Cypher reads too. An input may hold any character."""
        runs = [""]
        for index, part in enumerate(PLACEHOLDER.split(self.pattern)):  # Literal text and names alternate.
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

    def _text(self, value: object) -> str:
        return self.separator.join(map(str, value)) if isinstance(value, list) else str(value)


DEFAULT_RECIPES = (
    Recipe("Artifact", "{thread_id}:{stage}:{type}:{digest}", ("thread_id", "stage", "type", "content")),
    Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale", "files")),
)


class IdStatus(IntEnum):
    RIGHT = 0
    NO_DIGEST = 1
    MISMATCH = 2


class IdCheck(NamedTuple):
    """The result of checking an event's id. Holds no content beyond what an id shows."""

    status: IdStatus
    recipe: Recipe  # The one that gives its id, or else comes closest.
    right_id: str | None = None  # None if an input is missing.
    identity: bytes | None = None  # Equal for events with equal inputs, and for no others.
    missing: tuple[str, ...] = ()


def check_id(stored_id: object, properties: Properties, recipes: Sequence[Recipe]) -> IdCheck:
    """Check an id against the recipes of its label. The id is right if any of them gives it."""
    complete = [recipe for recipe in recipes if not recipe.missing(properties)]
    identity = _identity(properties, complete) if complete else None
    for recipe in complete:
        if recipe.id(properties) == stored_id:
            return IdCheck(IdStatus.RIGHT, recipe, str(stored_id), identity)
    fitting = [recipe for recipe in recipes if isinstance(stored_id, str) and recipe.digest_span(stored_id)]
    status = IdStatus.MISMATCH if fitting else IdStatus.NO_DIGEST
    if not complete:
        recipe = min(fitting or recipes, key=lambda recipe: len(recipe.missing(properties)))
        return IdCheck(status, recipe, missing=recipe.missing(properties))
    # Inputs are added over time, so the recipe with the most is the current one.
    recipe = max(complete, key=lambda recipe: (recipe in fitting, len(recipe.inputs)))
    return IdCheck(status, recipe, recipe.id(properties), identity)


def contains_digest(stored_id: str) -> bool:
    """Guess whether some recipe, known or not, made this id. Sixteen decimal digits are more likely a timestamp."""
    return any(not found.isdigit() for found in _LONE_HEX.findall(stored_id))


def compared_inputs(properties: Properties, recipes: Sequence[Recipe]) -> list[str]:
    """Return the inputs in which duplicates are equal: those of every recipe whose inputs are all present."""
    return sorted({name for recipe in recipes if not recipe.missing(properties) for name in recipe.inputs})


def _identity(properties: Properties, recipes: Sequence[Recipe]) -> bytes:
    # Unlike the joined text, a repr keeps `a|b`, `c` from `a`, `b|c`.
    inputs = [(name, properties[name]) for name in compared_inputs(properties, recipes)]
    return hashlib.blake2b(repr(inputs).encode(), digest_size=16).digest()
