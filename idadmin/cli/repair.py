"""`idadmin repair`"""

import shlex
from dataclasses import replace
from datetime import datetime
from typing import Annotated

import typer

from idadmin.cli import options, results, single
from idadmin.cli.batch import repair_all
from idadmin.config.stores import get_store
from idadmin.findings.inbox import Selection
from idadmin.identity.pasted import readings
from idadmin.repairs import service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch.terms import CONTENT_SOURCES, Terms
from idadmin.stores import BadInput, NotFound, NothingToDo, Store, check_text
from idadmin.stores.registry import PARAMETERS
from idadmin.stores.types import BATCH_NEEDS, CONTENT_FROM, TO, Repair
from idadmin.text.parse import read_choices, read_date, required

SUGGESTED = 3


@results.formatted
@options.taking(PARAMETERS)
def repair(
    name: options.StoreName,
    address: Annotated[str | None, typer.Argument(help="Any member of a duplicate, or a healthy node.")] = None,
    place: Annotated[str | None, typer.Option(metavar="P", help="Its place, if the address has several.")] = None,
    action: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the fault decides.")] = None,
    large: Annotated[bool, typer.Option("--large", help="Allow a repair of more than 100,000 rows.")] = False,
    follow_writes: Annotated[
        bool, typer.Option("--follow-writes", help="Take the newest content, even if written after the preview.")
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="Audit, then take the safe findings as one batch.")] = False,
    rule: options.Rules = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Only addresses that start with this.")] = "",
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only faults that this author wrote.")] = None,
    after: Annotated[str | None, typer.Option(metavar="TIME", help="Only faults written then or later.")] = None,
    before: Annotated[str | None, typer.Option(metavar="TIME", help="Only faults written before then.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many repairs.")] = None,
    accept: Annotated[list[str] | None, typer.Option(metavar="NEED", help=f"One of {', '.join(BATCH_NEEDS)}.")] = None,
    rate: Annotated[float | None, typer.Option(metavar="N", help="At most this many repairs a second.")] = None,
    plan: options.PlanId = None,
    apply: options.Apply = False,
    reason: options.Reason = "",
    **typed: str | bool | None,
) -> None:
    """Preview or apply the repair of one node, or with --all of every safe finding."""
    options.check_reason(apply, reason)
    if every == (address is not None):
        raise BadInput("Give either an address or --all.")
    source = str(typed.get(CONTENT_FROM.name)).strip().lower()
    content_from = source if source in CONTENT_SOURCES else ""
    if content_from:
        del typed[CONTENT_FROM.name]
    elif every and typed.get(CONTENT_FROM.name) is not None:
        raise BadInput(f"With --all, --content-from takes {' or '.join(CONTENT_SOURCES)}.")
    choices = read_choices(PARAMETERS, typed)
    if every and (place or action or choices or large):
        own = ", ".join(options.flag_of(each) for each in PARAMETERS if each != CONTENT_FROM)
        raise BadInput(f"--place, --action, {own} and --large are for one address, not for --all.")
    if not every and (rule or prefix or limit or accept or rate or (author, after, before) != (None, None, None)):
        raise BadInput("--rule, --prefix, --author, --after, --before, --limit, --accept and --rate go with --all.")
    if not every and content_from:
        raise BadInput(f"--content-from {content_from} goes with --all. For one address, give the content's key.")
    store = get_store(name)
    if apply:
        service.require_ready(store)
    plan_id, why = plan and options.typed_id(plan), reason if apply else None
    if address is None:
        rules, needs = options.rule_names(rule), options.names(accept, BATCH_NEEDS, "need")
        selection = Selection(
            store=(store.name,),
            rule=tuple(rules),
            prefix=check_text(prefix, "prefix"),
            # An empty value, as from a shell variable that is not set, must not widen the batch.
            author="" if author is None else required(author, "name with --author"),
            after=_time(after, "--after"),
            before=_time(before, "--before"),
        )
        repair_all(store, Terms(selection, tuple(needs), content_from, limit, follow_writes), rate, plan_id, why)
    else:
        place = place and check_text(place, "place")
        named = options.names([action] if action else [], [each.name for each in store.actions], "action")
        request = Repair(check_text(address), place, choices, next(iter(named), None), large, follow_writes)
        repair_one(store, request, plan_id, why)


def _time(typed: str | None, option: str) -> datetime | None:
    try:
        return None if typed is None else read_date(check_text(typed, "time"))
    except BadInput as error:
        raise BadInput(f"Cannot read the time of {option}. {error}") from None


def repair_one(
    store: Store, request: Repair, plan_id: str | None, reason: str | None, accepted: list[str] | None = None
) -> None:
    """Without a reason, only preview."""
    if plan_id and reason and (earlier := store.journal.entry(plan_id)):
        meant = next((each for each in readings(request.address) if each in earlier.addresses), request.address)
        single.apply(store, replace(request, address=meant), Consent(plan_id, reason))
    else:
        single.show_and_apply(store, *_preview(store, request), plan_id, reason, accepted)


def _preview(store: Store, request: Repair) -> tuple[Repair, service.Preview]:
    """The address as typed comes first, then without what pasting may have put around it."""
    addresses = readings(request.address)
    for address in addresses:
        meant = replace(request, address=address)
        try:
            return meant, single.preview(store, meant)
        except NotFound as error:
            missing = error
        for entry in store.journal.entries(addresses=[address], limit=1):
            if entry.is_repair and entry.address != address and request.key(TO) in (None, tuple(entry.target or ())):
                raise NothingToDo(f"{address} became {entry.address} in {entry.id}. There is nothing to do.")
    near = dict.fromkeys(row.address for row in store.search(addresses).rows)
    if near and not near.keys() & set(addresses):
        raise NotFound(f"{missing} Did you mean {' or '.join(map(shlex.quote, list(near)[:SUGGESTED]))}?")
    raise missing
