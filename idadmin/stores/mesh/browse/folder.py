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
from idadmin.stores.mesh.browse.folder_queries import (
    MAX_SLASH_IDS,
    START,
    KeyPosition,
    next_positions,
    position_of,
    previous_positions,
    probe,
)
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
    has_deleted: bool = False  # A row here is in the deleted state, or may be.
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
        self.map = partitions.covering(reader, [schema_of(self.folder)], fresh=not (self.folder or request.cursor))
        self.judge = Judge(reader, self.map.layout, partitions)
        self.notes: list[str] = []
        self.limit = FILTERED_LIMIT if request.type or request.deleted else PAGE_SIZE + 1
        self.entries: list[FolderEntry] = []
        self.lines = 0
        self.ordered: list[Relation] = []
        self.unsorted: list[Relation] = []

    def listing(self) -> Listing:
        floor, resumed, *key = unpack(self.request.cursor or pack("", "", *START), str, str, str, str, bool)
        onward = (self._fill_backwards if self.request.before else self._fill)(floor, resumed, KeyPosition(*key))
        if onward and (self.request.type or self.request.deleted) and self.lines < PAGE_SIZE:
            self.notes.append(self.request.looks_further)
        children = self._children()
        of_map = self.map.failure if self.folder and children else self.map.notes
        unread = [*of_map, *self.reader.notes.values()]
        notes = list(dict.fromkeys([*unread, *self.notes]))
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"There are {len(notes) - MAX_NOTES:,} more notes like these."]
        return self.request.listing(children, onward, notes, partial=bool(unread))

    def _fill(self, floor: str, resumed: str, key: KeyPosition) -> str:
        """Choose the page's entries, and return the cursor of the next page."""
        subpaths = self._subpaths(floor)
        if not resumed and (at := self._take_ordered(subpaths)) is not None:
            return pack(subpaths[at], "", *START)
        for table in self.unsorted:
            if str(table) >= resumed:
                after = key if str(table) == resumed else START
                positions, are_all = next_positions(self.reader, table, self.folder, after, self._limit_in(table))
                at = self._take_unsorted(table, positions)
                if at < len(positions) or not are_all:
                    return self._cursor_in(table, [after, *positions][at])
        return ""

    def _fill_backwards(self, floor: str, resumed: str, key: KeyPosition) -> str:
        """Choose the entries before the cursor, and return the cursor of the previous page."""
        subpaths = self._subpaths(floor)
        for table in reversed(self.unsorted):
            if str(table) <= resumed:
                last = key if str(table) == resumed else None
                positions, are_all = previous_positions(self.reader, table, self.folder, last, self._limit_in(table))
                # The cursor stands just after a position that is not taken, so one has to be left.
                at = self._take_unsorted(table, positions if are_all else positions[:-1])
                if at < len(positions):
                    return self._cursor_in(table, positions[at])
        if (stop := self._take_ordered(subpaths)) is None:
            return ""
        return pack(subpaths[stop - 1], "", *START) if stop else pack("", str(self.unsorted[0]), *START)

    def _limit_in(self, table: Relation) -> int:
        """Most paths in history are live too, and are listed elsewhere."""
        return FILTERED_LIMIT if table.is_history else self.limit

    def _cursor_in(self, table: Relation, position: KeyPosition) -> str:
        if self.lines < PAGE_SIZE:
            self.notes.append(self.request.looks_further)
        return pack("", str(table), *position)

    def _subpaths(self, floor: str) -> list[str]:
        tables = self._visible(self.map.tables_for([self.folder]) if self.folder else self.map.unlisted)
        found: set[str] = set()
        backwards = bool(self.request.before)
        queries = {table: first_subpaths(table, self.folder, floor, self.limit, backwards) for table in tables}
        results = self.reader.rows(queries)
        for table, [(size, subpaths)] in sorted(results.items(), key=lambda result: str(result[0])):
            if size >= FEW:
                self.unsorted.append(table)
            elif size:
                self.ordered.append(table)
                found.update(subpaths)
        if not self.folder:
            known = self.map.sorted_subpaths
            at = bisect_left(known, floor)
            beyond = reversed(known[:at] if floor else known) if backwards else known[at:]
            found.update(islice((each for each in beyond if self._visible(self.map.subpaths[each])), self.limit))
        return sorted(found, reverse=backwards)[: self.limit]

    def _take_ordered(self, subpaths: Sequence[str]) -> int | None:
        """Add the entries of these subpaths. If there are more, return the index of the first that is left."""
        entries = self._probe(child_of(self.folder, subpath) for subpath in subpaths)
        for at, subpath in enumerate(subpaths):
            entry = entries[child_of(self.folder, subpath)]
            # "a-b" sorts between the node "a" and its folder "a/", which share the line of the node.
            has_line = subpath != entry.path and any(table not in self.unsorted for table in entry.here)
            if at == self.limit - 1 or (not has_line and not self._take(entry)):
                return at
        return None

    def _take_unsorted(self, table: Relation, positions: Sequence[KeyPosition]) -> int:
        """Add the entries that no earlier table has. Return how many of the positions were dealt with."""
        paths = list(dict.fromkeys(path for position in positions if (path := position.entry(self.folder)) is not None))
        entries = self._probe(paths[: self._limit_in(table)])
        later = self.unsorted[self.unsorted.index(table) :]
        for at, position in enumerate(positions):
            path = position.entry(self.folder)
            if path is not None and path not in entries:
                return at
            if path is not None and all(each in later for each in (*entries[path].here, *entries[path].below)):
                # An entry may span many positions. List it at the one that holds the probed key.
                key = entries[path].here.get(table) or entries[path].below.get(table)
                if key and position_of(self.folder, key) == position and not self._take(entries[path]):
                    return at
        return len(positions)

    def _take(self, entry: FolderEntry) -> bool:
        """Add an entry to the page. Return False if the page is full."""
        if len(entry.slash_ids) > MAX_SLASH_IDS:
            entry.slash_ids.clear()
            self.notes.append(f"Nodes of this folder whose ids have a slash are listed below {entry.path}.")
        lines = 1 + len(entry.slash_ids) if entry.below or (entry.has_type and self._may_list(entry)) else 0
        if self.lines + lines > PAGE_SIZE:
            return False
        if lines:
            self.entries.append(entry)
            self.lines += lines
        return True

    def _may_list(self, entry: FolderEntry) -> bool:
        """In a list of deleted nodes, an entry needs a row in the deleted state, or history without a live row."""
        if not self.request.deleted or entry.has_deleted:
            return True
        live = {table.schema for table in entry.here if not table.is_history}
        return any(self.map.layout.owner(table).schema not in live for table in entry.here)

    def _probe(self, paths: Iterable[str]) -> dict[str, FolderEntry]:
        entries = {path: FolderEntry(path) for path in paths}
        tables = [*self.ordered, *self.unsorted] if entries else []
        filters = self.request.type, self.request.deleted
        queries = {table: probe(table, self.folder, list(entries), *filters) for table in tables}
        for table, rows in self.reader.rows(queries).items():
            for row in rows:
                entry = entries[row.path]
                entry.has_type |= bool(row.here and row.has_type)
                entry.has_deleted |= row.has_deleted
                for keys, key in ((entry.here, row.here), (entry.below, row.below)):
                    if key:
                        keys[table] = (key[0], key[1])
                for id_ in row.ids or ():
                    entry.slash_ids.setdefault(id_, []).append(table)
        if not self.folder:
            for path, entry in entries.items():
                here = self._visible(self.map.subpaths.get(path, ()))
                entry.has_type |= bool(here)
                entry.has_deleted |= bool(here)
                entry.here = dict.fromkeys(here) | entry.here
                below = self._visible(self.map.subpaths.get(f"{path}/", ())) if path else []
                entry.below = dict.fromkeys(below) | entry.below
        return entries

    def _children(self) -> list[Child]:
        prefix = prefix_of(self.folder)
        lines: list[tuple[str, bool, Iterable[Relation]]] = []
        for entry in reversed(self.entries) if self.request.before else self.entries:
            lines.append((entry.path, bool(entry.below), entry.here))
            lines += [(prefix + id_, False, tables) for id_, tables in sorted(entry.slash_ids.items())]
        rows: dict[str, list[Row]] = defaultdict(list)
        for judged in self.judge.for_listing((table, path) for path, _, tables in lines for table in tables):
            found = judged.rows(vanished=self.request.deleted and not judged.node.live)
            if not self.request.deleted or all(row.deleted for row in found):
                rows[judged.node.path] += found
        if type_ := self.request.type.lower():
            rows = {path: found for path, found in rows.items() if any(row.type.lower() == type_ for row in found)}
        return [
            Child(path.removeprefix(prefix), path, is_folder, tuple(rows.get(path, ())))
            for path, is_folder, _ in lines
            if is_folder or rows.get(path)
        ]

    def _visible(self, tables: Iterable[Relation]) -> list[Relation]:
        return [table for table in tables if self.request.deleted or not table.is_history]
