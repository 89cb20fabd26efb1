"""Looks again at repaired addresses for a day, because the faulty writer may still run."""

from datetime import timedelta
from itertools import takewhile

from django.utils import timezone

from idadmin.batching import batched
from idadmin.findings import record
from idadmin.findings.writes import CHUNK
from idadmin.repairs.after_commit import targets
from idadmin.stores import Store, StoreError, Unavailable

WATCH = timedelta(hours=24)


def recheck_repairs(store: Store, span: timedelta = WATCH) -> None:
    """Look again at every address that was repaired within this span. The journal says which.

    A place that cannot be checked is reported at the end, so that it hides no regression in another.
    """
    since = timezone.now() - span
    recent = takewhile(lambda entry: entry.at > since, store.journal.all_entries())
    standing = (entry for entry in recent if entry.is_repair and not entry.undone)
    unchecked: dict[str, str] = {}
    for chunk in batched(standing, CHUNK):
        for place in {entry.place for entry in chunk} - unchecked.keys():
            try:
                record.recheck(store, [], targets([entry for entry in chunk if entry.place == place]))
            except Unavailable:
                raise
            except StoreError as error:
                unchecked[place] = f"{place}: {error}"
    if unchecked:
        raise StoreError(" ".join(sorted(unchecked.values())))
