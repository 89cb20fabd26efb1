"""Says what one plan does to its node's fields, in masked values that can be counted across a batch."""

import re
from collections.abc import Iterator

from idadmin.content import Diff, diff
from idadmin.stores.types import Plan, Row

ABSENT = "absent"
POSITION = re.compile(r"\[\d+(→\d+|…)?\]")

COMES_BACK = "Deleted now, and brought back"
GOES = "Live now, and deleted afterwards"
STAYS = "No field of the content changes"
NOT_TAKEN = "Another key has different content, which is not taken"
PARTLY = "Could not be compared in full"

Values = tuple[str, str]  # Before and after.


def compare(plan: Plan) -> tuple[set[tuple[str, Values]], list[str]]:
    """Return the changed fields, and remarks. Before is what the kept key has, or else the newest key.

    Stored rows count first, tombstones too. A deleted node is compared with its last state.
    """
    summary = plan.summary
    after = next((row for row in summary.after if row.key == plan.key()), None)
    live = [row for row in summary.before if row.live]
    if not (summary.before and after):
        return set(), [COMES_BACK if after and not after.deleted else PARTLY]
    rows = sorted(live or summary.before, key=lambda row: row.written.timestamp() if row.written else 0)
    before = next((row for row in rows if row.key == after.key), rows[-1])
    notes = [COMES_BACK if before.deleted else GOES] * (before.deleted != after.deleted)
    content, columns = _diff(before, after), before.columns.diff(after.columns)
    changed = {*_rows(content), *((f"{name} (column)", values) for name, values in _rows(columns))}
    for each in summary.differences:
        values = dict(each.values)
        if before.key in values and values[before.key] != values[each.kept]:
            changed.add((f"{each.column} (column)", (values[before.key] or ABSENT, values[each.kept] or ABSENT)))
    if content is None or content.cut:
        notes.append(PARTLY)
    elif not (notes or content.changes):
        notes.append(STAYS)
    if any((other := _diff(row, after)) and other.changes for row in rows if row is not before):
        notes.append(NOT_TAKEN)
    return changed, notes


def _diff(before: Row, after: Row) -> Diff | None:
    return diff(before.content, after.content, root="") if before.content and after.content else None


def _rows(found: Diff | None) -> Iterator[tuple[str, Values]]:
    for row in (row for run in (found.runs if found else ()) if not run.equal for row in run.rows):
        if row.change != "unread":
            before, after = (side.text if side else ABSENT for side in (row.left, row.right))
            yield POSITION.sub("[…]", row.path) or "the whole content", (before, after)
