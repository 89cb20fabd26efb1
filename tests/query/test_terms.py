from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from idadmin.content.fields import FieldTest
from idadmin.query.terms import field_name, join_arguments, read_fields, read_query, write_term, write_test
from idadmin.stores import BadInput
from idadmin.stores.types import NodeQuery

NOW = datetime(2026, 4, 1, tzinfo=UTC)
TWO_PM = datetime(2026, 3, 31, 14, tzinfo=UTC)


def test_every_term_is_read():
    text = "under:A/B type:T author:x after:2h before:1h content.a.b~p content.s=late refers:A/c is:deleted is:faulty w"
    assert read_query(text, ["content.s"], NOW) == NodeQuery(
        under=("A/B",),
        types=("T",),
        authors=("x",),
        after=NOW - timedelta(hours=2),
        before=NOW - timedelta(hours=1),
        tests=(FieldTest(("a", "b"), "p", contains=True), FieldTest(("s",), "late")),
        refers=("A/c",),
        words=("w",),
        deleted=True,
        faulty=True,
        fields=(("s",),),
    )


@pytest.mark.parametrize("text", ['under:"My Docs"', "Under:'My Docs'", ' "under:My Docs"\t', "UNDER:“My Docs”"])
def test_any_quotes_keep_spaces(text):
    assert read_query(text) == NodeQuery(under=("My Docs",))


@pytest.mark.parametrize("word", ["v1:agents:agent", "dec:U:Ar", "O'Brien", "a\\b", "content", "default:v1", "100%"])
def test_any_other_word_is_part_of_an_address(word):
    assert read_query(word).words == (word,)


@pytest.mark.parametrize("time", ['"2026-03-31 14:00"', "2026-03-31 14:00", "2026-03-31 14:00:00 UTC", "10 h ago"])
def test_a_time_keeps_its_parts_without_quotes(time):
    assert read_query(f"after:{time} word", now=NOW) == NodeQuery(after=TWO_PM, words=("word",))


@pytest.mark.parametrize(
    "term",
    [
        *("is:gone", "under:", "after:yesterday", "before:01/02/2026", "after:2026-03-31 2:00 pm", 'type:"open'),
        *("after:2026-03-31 14:00 CET", "content.status", "content.a!=b", "content.n>5", "content.n>=5", "content=x"),
        *("content.a==b", "content.a..b=1", "content.a[0]=1", "content.a~", "content.a=", "auther:x", "type=X"),
        *("-type:X", "contnet.a=b", '""'),
    ],
)
def test_a_bad_term_is_named(term):
    with pytest.raises(BadInput) as refusal:
        read_query(f"is:deleted {term}")
    assert f"“{term}”" in str(refusal.value)


@pytest.mark.parametrize("text", ["after:1h before:2h", "w " * 31, "w" * 5000, "a\0b", '"\\u0000"', '"\\ud800"'])
def test_a_query_that_is_impossible_or_past_a_limit_is_refused(text):
    with pytest.raises(BadInput):
        read_query(text)


def test_a_written_term_reads_back_exactly():
    random = Random(1)
    for _ in range(3000):
        name, value = ("".join(random.choices("a.:=~ \"'“‘\\\n\u200bu0,[<!é😀", k=random.randint(1, 5))) for _ in "nv")
        assert read_query(write_term("author", value)).authors == (value,)
        assert read_query(write_test((name, "b"), value)).tests == (FieldTest((name, "b"), value),)
        assert read_fields([field_name((name, "b"))]) == ((name, "b"),)


def test_fields_may_be_joined_by_commas_and_lack_their_prefix():
    assert read_fields(["content.a, b.c", "", "a", "content"]) == (("a",), ("b", "c"), ())


def test_a_shell_may_pass_the_terms_one_by_one():
    arguments = ["under:My Docs", "type:A author:b", "after:2026-03-31 14:00", "two words"]
    assert read_query(join_arguments(arguments)) == NodeQuery(
        under=("My Docs",), types=("A",), authors=("b",), after=TWO_PM, words=("two words",)
    )
