import json

import pytest

from idadmin.content import Content, as_json, diff, render


def test_content_is_pretty_printed_as_typed_tokens():
    text = '{"a": [1, "é", null, {}], "b": {"c": true, "d": []}}'
    shown = render(Content(text))
    assert shown.text == as_json(Content(text)) == json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    assert [token.kind for token in shown.lines[7].tokens] == ["key", "punctuation", "punctuation"]
    assert [line.tokens[0].kind for line in shown.lines[2:5]] == ["number", "string", "literal"]
    assert (shown.masked, shown.cut) == (False, False)


@pytest.mark.parametrize("number", ["1.10", "1" * 30, "9" * 5000, "1e400", "-0", "1E+2"], ids=lambda text: text[:8])
def test_numbers_appear_as_stored(number):
    assert render(Content(number)).text == as_json(Content(number)) == number


def test_sql_null_is_not_json_null():
    assert (render(Content(None)).text, render(Content("null")).text) == ("SQL NULL", "null")
    assert (as_json(Content(None)), as_json(Content("null"))) == ("", "null")


def test_invisible_characters_become_escapes_that_mean_the_same():
    value = {"\x1b[2J": "\x7f\x9b\u202e\u200b\ud800\U000e0041"}
    text = as_json(Content(json.dumps(value)))
    assert text.isascii()
    assert all(line.isprintable() for line in text.split("\n"))
    assert json.loads(text) == value


def test_a_large_payload_is_masked_then_cut_and_downloads_whole():
    content = Content(json.dumps({"text": "é" * 600_000, "password": "hunter2"}))
    shown = render(content)
    assert (shown.cut, shown.masked) == (True, True)
    assert 1_000_000 < len(shown.text.encode()) < 1_050_000
    assert "cut at 1 MB" in shown.lines[-1].text
    assert json.loads(as_json(content, reveal=True)) == json.loads(content.text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[" * 201 + '"hunter2"' + "]" * 201, "200 levels"),
        ("[" * 100_000 + '"hunter2"' + "]" * 100_000, "200 levels"),
        ('{"a": hunter2', "not valid JSON"),
        ('{"a": "hunter2", "a": 1}', "repeats a key"),
    ],
    ids=range(4),
)
def test_unreadable_content_says_why_and_is_revealed_as_stored(text, reason):
    for shown in (render(Content(text)).text, as_json(Content(text))):
        assert reason in shown
        assert "hunter2" not in shown
    assert as_json(Content(text), reveal=True) == render(Content(text), reveal=True).lines[1].text == text
    assert diff(Content(text), Content("1")).changes == 1


def test_the_deepest_readable_content_works_everywhere():
    inner = json.dumps("[" * 199 + '{"password": "hunter2"}' + "]" * 199)
    deep = Content('{"a":' * 200 + inner + "}" * 200)
    assert len(render(deep).lines) == 401
    assert "hunter2" not in as_json(deep)
    assert diff(deep, deep).changes == diff(deep, deep, reveal=True).changes == 0
