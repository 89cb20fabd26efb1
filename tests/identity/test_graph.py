import re

from hypothesis import given, settings
from hypothesis import strategies as st

from idadmin.identity.graph import DEFAULT_RECIPES, IdStatus, Recipe, check_id, contains_digest

ARTIFACT, DECISION = DEFAULT_RECIPES
CHOICE = {"volk": "U:Ar", "rationale": "Größe", "files": ["a.py", "b.py"]}
CHOICE_ID = "dec:U:Ar:12390c779850aec7"
OLDER = Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale"))


def test_the_default_recipes_give_the_digests_that_sha1sum_gives():
    note = {"thread_id": "t1", "stage": "plan", "type": "note", "content": "hello"}
    assert ARTIFACT.id(note) == "t1:plan:note:57532f3f6885c42c"
    assert DECISION.id(CHOICE) == CHOICE_ID


def test_an_id_is_right_or_mismatched_or_no_digest():
    statuses = {
        CHOICE_ID: IdStatus.RIGHT,
        "dec:U:Ar:0123456789abcdef": IdStatus.MISMATCH,
        CHOICE_ID.replace("U:Ar", "U:Bo"): IdStatus.MISMATCH,
        "dec:U:Ar:0123456789abcdef0": IdStatus.NO_DIGEST,
        CHOICE_ID + "\n": IdStatus.NO_DIGEST,
        42: IdStatus.NO_DIGEST,
        None: IdStatus.NO_DIGEST,
    }
    checks = {stored: check_id(stored, CHOICE, [DECISION]) for stored in statuses}
    assert {stored: check.status for stored, check in checks.items()} == statuses
    assert {check.right_id for check in checks.values()} == {CHOICE_ID}


def test_inputs_that_join_to_one_text_are_still_different():
    inputs = [("a|b", ["c,d"]), ("a", ["b|c,d"]), ("a", ["b|c", "d"])]
    checks = [check_id("x", CHOICE | {"rationale": text, "files": files}, [DECISION]) for text, files in inputs]
    assert len({check.right_id for check in checks}) == 1
    assert len({check.identity for check in checks}) == 3


def test_an_absent_input_is_lacking_but_an_empty_one_is_not():
    lacking = check_id(CHOICE_ID, CHOICE | {"files": None}, [DECISION])
    assert (lacking.missing, lacking.right_id, lacking.identity) == (("files",), None, None)
    assert check_id("x", CHOICE | {"rationale": "", "files": []}, [DECISION]).missing == ()


def test_any_recipe_of_the_label_may_give_the_id_and_the_widest_gives_the_target():
    for recipes in ([OLDER, DECISION], [DECISION, OLDER]):
        assert check_id(OLDER.id(CHOICE), CHOICE, recipes).status is IdStatus.RIGHT
        assert check_id("x", CHOICE, recipes).right_id == CHOICE_ID
        other_files = check_id("x", CHOICE | {"files": []}, recipes)
        assert other_files.identity != check_id("x", CHOICE, recipes).identity


def test_uuids_and_times_are_not_taken_for_digests():
    assert contains_digest("decision/eeb02ddd38b184ee/1")
    for stored in ("dec:1767225600000000", "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d", "9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d"):
        assert not contains_digest(stored)


def test_an_id_full_of_colons_has_no_form():
    assert ARTIFACT.digest_span(":" * 100_000) is None


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text(":.a\\(\n", max_size=2), min_size=4, max_size=4), st.text(":.a\\(\n", max_size=6), st.data())
def test_the_form_matches_just_what_the_pattern_can_give(literals, text, data):
    names = data.draw(st.permutations(["{a}", "{b}", "{digest}"]))
    pattern = "".join(literal + name for literal, name in zip(literals, [*names, ""], strict=True))
    recipe = Recipe("Event", pattern, ("a", "b"))
    right_id = recipe.id({"a": text, "b": text[::-1]})
    plain = re.escape(pattern).replace(r"\{digest\}", "[0-9a-f]{16}").replace(r"\{a\}", ".*").replace(r"\{b\}", ".*")
    assert recipe.digest_span(right_id)
    for other in (right_id[1:], right_id[:-1], text + right_id, right_id + text):
        assert bool(recipe.digest_span(other)) == bool(re.fullmatch(plain, other, re.DOTALL))
