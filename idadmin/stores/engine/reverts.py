"""What the reverts of all kinds of store share: the request, the refusals and the plan around its writes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from psycopg import sql

from idadmin.content.texts import masked
from idadmin.identity.digest import digest_id
from idadmin.stores import BadInput
from idadmin.stores.postgres import Queries
from idadmin.stores.types import (
    AS_OF,
    ONLY_AUTHOR,
    REF,
    REPAIR_AUTHOR,
    Choice,
    CreatedSince,
    Plan,
    Repair,
    Unchanged,
    WrittenByOthers,
    check_past,
    in_order,
)
from idadmin.text.phrases import exact_instant, instant

query = Queries(__file__, "reverts.sql")

PARAMETERS = (AS_OF, REF, ONLY_AUTHOR)
_CREDENTIAL = re.compile(r"(secret|token|grant|credential|api_?key|password)s?$", re.IGNORECASE)


@dataclass(frozen=True)
class Revert:
    """A request to take a node back to a time, or else to the version that `ref` names."""

    address: str
    as_of: datetime | None
    ref: str
    author: str  # If set, nobody else may have written since.

    @classmethod
    def of(cls, repair: Repair) -> "Revert":
        time, ref, author = (str(repair.choices.get(each.name, "")).strip() for each in PARAMETERS)
        if bool(time) == bool(ref):
            raise BadInput("A revert needs the time to go back to, or else a version.")
        if repair.follow_writes:
            raise BadInput("A revert cannot follow writes: it would replace a version that no preview has shown.")
        if masked(author) != author:
            raise BadInput("An author of that name would be masked, so it cannot be compared.")
        return cls(repair.address, check_past(datetime.fromisoformat(time)) if time else None, ref, author)

    @property
    def then(self) -> str:
        return f"at {instant(self.as_of)}" if self.as_of else "in that version"

    def unchanged(self) -> Unchanged:
        return Unchanged(f"{self.address} is as it was {self.then}. There is nothing to revert.")

    def created_since(self, first: datetime | None) -> CreatedSince:
        dated = f": its oldest is of {instant(first)}" if first else ""
        return CreatedSince(
            f"{self.address} had no version {self.then} that is still stored{dated}. A revert never deletes."
        )

    def was_deleted(self) -> CreatedSince:
        return CreatedSince(f"{self.address} was in the deleted state {self.then}. A revert never deletes.")

    def refuse_others(self, others: Iterable[Any], old_content: str) -> None:
        """Refuse these later writes. A repair that only `repeats` the old content, as a revert does, is none."""
        for author, written, _ in (other for other in others if other.repeats != old_content):
            raise WrittenByOthers(
                f"{masked(author or '') or 'Someone unnamed'} wrote {self.address} at {instant(written)}, "
                f"so a revert would take back more than the writes of {self.author}."
            )

    def others(self, versions: sql.Composable) -> sql.SQL:
        """Return the query for `refuse_others`, from one for the `author`, `written` and `content` of later writes."""
        return query("others", versions=versions, repairer=REPAIR_AUTHOR, only_author=self.author)

    def finish(self, plan: Plan, written: datetime | None, needs: Sequence[str], warnings: Iterable[str]) -> Plan:
        """Complete the plan of the writes. `written` is the time of the old version."""
        time = self.as_of or written
        choices = [Choice(AS_OF, exact_instant(time) if time else "")]
        choices += [Choice(ONLY_AUTHOR, self.author)] if self.author else []
        summary = replace(plan.summary, warnings=(*warnings, *plan.summary.warnings))
        return replace(
            plan,
            fingerprint=digest_id("revert", plan.fingerprint, needs, summary.warnings),
            summary=summary,
            choices=(*plan.choices, *choices),
            needs=in_order(needs),
        )


def names_credential(name: str) -> bool:
    """Tell whether a type or a concept is named like a secret, a token or a grant."""
    return bool(_CREDENTIAL.search(name))


def origin(written: datetime | None, author: str) -> str:
    """Describe a version, to follow its name in a sentence."""
    return f"{f' of {instant(written)}' if written else ''}{f' by {masked(author)}' if author else ''}"
