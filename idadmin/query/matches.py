"""The nodes that match a query. The store narrows by what it holds, and the masked values confirm."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from idadmin.batching import batched
from idadmin.content.fields import field_of, shows
from idadmin.content.masking import Masker
from idadmin.content.references import strings_in
from idadmin.content.texts import masked
from idadmin.content.values import SqlNull, Value, parse
from idadmin.stores import PartlyRead, Store
from idadmin.stores.types import Finder, NodeQuery, Position, Row

BATCH = 250  # The most nodes whose content is in memory at once.
MASKED_NOTE = "Masked values are never matched."


class Match(NamedTuple):
    row: Row  # Without content. It has its faults only for `is:faulty`.
    values: tuple[Value, ...]  # Of the query's fields, masked.
    position: Position  # Just past this node. The keys of a duplicate path share it.


class Step(NamedTuple):
    matches: list[Match]
    position: Position
    unread: tuple[str, ...]  # Everything that could not be read so far.


def matching_nodes(
    store: Store, wanted: NodeQuery, limit: int | None = None, watch: Callable[[Position], None] = lambda at: None
) -> Iterator[Match]:
    """Stream the matches in constant memory, with no transaction open in between. `watch` hears of the progress.

    If part of the store could not be read, it raises PartlyRead after the last match.
    """
    found = 0
    for step in steps(store.finder(wanted, background=True), wanted):
        yield from step.matches[: None if limit is None else limit - found]
        found += len(step.matches)
        if limit is not None and found >= limit:
            break
        watch(step.position)
    if step.unread:
        raise PartlyRead("Not everything could be read, so more nodes may match.", step.unread)


def steps(finder: Finder, wanted: NodeQuery, after: str = "", batch: int = BATCH) -> Iterator[Step]:
    """Yield after each short read that has a position to go on from. The last one's cursor is empty."""
    unread: dict[str, None] = {}
    if any(masked(form) != form for author in wanted.authors for form in (author, author.lower())):
        yield Step([], Position("", "An author of that name would be masked, so nothing was read.", 1), ())
        return
    for piece in finder.candidates(after):
        unread |= dict.fromkeys(piece.unread)
        nodes = (list(rows) for _, rows in groupby(piece.rows, lambda row: (row.place, row.address)))
        matches: list[Match] = []
        for some in batched(nodes, batch):
            if matches:
                yield Step(matches, matches[-1].position, tuple(unread))
            matches = _confirmed(finder, wanted, [row for node in some for row in node], unread)
        if piece.end or matches:
            yield Step(matches, piece.end or matches[-1].position, tuple(unread))


def _confirmed(finder: Finder, wanted: NodeQuery, rows: Sequence[Row], unread: dict[str, None]) -> list[Match]:
    found = []
    for row in finder.complete(rows):
        shown = Masker(row.content).mask(parse(row.content.text)) if row.content else SqlNull()
        if _holds(wanted, row, shown):
            values = tuple(field_of(shown, path) for path in wanted.fields)
            found.append(Match(replace(row, content=None) if row.content else row, values, finder.position(row)))
    if not (wanted.faulty and found):
        return found
    judged, notes = finder.judged([match.row for match in found])
    unread |= dict.fromkeys(notes)
    return [match._replace(row=row) for match, row in zip(found, judged, strict=True) if row.faults]


def _holds(wanted: NodeQuery, row: Row, shown: Value) -> bool:
    named = {text for _, text in strings_in(shown)} - {row.address} if wanted.refers else set()
    return (
        all(row.type.lower() == type_.lower() for type_ in wanted.types)
        and all(word.lower() in row.address.lower() or shows(row.name, word) for word in wanted.words)
        and all(test.holds(shown) for test in wanted.tests)
        and named.issuperset(wanted.refers)
    )
