import pytest

from idadmin.identity.pasted import readings


@pytest.mark.parametrize(
    "text",
    [
        *("a/é b", " a/é b\r\n", '"a/é b",', "“a/é b”", "‘a/é b’", "``a/é b``", "/a/é b/", "\ufeffa/é b\u200b"),
        *("a%2F%C3%A9%20b", "a%2F%C3%A9+b", "a%252F%25C3%25A9%2520b", r"\"a\/\u00e9 b\"", " `'/a%2Fé b/'` "),
    ],
)
def test_wrapped_text_is_tried_verbatim_and_then_clean(text):
    found = readings(text)
    assert found[0] == text
    assert "a/é b" in found
    assert len(set(found)) == len(found)


@pytest.mark.parametrize("text", ["", "/", '""', "100%", "%ff", "a%00", r"\ud800", r"c:\x", "a+b", "it's"])
def test_what_decodes_to_nothing_storable_has_only_itself(text):
    assert readings(text) == [text]


def test_endless_wrapping_gives_a_short_list():
    assert len(readings('"' * 4000)) < 20
