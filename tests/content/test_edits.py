"""Texts are compared by word, and lists by item."""

import json
import random
import time

import pytest

from idadmin.content import MASK, Content, diff
from idadmin.content.alignment import Budget, align
from idadmin.content.word_diff import Fold, Hunk, edits
from tests.content.test_large import differences, small_pages  # noqa: F401
from tests.content.test_texts import TEXTS

PROSE = " ".join(f"word{number}" for number in range(3000))


def text_row(left, right, **options):
    [run] = diff(Content(json.dumps(left)), Content(json.dumps(right)), **options).runs
    return run.rows[0]


def edited(row):
    return [piece for hunk in row.passages if isinstance(hunk, Hunk) for piece in hunk.pieces if piece.is_edit]


def test_an_alignment_covers_both_sides_and_matches_only_what_is_equal():
    source = random.Random(1)
    for _ in range(300):
        kinds = source.choice([1, 2, 5, 1000])
        left, right = ([source.randrange(kinds) for _ in range(source.choice([0, 1, 9, 200]))] for _ in "lr")
        found = align(left, right, Budget(source.choice([0, 100, 10**6])))
        assert [at for each in found for at in each.left] == list(range(len(left)))
        assert [at for each in found for at in each.right] == list(range(len(right)))
        assert all([left[at] for at in one] == [right[at] for at in other] for equal, one, other in found if equal)


def test_every_edit_of_a_long_text_is_marked_and_the_rest_is_folded():
    changed = (
        PROSE.replace("word5 ", "five ").replace(" word1500 word1501", "").replace("word2990", "word2990 new\nline")
    )
    row = text_row(PROSE, changed)
    assert [tuple(side.strip() for side in piece) for piece in edited(row)] == [
        *(("word5", "five"), ("word1500 word1501", ""), ("", r"new\nline"))
    ]
    assert [type(each) for each in row.passages] == [Hunk, Fold, Hunk, Fold, Hunk]
    for side, text in enumerate((PROSE, changed)):
        parts = (each.text if isinstance(each, Fold) else each.sides[side] for each in row.passages)
        assert json.loads(f'"{"".join(parts)}"') == text


@pytest.mark.parametrize("vocabulary", [1, 2, 30])
def test_edits_are_found_in_a_text_that_repeats_its_words(vocabulary):
    source = random.Random(1)
    words = [f"w{source.randrange(vocabulary)}" for _ in range(5000)]
    changed = ["edit" if at % 100 == 50 else word for at, word in enumerate(words)]
    found = [piece for piece in edits(" ".join(words), " ".join(["new", *changed]), Budget()) if piece.is_edit]
    assert sum(piece.right.count("edit") for piece in found) == 50
    assert sum(len(piece.left.split()) + len(piece.right.split()) for piece in found) <= 101


def test_a_script_without_spaces_is_compared_by_character():
    assert edited(text_row("今日は晴れです", "今日は雨です")) == [("晴れ", "雨")]


def test_an_item_put_at_the_head_of_a_list_is_one_difference():
    assert differences(list(range(30)), [-1, *range(30)]) == [("added", "$[0]", None, "-1")]
    items = [{"id": number, "tags": ["a"]} for number in range(31)]
    assert differences(items[1:], items) == [("added", "$[0]", None, '{"id": 0, "tags": ["a"]}')]
    assert differences([0, 1] * 20, [1, *[0, 1] * 20, 7]) == [
        ("added", "$[0]", None, "1"),
        ("added", "$[41]", None, "7"),
    ]


def test_an_edited_item_is_compared_with_what_it_was():
    left = [{"id": name, "name": name.upper(), "rank": rank} for rank, name in enumerate("ab")]
    right = [{"id": name, "name": name.upper(), "rank": rank} for rank, name in enumerate("xab")]
    assert [row[:2] for row in differences(left, right)] == [
        *(("added", "$[0]"), ("changed", "$[0→1].rank"), ("changed", "$[1→2].rank"))
    ]


def test_a_change_among_repeated_items_stays_in_place():
    changed = [int(at in (10, 500)) for at in range(1000)]
    assert differences([0] * 1000, changed) == [("changed", "$[10]", "0", "1"), ("changed", "$[500]", "0", "1")]


def test_an_item_pushed_into_the_unread_part_is_not_called_removed(small_pages):  # noqa: F811
    assert [row[0] for row in differences(list(range(3000)), [-1, *range(3000)])] == ["added", "unread"]


@pytest.mark.parametrize("marked", TEXTS)
def test_a_long_text_shows_its_edits_and_no_part_of_its_secrets(marked):
    parts = marked.replace("»", "«").split("«")
    row = text_row(*(f"{start} {PROSE[:400]}\n\n{''.join(parts)}" for start in ("old", "new")))
    shown = "".join(each.text if isinstance(each, Fold) else each.sides.right for each in row.passages)
    assert edited(row) == [("old", "new")]
    if not marked.lstrip().startswith(("{", "[", '"')):  # JSON is recognised only as a whole string.
        assert shown.count(MASK) >= 1
        assert not any(secret in repr(row) for secret in parts[1::2] if len(secret) > 5)


def test_a_secret_shapes_neither_the_words_nor_the_items_of_a_diff():
    def compared(old, new):
        text, keys = f"{PROSE[:400]}\nPassword={{}}\nend", [f"Password={each}" for each in "abc"]
        return text_row(text.format(old), text.format(new)), differences(keys, [f"Password={new}", *keys])[-1]

    row, last = compared("hunter2", "hunter3")
    assert (row, last) == compared("x", "something quite different")
    assert (edited(row), row.notes, last[:2]) == ([], ("Only a masked part differs.",), ("added", "$[3]"))


def test_what_takes_the_place_of_a_secret_is_masked_until_revealed():
    left, right = (f"{PROSE[:400]}\n{name}=hunter2\nend" for name in ("Password", "Pasword"))
    assert "hunter2" not in repr((text_row(left, right), text_row(right, left)))
    assert edited(text_row(left, right, reveal=True)) == [("Password", "Pasword")]


def test_edits_past_the_limit_are_counted():
    left, right = (" ".join(f"{mark}{at} and{at}" for at in range(20_000)) for mark in "ab")
    row = text_row(left, right)
    assert row.notes == (f"{20_000 - len(edited(row)):,} more edits not shown.",)


AWKWARD = {
    "unrelated": lambda size, source: [[source.randrange(2) for _ in range(size)] for _ in "lr"],
    "reversed": lambda size, source: [list(range(size)), list(range(size, 0, -1))],
    "shuffled": lambda size, source: [list(range(size)), source.sample(range(size), size)],
    "two periods": lambda size, source: [[at % period for at in range(size)] for period in (2, 3)],
    "rare edits": lambda size, source: [[0] * size, [int(at % 50 == 0) for at in range(size + 1)]],
    "twice each": lambda size, source: [[at // 2 for at in range(size)], [at % (size // 2) for at in range(size)]],
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", AWKWARD)
def test_the_time_of_an_alignment_stays_near_linear(shape):
    def seconds(size):
        sides, start = AWKWARD[shape](size, random.Random(1)), time.process_time()
        align(*sides, Budget())
        return time.process_time() - start

    assert seconds(200_000) < 30 * seconds(20_000)
