"""What the tests of every kind of store share."""

from datetime import UTC, datetime, timedelta


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def audited(store, rules):
    """All that the checks of these rules yield, with repeats and the faults of other rules."""
    return [fault for check in store.checks(rules) for piece in check.run() for fault in piece.found]
