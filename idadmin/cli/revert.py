"""`idadmin revert`"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from idadmin.cli import options, results
from idadmin.cli.batch import earlier_batch, show_and_run
from idadmin.cli.jobs import progress_bar
from idadmin.cli.repair import repair_one
from idadmin.config.stores import get_store
from idadmin.repairs import rollback, service
from idadmin.stores import BadInput, Store, check_text
from idadmin.stores.types import AS_OF, REVERT, REVIVE, Repair
from idadmin.text.parse import read_date


@results.formatted
def revert(
    name: options.StoreName,
    as_of: Annotated[str, typer.Option(metavar="TIME", help=AS_OF.help)],
    address: Annotated[str | None, typer.Argument(help="A live or a deleted node.")] = None,
    query: Annotated[
        str | None, typer.Option(metavar="TERMS", help="Every node that matches, live or deleted, as one batch.")
    ] = None,
    place: Annotated[str | None, typer.Option(metavar="P", help="Its place, if the address has several.")] = None,
    accept: Annotated[
        list[str] | None, typer.Option(metavar="NEED", help=f"{REVIVE} takes identities, secrets, tokens and grants.")
    ] = None,
    rate: Annotated[float | None, typer.Option(metavar="N", help="At most this many reverts a second.")] = None,
    plan: options.PlanId = None,
    apply: options.Apply = False,
    reason: options.Reason = "",
) -> None:
    """Preview or write the state of a time as a new version. It brings back deleted nodes, and never deletes.

    With author: among the terms, a node that someone else has written since that time is left out.
    """
    options.check_reason(apply, reason)
    if (address is None) == (query is None):
        raise BadInput("Give either an address or --query. In a shell, put quotes around the terms and the time.")
    if query is not None and place:
        raise BadInput("--place is for one address. In a query, use under:.")
    if query is None and rate is not None:
        raise BadInput("--rate goes with --query.")
    now = datetime.now(UTC)
    time = read_date(check_text(as_of, "time"), now)
    accepted = options.names(accept, [REVIVE] if address is None else [REVIVE, "times"], "need")
    store = get_store(name)
    rollback.check_reverts(store)
    if apply:
        service.require_ready(store)
    plan_id, why = plan and options.typed_id(plan), reason if apply else None
    if address is None:
        _revert_all(store, rollback.Rollback(query or "", now, time, REVIVE in accepted), rate, plan_id, why)
    else:
        choices = {AS_OF.name: time.isoformat()}
        request = Repair(check_text(address), place and check_text(place, "place"), choices, REVERT)
        repair_one(store, request, plan_id, why, accepted)


def _revert_all(
    store: Store, asked: rollback.Rollback, rate: float | None, batch_id: str | None, reason: str | None
) -> None:
    results.refuse_sql()
    asked.check(store)
    if not (batch := earlier_batch(store, batch_id, asked.words, applies=bool(reason))):
        with progress_bar() as report:
            batch = rollback.select(options.actor(), store, asked, report)
    if batch.items.exclude(action=REVERT).exists():
        raise BadInput(f"{batch.id} is no batch of reverts.")
    show_and_run(store, batch, reason, rate, complete=rollback.UNREAD not in batch.exceptions)
