"""The tree: versions, domains and entities as folders, and each concept's nodes a page at a time."""

from idadmin.content.texts import masked
from idadmin.identity.memql.ids import short_id
from idadmin.stores import PAGE_SIZE, pack, unpack
from idadmin.stores.memql.browse.node import rows_of
from idadmin.stores.memql.judge.judge import FOLDER, IdGroup, Judge
from idadmin.stores.memql.schema.id_lookup import IdLookup, ids_after
from idadmin.stores.memql.schema.tables import Place
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import Browse, Child, Listing

MOST_READS = 10
IDS_PER_READ = PAGE_SIZE + PAGE_SIZE // 5  # The keys of a duplicate share a line, so a page needs a few more.


def browse(tx: Transaction, lookup: IdLookup, request: Browse) -> Listing:
    layout = lookup.layout(tx)
    concepts = {nodes.name: lookup.concepts(tx, nodes) for nodes in layout.open}
    places = [Place(nodes, request.path) for nodes in layout.open if request.path in concepts[nodes.name]]
    children, after = _folders(request.path, [concept for each in concepts.values() for concept in each]), None
    if request.after:
        table, last = unpack(request.after, str, str)
        places = [place for place in places if place.nodes.name >= table]
        children, after = [], last if places and places[0].nodes.name == table else None
    room = PAGE_SIZE
    for place in places:
        nodes, stop = _nodes(Judge(tx, lookup, layout, place, FOLDER), after, request.type, room)
        children, after, room = children + nodes, None, max(room - len(nodes), 1)
        if stop is not None:
            short = len(nodes) < room and request.type
            looked = [f"Looked at {MOST_READS * PAGE_SIZE:,} ids. The next page goes on from there."] if short else []
            return Listing(tuple(children), pack(place.nodes.name, stop), (*layout.notes, *looked))
    return Listing(tuple(children), notes=layout.notes, partial=bool(layout.unread()))


def _folders(path: str, concepts: list[str]) -> list[Child]:
    start = f"{path}:" if path else ""
    below = [concept.removeprefix(start) for concept in concepts if concept.startswith(start) and concept != path]
    # An empty first segment would link back to the root, so such a concept is listed whole.
    labels = {rest.partition(":")[0] or ("" if path else rest) for rest in below}
    return [Child(label, start + label, True) for label in sorted(labels, key=lambda label: (label.casefold(), label))]


def _nodes(judge: Judge, after: str | None, type: str, room: int) -> tuple[list[Child], str | None]:
    """Return at most `room` nodes, and the id to continue after if there are more."""
    children: list[Child] = []
    for _ in range(MOST_READS):
        ids = ids_after(judge.tx, judge.place, after, IDS_PER_READ)
        groups = {id: group for group in judge.groups(ids) for id in group.ids}
        for id in ids:
            group = groups[id]
            if _is_listed_at(judge, group, id, ids) and (
                not type or any(masked(m.type) == type for m in group.members)
            ):
                if len(children) == room:
                    return children, after
                name = short_id(judge.place.concept, group.address)
                children.append(Child(name, group.address, False, rows_of(judge, group)))
            after = id
        if len(ids) < IDS_PER_READ:
            return children, None
    return children, after


def _is_listed_at(judge: Judge, group: IdGroup, id: str, page: list[str]) -> bool:
    """Whether to list the group at `id`: at its first key, and at any key that an earlier page could not know of."""
    first = group.members[0].id
    if id == first or first in page:
        return id == first
    return id != group.canonical and id not in judge.spelling_set.spell(group.canonical)
