"""The tree: every concept below a path, and each concept's nodes a page at a time."""

from collections.abc import Mapping

from idadmin.content.texts import masked
from idadmin.identity.memql.ids import short_id
from idadmin.stores import PAGE_SIZE, pack, unpack
from idadmin.stores.memql.browse.node import rows_of, shown_type
from idadmin.stores.memql.browse.sizes import read_sizes
from idadmin.stores.memql.judge.judge import FOLDER, IdGroup, Judge
from idadmin.stores.memql.schema.id_lookup import IdLookup, ids_after, ids_back_from
from idadmin.stores.memql.schema.tables import NodeTable, Place
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import Browse, Child, Listing

MOST_READS = 10
IDS_PER_READ = PAGE_SIZE + PAGE_SIZE // 5  # The keys of a duplicate share a line, so a page needs a few more.


def browse(tx: Transaction, lookup: IdLookup, request: Browse) -> Listing:
    """A cursor is a table and an id, and stands just after that id."""
    layout = lookup.layout(tx)
    concepts = {nodes: lookup.concepts(tx, nodes) for nodes in layout.open}
    places = [Place(nodes, request.path) for nodes in layout.open if request.path in concepts[nodes]]
    table, id = unpack(request.cursor, str, str) if request.cursor else ("", None)
    if request.before:
        places = [place for place in reversed(places) if place.nodes.name <= table]
    else:
        places = [place for place in places if place.nodes.name >= table]
    children: list[Child] = []
    onward, notes = "", list(layout.notes)
    for place in places:
        judge, room = Judge(tx, lookup, layout, place, FOLDER), max(PAGE_SIZE - len(children), int(not request.before))
        nodes, stop = _nodes(judge, request, id if place.nodes.name == table else None, room)
        children += nodes
        if stop is not None:
            onward = pack(place.nodes.name, stop)
            if len(nodes) < room and (request.type or request.deleted):
                notes.append(request.looks_further)
            break
    children = children[::-1] if request.before else children
    if not (onward if request.before else request.after):
        folders, gaps = _concepts_below(tx, lookup, request, concepts)
        children, notes = folders + children, notes + gaps
    return request.listing(children, onward, notes, partial=bool(layout.unread()))


def _concepts_below(
    tx: Transaction, lookup: IdLookup, request: Browse, concepts: Mapping[NodeTable, list[str]]
) -> tuple[list[Child], list[str]]:
    path = request.path
    start = f"{path}:" if path else ""
    below = {name for names in concepts.values() for name in names if name.startswith(start) and name != path}
    # Among deleted nodes, a size would read as the number of those.
    sizes, notes = read_sizes(tx, lookup, concepts) if below and not request.deleted else ({}, [])
    names = sorted(below, key=lambda name: (name.casefold(), name))
    return [Child(name.removeprefix(start), name, True, versions=sizes.get(name, "")) for name in names], notes


def _nodes(judge: Judge, request: Browse, cursor: str | None, room: int) -> tuple[list[Child], str | None]:
    """Return at most `room` nodes in the direction of reading, and the id for a cursor if there are more."""
    children: dict[str, Child] = {}
    for _ in range(MOST_READS):
        ids = (ids_back_from if request.before else ids_after)(judge.tx, judge.place, cursor, IDS_PER_READ)
        groups = {id: group for group in judge.groups(ids) for id in group.ids}
        is_last = len(ids) < IDS_PER_READ
        # A read backwards includes its cursor, so the last id is left to the next read.
        for id in ids[:-1] if request.before and not is_last else ids:
            group = groups[id]
            # Backwards, the page may be full before it reaches a group's first key.
            is_new = group.address not in children and _is_listed_at(judge, group, id, [] if request.before else ids)
            if is_new and _is_wanted(request, group):
                if len(children) == room:
                    return list(children.values()), id if request.before else cursor
                label = short_id(judge.place.concept, group.address)
                children[group.address] = Child(label, group.address, False, rows_of(judge, group))
            cursor = id
        if is_last:
            return list(children.values()), None
        cursor = ids[-1]
    return list(children.values()), cursor


def _is_wanted(request: Browse, group: IdGroup) -> bool:
    if request.deleted and not all(member.deleted for member in group.members):
        return False
    return not request.type or any(request.type in (masked(m.type), masked(shown_type(m))) for m in group.members)


def _is_listed_at(judge: Judge, group: IdGroup, id: str, page: list[str]) -> bool:
    """Whether to list the group at `id`: at its first key, and at any key that an earlier page could not know of."""
    first = group.members[0].id
    if id == first or first in page:
        return id == first
    return id != group.canonical and id not in judge.spelling_set.spell(group.canonical)
