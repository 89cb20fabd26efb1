"""`idadmin journal`"""

import json
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from idadmin.cli import options, output, results
from idadmin.config.stores import get_store
from idadmin.repairs import journal_search, service
from idadmin.stores import BadInput, Store
from idadmin.stores.types import Entry
from idadmin.text.parse import read_date
from idadmin.text.phrases import counted, instant


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def journal(
    name: options.StoreName,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.table,
    person: Annotated[str, typer.Option(metavar="TEXT", help="Who applied or approved it.")] = "",
    address: Annotated[str, typer.Option(metavar="TEXT", help="Any part of an address that it touched.")] = "",
    prune_before: Annotated[str | None, typer.Option(metavar="DATE", help="Remove images older than this.")] = None,
    apply: options.Apply = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Words of its reason. When pruning: why.")] = "",
) -> None:
    """List or search a store's repairs and undos, newest first, or prune their images."""
    options.check_reason(apply, reason)
    if apply and prune_before is None:
        raise BadInput("--apply goes with --prune-before.")
    if prune_before is not None and (person or address):
        raise BadInput("--person and --address only search. Pruning goes by date alone.")
    store, search = get_store(name), journal_search.read(reason, person, address)
    if prune_before is not None:
        _prune(store, read_date(prune_before), reason if apply else None)
    elif format == Format.jsonl:
        for entry in store.journal.all_entries(**search):
            print(json.dumps(results.of_entry(entry)))
    elif store.journal.entries(1, **search):
        header = ["id", "at", "action", "state", "by", "address", "reason", "batch"]
        output.table(header, map(_row, store.journal.all_entries(**search)))
    else:
        output.say(f"No entry of {store.name} matches." if search else f"Nothing has been repaired in {store.name}.")


def _row(entry: Entry) -> list[str]:
    state = ", ".join(flag for flag in ("undone", "pruned", "override") if getattr(entry, flag))
    return [entry.id, instant(entry.at), entry.action, state, entry.by, entry.address, entry.reason, entry.batch or ""]


def _prune(store: Store, before: datetime, reason: str | None) -> None:
    pruning = store.journal.prunable(before)
    sentence = (
        f"Pruning before {instant(before)} removes {counted(pruning.images, 'image')}, after which "
        f"{counted(pruning.repairs, 'repair')} can no longer be undone. "
        f"It keeps {counted(pruning.kept, 'image')} of rows that exist nowhere else."
    )
    output.show(sentence)
    if not reason:
        output.say("Nothing was changed. To prune, add: --apply --reason TEXT")
    elif pruning.images:
        pruned = service.prune(options.actor(), store, before, sentence, reason)
        output.show(f"Removed {counted(pruned.images, 'image')}.")
