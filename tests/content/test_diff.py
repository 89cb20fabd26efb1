import json

from idadmin.content import MASK, Content, diff

HIDDEN = f'"{MASK}"'


def rows(left, right, **options):
    left, right = (Content(side) if isinstance(side, str) else side for side in (left, right))
    found = [row for run in diff(left, right, **options).runs for row in run.rows]
    return [(row.change, row.path, row.left and row.left.text, row.right and row.right.text) for row in found]


def test_rows_pair_values_by_path():
    assert rows('{"n": 1.10, "l": [1, 2], "t": 1, "a b": {}}', '{"t": "1", "l": [1], "n": 1.1, "z": [null]}') == [
        ("changed", "$.n", "1.10", "1.1"),
        ("equal", "$.l[0]", "1", "1"),
        ("removed", "$.l[1]", "2", None),
        ("changed", "$.t", "1", '"1"'),
        ("removed", '$["a b"]', "{}", None),
        ("added", "$.z[0]", None, "null"),
    ]


def test_a_change_of_type_is_a_difference():
    assert rows("[1]", "{}") == [("removed", "$[0]", "1", None), ("added", "$", None, "{}")]
    assert rows("[]", "{}") == [("changed", "$", "[]", "{}")]
    assert rows(Content(None), "null") == [("changed", "$", "SQL NULL", "null")]


def test_a_masked_value_says_only_whether_it_differs():
    left, right = '{"token": "a", "pwd": "x", "u": "a://u:p@h"}', '{"token": "b", "pwd": "x", "u": "p"}'
    assert rows(left, right) == [
        ("changed", "$.token", HIDDEN, HIDDEN),
        ("equal", "$.pwd", HIDDEN, HIDDEN),
        ("changed", "$.u", HIDDEN, HIDDEN),
    ]
    assert rows(left, right, reveal=True)[0] == ("changed", "$.token", '"a"', '"b"')


def test_what_one_side_masks_is_masked_on_both():
    schema = '{"additionalProperties": {"x-pii": true}}'
    for left in (Content('{"a": 1}', schema), Content('{"a": 1}', secret=True)):
        assert rows(left, '{"a": 1, "b": 2}') == [("equal", "$.a", HIDDEN, HIDDEN), ("added", "$.b", None, HIDDEN)]
    renamed = rows('{"name": "password", "value": "x"}', '{"name": "old", "value": "x"}')
    assert renamed[1] == ("equal", "$.value", HIDDEN, HIDDEN)


def test_equal_rows_never_crowd_out_a_difference():
    found = diff(Content(json.dumps([0] * 5000 + [1])), Content(json.dumps([0] * 5000 + [2])))
    assert [(run.equal, len(run.rows), run.size) for run in found.runs] == [(True, 2000, 5000), (False, 1, 1)]


def test_differences_past_the_limit_are_counted():
    found = diff(Content(json.dumps([0, 1] * 5000)), Content(json.dumps([0, 2] * 5000)))
    assert (found.cut, found.changes, found.runs[-1].omitted) == (True, 5000, 3000)
    assert len(found.runs) < 4010


def test_long_values_are_shown_where_they_differ():
    [(_, _, left, right)] = rows(*(json.dumps("a" * 9000 + middle + "z" * 9000) for middle in "XY"))
    assert ("aXz" in left, "aYz" in right, left[0], left[-1], len(left)) == (True, True, "…", "…", 2002)
