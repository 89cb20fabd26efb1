from itertools import product

import pytest

from idadmin.identity import mesh

PATH = "Provider/OpenRouter/z-ai/glm-5.3"
FLAT = ("Provider/OpenRouter", "z-ai/glm-5.3")


def test_the_keys_of_a_path_are_exactly_those_that_give_it():
    texts = ["".join(chars) for length in range(5) for chars in product("a/", repeat=length)]
    for path in texts:
        assert set(mesh.keys_of(path)) == {key for key in product(texts, texts) if mesh.gives_path(key, path)}
    assert not mesh.gives_path([PATH], PATH)


@pytest.mark.parametrize(
    ("path", "schema"),
    [("Acme.Co-1/x", "acme.co-1"), ("_Access/x", "system_access"), ("_Other/x", None), ("É" * 40, "é" * 31)],
)
def test_the_first_segment_picks_the_schema(path, schema):
    assert mesh.schema_of(path) == schema


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("Acme/Testing/_Threads", "mesh_nodes"),
        ("Acme/_THREAD/t1", "threads"),
        ("Acme/Source/a/_Comment/c", "annotations"),
        ("Acme/_Activity/a/_ThreadMessage/m", "threads"),
        ("Acme/_Access/grant", "access"),
    ],
)
def test_the_longest_whole_segment_picks_the_table(path, table):
    assert mesh.table_of(path) == table


@pytest.mark.parametrize(
    ("node_type", "content_id", "provider", "key"),
    [
        ("LanguageModel", "z-ai/glm-5.3", "Provider/OpenRouter", FLAT),
        ("LanguageModel", "z-ai/glm-5.3", None, FLAT),
        ("LanguageModel", "ai/glm-5.3", None, None),
        ("LanguageModel", "z-ai/glm-5.3", "Provider/Other", None),
        ("LanguageModel", None, "Provider/OpenRouter", None),
        ("Markdown", "z-ai/glm-5.3", None, None),
    ],
)
def test_a_model_names_its_key_only_if_that_gives_its_path(node_type, content_id, provider, key):
    assert mesh.named_key(PATH, node_type, content_id, provider) == key


def test_mirrored_and_permission_nodes_are_recognised():
    assert mesh.is_mirrored("ApiToken")
    assert not mesh.is_mirrored("Markdown")
    assert mesh.carries_permissions("Acme/_Policy", None, "mesh_nodes")
    assert mesh.carries_permissions("Acme/x", None, "access")
    assert mesh.carries_permissions("Acme/x", "Role", "mesh_nodes")
    assert not mesh.carries_permissions("Acme/Policy", "Markdown", "mesh_nodes")


@pytest.mark.parametrize(
    ("path", "folder"), [("a/b", "a"), ("a/", "a"), ("a//b", "a/"), ("/a", ""), ("//a", "/"), ("", "")]
)
def test_every_path_is_an_entry_of_its_folder(path, folder):
    assert mesh.folder_of(path) == folder
    assert mesh.child_of(folder, path) == path
    assert path.startswith(mesh.prefix_of(folder))
