"""A node as pages show it: a row for each key, with its content."""

from dataclasses import replace

from idadmin.content import MASK
from idadmin.content.texts import masked
from idadmin.identity.memql.ids import canonical_id, entity_of, short_id
from idadmin.stores import not_found, pack
from idadmin.stores.memql.browse.content import FULL_ID, with_contents
from idadmin.stores.memql.browse.names import name_of
from idadmin.stores.memql.judge.judge import NODE, IdGroup, Judge
from idadmin.stores.memql.judge.locate import occurrences
from idadmin.stores.memql.judge.stored import CurrentRow
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.memql.schema.payloads import masked_name
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import Fact, Fault, Link, Node, Row


def read_node(tx: Transaction, lookup: IdLookup, address: str, place: str | None) -> Node:
    layout = lookup.layout(tx)
    found = occurrences(tx, lookup, layout, address, None, NODE)
    chosen = [each for each in found if str(each[0].place) == place]
    if place and not chosen:
        chosen = occurrences(tx, lookup, layout, address, place, NODE)
    if not (candidates := chosen if place else found):
        raise not_found(address, place, layout.unread(place))
    judge, group = candidates[0]
    judge.add_faults([group])
    described = [replace(row_of(judge, member, group.faults), facts=_facts(member)) for member in group.members]
    tx.last()
    rows = tuple(map(_named_by_content, with_contents(judge, described), group.members))
    places = tuple(dict.fromkeys(str(each.place) for each, _ in (*found, *chosen)))
    links = _links(group, rows)
    return Node(address, str(judge.place), places, judge.place.concept, rows, group.faults, links, layout.notes)


def _named_by_content(row: Row, current: CurrentRow) -> Row:
    if not (current.name and row.content):
        return row
    field, name = current.name
    return replace(row, name=masked_name(field, name, row.content))


def _facts(current: CurrentRow) -> tuple[Fact, ...]:
    canonical = canonical_id(current.concept, current.id)
    facts = {
        "Concept": current.concept,
        "Short id": short_id(current.concept, current.id),
        "Canonical id": canonical if canonical != current.id else "",
        "Stored type": masked(current.type) if current.type != shown_type(current) else "",
        "Partition": current.partition,
        "Current row": "a heartbeat in memory_liveness" if current.is_heartbeat else "",
    }
    return tuple(Fact(name, value) for name, value in facts.items() if value)


def _links(group: IdGroup, rows: tuple[Row, ...]) -> tuple[Link, ...]:
    same_entity = [Link("same entity", id) for violation in group.violations for id in violation.ids]
    authors = [
        Link("createdBy", row.author) for row in rows if FULL_ID.fullmatch(row.author) and MASK not in row.author
    ]
    return tuple(link for link in dict.fromkeys(same_entity + authors) if link.address not in group.ids)


def rows_of(judge: Judge, group: IdGroup) -> tuple[Row, ...]:
    return tuple(row_of(judge, member, group.faults, name_of(judge, member)) for member in group.members)


def shown_type(current: CurrentRow) -> str:
    """The concept's last segment, as in a query. The stored type is nearly always `object`."""
    return entity_of(current.concept)


def row_of(judge: Judge, current: CurrentRow, faults: tuple[Fault, ...], name: str = "") -> Row:
    return Row(
        place=str(judge.place),
        address=current.id,
        key=(current.id,),
        ref=pack(current.id, current.written, current.partition),
        name=name,
        type=shown_type(current),
        version=f"{current.versions:,}{'+' if current.versions == judge.limits.versions else ''}",
        written=current.written,
        author=current.author,
        tombstone=current.deleted,
        faults=faults,
        flaw=flaw.span if (flaw := current.flaw) else None,
    )
