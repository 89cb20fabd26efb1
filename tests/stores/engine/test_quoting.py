"""Whatever a value holds, the server reads it back as that value."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from idadmin.stores.errors import BadInput
from idadmin.stores.postgres.connection import Database
from idadmin.stores.postgres.queries import compose

TEXTS = st.text(st.sampled_from("'\"\\{},; $%E-/*\n") | st.characters(codec="utf-8", exclude_characters="\0"))


@pytest.fixture(scope="module")
def database(new_database):
    with new_database("empty") as empty, closing(Database(empty.url)) as database:
        yield database


@pytest.mark.parametrize("conforming", ["on", "off"])
@settings(derandomize=True, max_examples=150, deadline=None)
@given(text=TEXTS, texts=st.lists(TEXTS, max_size=4))
@example(text="\\'; SELECT 1; --", texts=["NULL", "", '\\"', "{}"])
def test_texts_and_their_lists_come_back_as_they_were(database, conforming, text, texts):
    with database.read() as tx:
        tx.run(f"SET LOCAL standard_conforming_strings = {conforming}")
        [row] = tx.rows(compose("SELECT {}::text AS one, {many}::text[] AS many", text, many=texts))
    assert row == (text, texts)


def test_numbers_and_times_come_back_as_they_were(database):
    at = datetime(2026, 1, 2, 3, 4, 5, 6, UTC)
    with database.read() as tx:
        [row] = tx.rows(compose("SELECT 1-{} AS a, {} AS b, {}::text AS c, {} AS d, {} AS e", -2, True, None, at, [at]))
    assert row == (3, True, None, at, [at])


@pytest.mark.parametrize("value", ["a\0b", ["a\0b"]])
def test_a_nul_is_refused_before_it_can_cut_a_statement_short(value):
    with pytest.raises(BadInput, match="NUL"):
        compose("SELECT {}", value)
