from datetime import UTC, datetime

import pytest

from idadmin.stores import BadInput
from idadmin.text.parse import read_date


@pytest.mark.parametrize("text", ["2026-03-31T10:00", " 2026-03-31 10:00 utc", "2026-03-31t12:00+02:00"])
def test_a_time_is_in_utc_unless_it_names_an_offset(text):
    assert read_date(text) == datetime(2026, 3, 31, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2026-03-31+02:00", "20260331-05", "01/02/2026", ""])
def test_a_date_that_could_be_misread_is_refused(text):
    with pytest.raises(BadInput):
        read_date(text)
