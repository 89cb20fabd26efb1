from pathlib import Path

import pytest

from idadmin.identity.graph import Recipe
from idadmin.stores.errors import Unavailable
from idadmin.stores.graph.schema.recipes import load_recipes

SAMPLE = Path(__file__).with_name("recipes.toml").read_text(encoding="utf-8")


def load(tmp_path, data):
    path = tmp_path / "recipes.toml"
    path.write_bytes(data)
    return load_recipes(str(path))


def test_without_a_file_the_defaults_hold():
    assert list(load_recipes("")) == ["Artifact", "Decision"]


@pytest.mark.parametrize("text", [SAMPLE, "\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.replace('"', "'")])
def test_a_file_replaces_the_defaults_however_it_was_saved(tmp_path, text):
    assert load(tmp_path, text.encode()) == {
        "Decision": [
            Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale", "files")),
            Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale")),
        ]
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('separator = ","', "separator = ,", "not valid TOML: Invalid value (at line 5, column 13)"),
        ("separator", "seperator", "in recipe 1 ('Decision'), 'seperator' is no key of a recipe. Write separator"),
        ('","', "1", "separator must be text"),
        ('inputs = ["volk", "rationale"]', "", "in recipe 2 ('Decision'), inputs is missing"),
        ('["volk", "rationale"]', '"volk, rationale"', "inputs must be a list"),
        ('"files"', '"id"', "inputs has 'id'"),
        ('"files"', '" files"', "inputs has ' files'"),
        ('"Decision"', "'a\\u0060b'", "backslash"),
        ("{volk}", "{agent}", "pattern has {agent}, which is neither"),
        ("{volk}", "{volk", "a brace without its partner"),
        (":{digest}", "", "{digest} exactly once"),
        ("[[recipe]]", "[[recipes]]", "it has 'recipes' at its top level"),
        (SAMPLE, "", "it has no list of recipes"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(Unavailable) as raised:
        load(tmp_path, SAMPLE.replace(old, new).encode())
    assert message in str(raised.value)
    assert str(tmp_path / "recipes.toml") in str(raised.value)


def test_a_file_that_cannot_be_read_says_why(tmp_path):
    with pytest.raises(Unavailable, match="No such file"):
        load_recipes(str(tmp_path / "absent.toml"))
    with pytest.raises(Unavailable, match="not UTF-8"):
        load(tmp_path, SAMPLE.encode("utf-16"))
