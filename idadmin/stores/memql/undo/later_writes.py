"""Detection of the versions written since a repair, which rule out an exact undo."""

from collections.abc import Iterator
from datetime import datetime

from idadmin.content.texts import masked
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.types import Entry
from idadmin.text.phrases import counted, instant


def find_later_writes(judge: Judge, entry: Entry, copy_edited: bool, backdated: int) -> Iterator[str]:
    """Describe each later write. `backdated` counts the target's older versions that the repair cannot account for."""
    target, newest = entry.address, datetime.fromisoformat(entry.undo_data["newest"])
    for current in filter(None, map(judge.current_rows.get, entry.addresses)):
        if current.id != target or current.last_version > newest:
            by = f" by {named([masked(current.author)])}" if current.author and not current.is_heartbeat else ""
            yield f"{named([current.id])} was written after the repair, at {instant(current.last_version)}{by}."
    if copy_edited:
        yield f"The version of {named([target])} at {instant(newest)} was edited in place."
    if backdated > 0:
        yield f"{named([target])} got {counted(backdated, 'version')} with an earlier time."
