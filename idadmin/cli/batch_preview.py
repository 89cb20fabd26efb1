"""Prints what a batch would do."""

import shlex

from idadmin.cli import output, results
from idadmin.cli.output import say, section, show
from idadmin.repairs.batch.changes import summarize
from idadmin.repairs.batch.item import moves_ids
from idadmin.repairs.models import Batch, Item
from idadmin.repairs.references import WILL_FOLLOW
from idadmin.stores import Store
from idadmin.stores.types import FOLLOWS_WRITES
from idadmin.text.phrases import counted, write_key

COMPARING_SECONDS = 10


def show_batch(store: Store, batch: Batch, in_full: bool) -> None:
    """The lists come first, so that a long one does not push the sums out of sight."""
    by_rule = batch.tally("rule")
    show(f"Batch {batch.id}: {counted(sum(by_rule.values()), 'repair')} in {batch.store} ({batch.selection})")
    if in_full:
        _show_lists(batch)
    section("Content", [FOLLOWS_WRITES] if batch.follow_writes else [])
    section("Later references", [WILL_FOLLOW] if moves_ids(store, batch) else [])
    section("Taken", (f"{count:,} {rule}" for rule, count in by_rule.items()))
    section("Left out", (f"{count:,} ({why})" for why, count in batch.exceptions.items()))
    if in_full and batch.unfinished().exists():
        _show_changes(store, batch)


def _show_lists(batch: Batch) -> None:
    items = (
        [item.place, item.address, write_key(item.target), write_key(item.content_from or item.target)]
        for item in batch.items.order_by("id").iterator()
    )
    output.table(["place", "address", "key kept", "content from"], items, "In the batch")
    left_out = batch.left_out.order_by("id").values_list("place", "address", "why", "detail").iterator()
    output.table(["place", "address", "why", ""], left_out, "Not in the batch")


def _show_changes(store: Store, batch: Batch) -> None:
    changes = summarize(store, batch, COMPARING_SECONDS)
    results.record(changes=lambda: results.of_changes(changes))
    more = [f"And {counted(changes.more_fields, 'more field')}."] if changes.more_fields else []
    problem = [f"The store could not be read. {changes.problem}"] if changes.problem else []
    section("What changes", [*map(str, changes.fields), *more, *map(str, changes.notes), *problem, changes.extent])
    if example := next((each.example for each in changes.fields or changes.notes), None):
        say(f"To see one item in full: {_command(store, example)}")


def _command(store: Store, item: Item) -> str:
    request = item.request
    words = ["idadmin", "repair", store.name, request.address, "--place", item.place]
    words += ["--action", request.action] if request.action else []
    for name, value in request.choices.items():
        flag = f"--{name.replace('_', '-')}"
        words += (
            [flag] * value if isinstance(value, bool) else [flag, value if isinstance(value, str) else write_key(value)]
        )
    return shlex.join(words)
