"""Reads a store's recipes from a TOML file."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from idadmin.identity.graph import DEFAULT_RECIPES, DIGEST, PLACEHOLDER, Recipe
from idadmin.stores import Unavailable

REQUIRED = ("label", "pattern", "inputs")
KEYS = (*REQUIRED, "separator", "volk")
# Cypher reads \u0060 as a backtick even between backticks, so a name with a backslash cannot be quoted.
UNQUOTABLE = re.compile(r"[\\\x00-\x1f]")


def load_recipes(path: str) -> dict[str, list[Recipe]]:
    """Return the recipes by label: those of the file, or the defaults if there is no path."""
    by_label: dict[str, list[Recipe]] = {}
    for recipe in _read_file(path) if path else DEFAULT_RECIPES:
        by_label.setdefault(recipe.label, []).append(recipe)
    return by_label


def _read_file(path: str) -> list[Recipe]:
    """The checks below raise a ValueError that says what is wrong, and their callers add where."""
    try:
        return _read_document(tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig")))
    except OSError as error:
        cause = error.strerror
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not valid TOML: {error}"
    except ValueError as error:
        cause = str(error)
    raise Unavailable(f"Cannot use the recipes in {path}: {cause}.")


def _read_document(document: dict[str, Any]) -> list[Recipe]:
    tables = document.pop("recipe", None)
    if document or not tables or not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        found = f"it has {next(iter(document))!r} at its top level" if document else "it has no list of recipes"
        raise ValueError(f"{found}. Start each recipe with the line [[recipe]]")
    recipes = []
    for number, table in enumerate(tables, 1):
        try:
            recipes.append(_read_recipe(table))
        except ValueError as error:
            label = f" ({table['label']!r})" if "label" in table else ""
            raise ValueError(f"in recipe {number}{label}, {error}") from None
    return recipes


def _read_recipe(table: dict[str, Any]) -> Recipe:
    _check_keys(table)
    recipe = Recipe(**table | {"inputs": tuple(table["inputs"])})
    for key, names in (("label", [recipe.label]), ("inputs", recipe.inputs), ("volk", [recipe.volk])):
        if bad := [name for name in names if not name or name != name.strip() or UNQUOTABLE.search(name)]:
            raise ValueError(f"{key} has {bad[0]!r}: a name cannot be empty, padded, or hold a backslash or line break")
    if reserved := {"id", DIGEST}.intersection(recipe.inputs):
        raise ValueError(f"inputs has {min(reserved)!r}, which is what a recipe makes")
    _check_pattern(recipe)
    return recipe


def _check_keys(table: dict[str, Any]) -> None:
    for key, value in table.items():
        if key not in KEYS:
            close = get_close_matches(key.lower(), KEYS, n=1)
            hint = f"Write {close[0]}" if close else f"The keys are {', '.join(KEYS)}"
            raise ValueError(f"{key!r} is no key of a recipe. {hint}")
        if key != "inputs" and not isinstance(value, str):
            raise ValueError(f"{key} must be text in quotes")
    if missing := [key for key in REQUIRED if key not in table]:
        raise ValueError(f"{missing[0]} is missing")
    inputs = table["inputs"]
    if not inputs or not isinstance(inputs, list) or not all(isinstance(name, str) for name in inputs):
        raise ValueError('inputs must be a list of property names, such as ["volk", "rationale"]')


def _check_pattern(recipe: Recipe) -> None:
    names = PLACEHOLDER.findall(recipe.pattern)
    if set("{}") & set(PLACEHOLDER.sub("", recipe.pattern)):
        raise ValueError("pattern has a brace without its partner")
    if unknown := [name for name in names if name != DIGEST and name not in recipe.inputs]:
        raise ValueError(f"pattern has {{{unknown[0]}}}, which is neither {{digest}} nor one of the inputs")
    if names.count(DIGEST) != 1:
        raise ValueError("pattern must have {digest} exactly once")
    if recipe.pattern != recipe.pattern.strip():
        raise ValueError("pattern starts or ends with a space")
