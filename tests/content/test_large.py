import json
import random
import tracemalloc

import pytest

from idadmin.content import MASK, Content, as_json, diff, partial, render
from idadmin.content.secrets.by_name import suggests_secret
from idadmin.content.secrets.in_strings import scrub
from idadmin.content.values import Long, Unparsed, Unread, parse
from tests.content.test_diff import rows
from tests.content.test_texts import TEXTS

MANY = list(range(3000))


@pytest.fixture
def small_pages(monkeypatch):
    """Read 2,000 characters or 100 values, so that small contents count as large."""
    monkeypatch.setattr(partial, "MOST_READ", 2000)
    monkeypatch.setattr(partial.parse_start, "__defaults__", (2000,))


def page(value):
    return render(Content(json.dumps(value)))


def differences(left, right):
    return [row for row in rows(json.dumps(left), json.dumps(right)) if row[0] != "equal"]


def test_a_cut_at_any_character_shows_no_more_than_the_whole_text():
    for marked in TEXTS:
        text = marked.replace("«", "").replace("»", "")
        whole = scrub(text, suggests_secret)
        assert all(whole.startswith(scrub(text, suggests_secret, length=at)) for at in range(len(text)))


@pytest.mark.parametrize(
    "value",
    [
        "a " * 990 + "postgres://app:" + "hunter2" * 900 + "@db",
        "<password>" + "hunter2 " * 9000 + "</password>",
        {"value": "hunter2 " * 9000, "name": "password"},
        {"data": ["hunter2"] * 9000, "more": MANY, "name": "password"},
        {"value": "hunter2", **{f"n{n}": n for n in MANY}, "name": "password"},
        json.dumps({"value": "hunter2 " * 9000, "name": "password"}),
        [["password", ["hunter2"] * 9000]],
        {"a " * 9000 + "password": "hunter2"},
        {"a " * 990 + "postgres://app:" + "hunter2" * 900 + "@db": 1},
    ],
    ids=range(9),
)
def test_what_follows_the_cut_still_masks_what_precedes_it(small_pages, value):
    content = Content(json.dumps(value))
    assert "hunt" not in as_json(content) + render(content).text + str(rows(content, content) + rows(content, "1"))
    assert "hunt" in render(content, reveal=True).text or render(content, reveal=True).cut


def test_a_cut_page_says_so_and_is_the_start_of_the_download(small_pages):
    for value in ({"data": MANY, "z": 1}, {"content": "word " * 900}, {f"n{n}": n for n in MANY}):
        found = page(value)
        start = found.text.rpartition("\n")[0].removesuffix("…")
        assert (found.cut, found.masked, len(start) > 500) == (True, False, True)
        assert json.dumps(value, indent=2).startswith(start)


def test_a_content_of_secrets_alone_says_that_it_is_cut(small_pages):
    found = render(Content(json.dumps({f"n{n}": "hunter2" for n in MANY}), secret=True))
    assert (found.cut, "hunter2" in found.text) == (True, False)


@pytest.mark.parametrize("end", ["", "] x", ', "a]', "," + "[" * 200 + "]" * 201])
def test_a_flaw_past_the_cut_hides_the_content(small_pages, end):
    assert isinstance(partial.parse_start(json.dumps(MANY)[:-1] + end), Unparsed)


def test_the_first_difference_is_found_however_late_it_comes(small_pages):
    assert differences({"a": [*MANY, 1], "z": 1}, {"a": [*MANY, 2], "z": 2}) == [
        ("changed", "$.a[3000]", "1", "2"),
        ("changed", "$.z", "1", "2"),
    ]
    members = {f"n{n}": [n] for n in MANY}
    assert differences(members, members | {"n2990": [0]}) == [("changed", "$.n2990[0]", "2990", "0")]
    assert differences(MANY, MANY) == []


def test_a_diff_says_what_it_did_not_compare(small_pages):
    found = diff(Content(json.dumps([1, *MANY, 1])), Content(json.dumps([2, *MANY, 2])))
    assert (found.changes, found.unread, found.cut, found.runs[-1].rows[0].change) == (1, 1, True, "unread")
    [(change, _, left, _)] = differences("a " * 9000 + "x", "a " * 9000 + "y")
    assert (change, left) == ("changed", "differs past the part that can be shown")


def test_an_argument_stays_masked_when_its_flag_is_skipped(small_pages):
    for padding in range(12):
        arguments = ["a" * padding, *["--password", "hunter2"] * 1500]
        found = rows(json.dumps([*arguments, 1]), json.dumps([*arguments, 2]))
        assert "hunter2" not in str(found)
        assert (found[-2][2], found[-1][1]) == (f'"{MASK}"', "$[3001]")


def invent(source, depth=0):
    if depth > 2 or (depth and source.random() < 0.4):
        return source.choice([1, None, "a", '"],{\\', "é,", "[" * 70, [], {}])
    items = [invent(source, depth + 1) for _ in range(source.choice([1, 2, 3, 150 if depth < 1 else 8]))]
    return items if source.random() < 0.5 else {f'k"{at}': item for at, item in enumerate(items)}


def completed(value):
    if isinstance(value, list):
        return [
            each for item in value for each in (rest(item, "[]") if isinstance(item, Unread) else [completed(item)])
        ]
    if isinstance(value, dict):
        parts = (
            rest(item, "{}") if isinstance(item, Unread) else {name: completed(item)} for name, item in value.items()
        )
        return {name: item for part in parts for name, item in part.items()}
    return value.stored if isinstance(value, Long) else value


def rest(unread, brackets):
    found = parse(unread.text.join(brackets))
    assert len(found) == unread.items
    return found


def test_the_read_and_unread_parts_make_up_the_content(small_pages):
    source = random.Random(1)
    for _ in range(60):
        left = json.dumps([invent(source), invent(source), None], indent=source.choice([None, 1]), ensure_ascii=False)
        at = left.index("null", source.randrange(left.rindex("null")))
        right = f"{left[:at]}true{left[at + 4 :]}"
        assert [completed(side) for side in partial.parse_pair(left, right)] == [parse(left), parse(right)]
        assert [row[2:] for row in rows(left, right) if row[0] != "equal"] == [("null", "true")]


def test_memory_follows_what_is_shown(small_pages):
    content = Content(json.dumps([[]] * 100_000))
    tracemalloc.start()
    render(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * len(content.text)
