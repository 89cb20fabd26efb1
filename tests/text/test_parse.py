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


@pytest.mark.parametrize("text", ["2h", "2 H", "120m", "120 min ago", "7200s", "2026-03-31 10:00:00 UTC 5 mo ago"])
def test_an_age_counts_back_and_a_printed_time_reads_back(text):
    assert read_date(text, now=datetime(2026, 3, 31, 12, tzinfo=UTC)) == datetime(2026, 3, 31, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["42", "3M", "2 fortnights", "999999999y", "2026-03-31T10:00+02:00 UTC", "14:00"])
def test_an_ambiguous_age_or_zone_is_refused(text):
    with pytest.raises(BadInput):
        read_date(text)
