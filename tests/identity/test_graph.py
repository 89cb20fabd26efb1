import re

from hypothesis import given, settings
from hypothesis import strategies as st

from idadmin.identity.graph import DEFAULT_RECIPES, Recipe, Verdict, holds_digest, read_event

ARTIFACT, DECISION = DEFAULT_RECIPES
CHOICE = {"volk": "U:Ar", "rationale": "Größe", "files": ["a.py", "b.py"]}
CHOICE_ID = "dec:U:Ar:12390c779850aec7"
OLDER = Recipe("Decision", "dec:{volk}:{digest}", ("volk", "rationale"))


def test_the_default_recipes_give_the_digests_that_sha1sum_gives():
    note = {"thread_id": "t1", "stage": "plan", "type": "note", "content": "hello"}
    assert ARTIFACT.id(note) == "t1:plan:note:57532f3f6885c42c"
    assert DECISION.id(CHOICE) == CHOICE_ID


def test_an_id_is_right_or_mismatched_or_no_digest():
    verdicts = {
        CHOICE_ID: Verdict.RIGHT,
        "dec:U:Ar:0123456789abcdef": Verdict.MISMATCH,
        CHOICE_ID.replace("U:Ar", "U:Bo"): Verdict.MISMATCH,
        "dec:U:Ar:0123456789abcdef0": Verdict.NO_DIGEST,
        CHOICE_ID + "\n": Verdict.NO_DIGEST,
        42: Verdict.NO_DIGEST,
        None: Verdict.NO_DIGEST,
    }
    readings = {stored: read_event(stored, CHOICE, [DECISION]) for stored in verdicts}
    assert {stored: reading.verdict for stored, reading in readings.items()} == verdicts
    assert {reading.right_id for reading in readings.values()} == {CHOICE_ID}


def test_inputs_that_join_to_one_text_are_still_different():
    inputs = [("a|b", ["c,d"]), ("a", ["b|c,d"]), ("a", ["b|c", "d"])]
    readings = [read_event("x", CHOICE | {"rationale": text, "files": files}, [DECISION]) for text, files in inputs]
    assert len({reading.right_id for reading in readings}) == 1
    assert len({reading.identity for reading in readings}) == 3


def test_an_absent_input_is_lacking_but_an_empty_one_is_not():
    lacking = read_event(CHOICE_ID, CHOICE | {"files": None}, [DECISION])
    assert (lacking.lacks, lacking.right_id, lacking.identity) == (("files",), None, None)
    assert read_event("x", CHOICE | {"rationale": "", "files": []}, [DECISION]).lacks == ()


def test_any_recipe_of_the_label_may_give_the_id_and_the_widest_gives_the_target():
    for recipes in ([OLDER, DECISION], [DECISION, OLDER]):
        assert read_event(OLDER.id(CHOICE), CHOICE, recipes).verdict is Verdict.RIGHT
        assert read_event("x", CHOICE, recipes).right_id == CHOICE_ID
        other_files = read_event("x", CHOICE | {"files": []}, recipes)
        assert other_files.identity != read_event("x", CHOICE, recipes).identity


def test_uuids_and_times_are_not_taken_for_digests():
    assert holds_digest("decision/eeb02ddd38b184ee/1")
    for stored in ("dec:1767225600000000", "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d", "9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d"):
        assert not holds_digest(stored)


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
