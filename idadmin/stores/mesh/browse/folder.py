"""List one page of a folder, from all tables that hold paths in it.

Entries come in byte order. A table that has no index in that order, and too many paths in the folder to sort, is
"unsorted": the entries that only such a table holds follow at the end, in its key order.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from idadmin.content.texts import masked
from idadmin.identity.mesh import Key, child_of, folder_of, prefix_of, schema_of
from idadmin.stores import PAGE_SIZE, pack, unpack
from idadmin.stores.mesh.browse import folder_queries
from idadmin.stores.mesh.browse.folder_queries import MAX_SLASH_IDS, START, KeyPosition
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.schema.partitions import FEW, PartitionCache, first_subpaths
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.types import Browse, Child, Link, Listing, Row

FILTERED_LIMIT = 500
MAX_NOTES = 5


@dataclass
class FolderEntry:
    """The tables that have a key at one entry's path, or below it."""

    path: str
    here: dict[Relation, Key | None] = field(default_factory=dict)
    below: dict[Relation, Key | None] = field(default_factory=dict)
    has_type: bool = False
    slash_ids: dict[str, list[Relation]] = field(default_factory=dict)  # Ids in this folder that lead through it.


def crumbs(folder: str) -> list[Link]:
    links = []
    while folder:
        parent = folder_of(folder)
        links.append(Link(folder.removeprefix(prefix_of(parent)), folder))
        folder = parent
    return links[::-1]


class FolderPage:
    def __init__(self, reader: Reader, partitions: PartitionCache, request: Browse) -> None:
        # Where a page ends must not confirm a guess at a masked type.
        self.request = replace(request, type=masked(request.type))
        self.reader, self.folder = reader, request.path
        self.map = partitions.covering(reader, [schema_of(self.folder)], fresh=not (self.folder or request.after))
        self.judge = Judge(reader, self.map.layout, partitions)
        self.notes: list[str] = []
        self.limit = FILTERED_LIMIT if request.type else PAGE_SIZE + 1
        self.entries: list[FolderEntry] = []
        self.lines = 0
        self.ordered: list[Relation] = []
        self.unsorted: list[Relation] = []

    def listing(self) -> Listing:
        following = self._fill()
        if following and self.request.type and self.lines < PAGE_SIZE:
            self.notes.append(f"A page looks at up to {self.limit} entries for this type. The next one looks further.")
        children = self._children()
        of_map = self.map.failure if self.folder and children else self.map.notes
        unread = [*of_map, *self.reader.notes.values()]
        notes = list(dict.fromkeys([*unread, *self.notes]))
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"There are {len(notes) - MAX_NOTES:,} more notes like these."]
        return Listing(tuple(children), following, tuple(notes), partial=bool(unread))

    def _fill(self) -> str:
        """Choose the page's entries, and return the cursor of the next page."""
        floor, resumed, *key = unpack(self.request.after or pack("", "", *START), str, str, str, str, bool)
        subpaths = self._subpaths(floor)
        if not resumed and (floor := self._take_ordered(subpaths)) is not None:
            return pack(floor, "", *START)
        for table in self.unsorted:
            if str(table) >= resumed:
                after = KeyPosition(*key) if str(table) == resumed else START
                if position := self._take_unsorted(table, after):
                    return pack("", str(table), *position)
        return ""

    def _subpaths(self, floor: str) -> list[str]:
        tables = self._visible(self.map.tables_for([self.folder]) if self.folder else self.map.unlisted)
        found: set[str] = set()
        results = self.reader.rows({table: first_subpaths(table, self.folder, floor, self.limit) for table in tables})
        for table, [(size, subpaths)] in sorted(results.items(), key=lambda result: str(result[0])):
            if size >= FEW:
                self.unsorted.append(table)
            elif size:
                self.ordered.append(table)
                found.update(subpaths)
        if not self.folder:
            known = self.map.sorted_subpaths
            usable = (each for each in known[bisect_left(known, floor) :] if self._visible(self.map.subpaths[each]))
            found.update(islice(usable, self.limit))
        return sorted(found)[: self.limit]

    def _take_ordered(self, subpaths: Sequence[str]) -> str | None:
        """Add entries in byte order. If there are more, return the subpath to continue from."""
        entries = self._probe(child_of(self.folder, subpath) for subpath in subpaths)
        for at, subpath in enumerate(subpaths):
            entry = entries[child_of(self.folder, subpath)]
            # "a-b" sorts between the node "a" and its folder "a/", which share the line of the node.
            has_line = subpath != entry.path and any(table not in self.unsorted for table in entry.here)
            if at == self.limit - 1 or (not has_line and not self._take(entry)):
                return subpath
        return None

    def _take_unsorted(self, table: Relation, after: KeyPosition) -> KeyPosition | None:
        """Add the entries that no earlier table has. If there may be more, return the position to continue from."""
        # Most paths in history are live too, and have been listed already.
        limit = FILTERED_LIMIT if table.is_history else self.limit
        positions, are_last = folder_queries.next_positions(self.reader, table, self.folder, after, limit)
        paths = list(dict.fromkeys(path for position in positions if (path := position.entry(self.folder)) is not None))
        entries = self._probe(paths[:limit])
        later = self.unsorted[self.unsorted.index(table) :]
        previous = after
        for position in positions:
            path = position.entry(self.folder)
            if path is not None and path not in entries:
                break
            if path is not None and all(each in later for each in (*entries[path].here, *entries[path].below)):
                # An entry may span many positions. List it at the one that holds the probed key.
                key = entries[path].here.get(table) or entries[path].below.get(table)
                if key and folder_queries.position_of(self.folder, key) == position and not self._take(entries[path]):
                    return previous
            previous = position
        else:
            if are_last:
                return None
        if self.lines < PAGE_SIZE:
            self.notes.append(f"{table} has too many paths here to look through at once. The next page looks further.")
        return previous

    def _take(self, entry: FolderEntry) -> bool:
        """Add an entry to the page. Return False if the page is full."""
        if len(entry.slash_ids) > MAX_SLASH_IDS:
            entry.slash_ids.clear()
            self.notes.append(f"Nodes of this folder whose ids have a slash are listed below {entry.path}.")
        lines = 1 + len(entry.slash_ids) if entry.below or entry.has_type else 0
        if self.lines + lines > PAGE_SIZE:
            return False
        if lines:
            self.entries.append(entry)
            self.lines += lines
        return True

    def _probe(self, paths: Iterable[str]) -> dict[str, FolderEntry]:
        entries = {path: FolderEntry(path) for path in paths}
        tables = [*self.ordered, *self.unsorted] if entries else []
        queries = {
            table: folder_queries.probe(table, self.folder, list(entries), self.request.type) for table in tables
        }
        for table, rows in self.reader.rows(queries).items():
            for row in rows:
                entry = entries[row.path]
                entry.has_type |= bool(row.here and row.has_type)
                for keys, key in ((entry.here, row.here), (entry.below, row.below)):
                    if key:
                        keys[table] = (key[0], key[1])
                for id_ in row.ids or ():
                    entry.slash_ids.setdefault(id_, []).append(table)
        if not self.folder:
            for path, entry in entries.items():
                here = self._visible(self.map.subpaths.get(path, ()))
                entry.has_type |= bool(here)
                entry.here = dict.fromkeys(here) | entry.here
                below = self._visible(self.map.subpaths.get(f"{path}/", ())) if path else []
                entry.below = dict.fromkeys(below) | entry.below
        return entries

    def _children(self) -> list[Child]:
        prefix = prefix_of(self.folder)
        lines: list[tuple[str, bool, Iterable[Relation]]] = []
        for entry in self.entries:
            lines.append((entry.path, bool(entry.below), entry.here))
            lines += [(prefix + id_, False, tables) for id_, tables in sorted(entry.slash_ids.items())]
        rows: dict[str, list[Row]] = defaultdict(list)
        for judged in self.judge.for_listing((table, path) for path, _, tables in lines for table in tables):
            rows[judged.node.path] += judged.rows(vanished=self.request.vanished)
        if type_ := self.request.type.lower():
            rows = {path: found for path, found in rows.items() if any(row.type.lower() == type_ for row in found)}
        return [
            Child(path.removeprefix(prefix), path, is_folder, tuple(rows.get(path, ())))
            for path, is_folder, _ in lines
            if is_folder or rows.get(path)
        ]

    def _visible(self, tables: Iterable[Relation]) -> list[Relation]:
        return [table for table in tables if self.request.vanished or not table.is_history]
