"""One page of a folder, from all tables that hold paths in it.

Entries come in the order of their bytes. Those that only a crowded table holds, which has no index in that order,
follow at the end in that table's key order.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from idadmin.identity.mesh import Key, child_of, prefix_of, schema_of
from idadmin.stores.cursors import pack, unpack
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.mesh.browse import folder_queries
from idadmin.stores.mesh.browse.folder_queries import FEW, MOST_SLASH_IDS, START, Stop
from idadmin.stores.mesh.judge.judge import Examiner
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Place, Relation
from idadmin.stores.types.nodes import Browse, Child, Listing, Row

FILTERED_LOOK = 500
MOST_NOTES = 5


@dataclass
class Entry:
    """What the tables have for one line of the folder."""

    path: str
    here: dict[Relation, Key | None] = field(default_factory=dict)
    below: dict[Relation, Key | None] = field(default_factory=dict)
    typed: bool = False
    slash_ids: dict[str, list[Relation]] = field(default_factory=dict)  # Ids in this folder that lead through it.


def browse(reader: Reader, directory: Directory, request: Browse) -> Listing:
    return Page(reader, directory, request).listing()


class Page:
    def __init__(self, reader: Reader, directory: Directory, request: Browse) -> None:
        self.reader, self.request, self.folder = reader, request, request.path
        self.atlas = directory.covering(reader, [schema_of(self.folder)], fresh=not (self.folder or request.after))
        self.examiner = Examiner(reader, self.atlas.layout, directory)
        self.notes = [] if self.folder else list(self.atlas.notes)
        self.look = FILTERED_LOOK if request.type else PAGE_SIZE + 1
        self.entries: list[Entry] = []
        self.lines = 0
        self.ordered: list[Relation] = []
        self.crowded: list[Relation] = []

    def listing(self) -> Listing:
        following = self._fill()
        if following and self.request.type and self.lines < PAGE_SIZE:
            self.notes.append(f"A page looks at up to {self.look} entries for this type. The next one looks further.")
        children = self._children()
        notes = list(dict.fromkeys([*self.notes, *self.reader.notes.values()]))
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."]
        return Listing(tuple(children), following, tuple(notes))

    def _fill(self) -> str:
        """Choose the page's entries, and return the cursor of the next page."""
        floor, resumed, *position = unpack(self.request.after or pack("", "", *START), str, str, str, str, bool)
        marks = self._marks(floor)
        if not resumed and (floor := self._take_ordered(marks)) is not None:
            return pack(floor, "", *START)
        for table in self.crowded:
            if str(table) >= resumed:
                after = Stop(*position) if str(table) == resumed else START
                if stop := self._take_crowded(table, after):
                    return pack("", str(table), *stop)
        return ""

    def _marks(self, floor: str) -> list[str]:
        tables = self._visible(self.atlas.tables_for([self.folder]) if self.folder else self.atlas.unlisted)
        found: set[str] = set()
        answers = self.reader.rows(
            {table: folder_queries.marks(table, self.folder, floor, self.look) for table in tables}
        )
        for table, [(size, marks)] in sorted(answers.items(), key=lambda answer: str(answer[0])):
            if size >= FEW:
                self.crowded.append(table)
            elif size:
                self.ordered.append(table)
                found.update(marks)
        if not self.folder:
            known = self.atlas.ordered_marks
            usable = (mark for mark in known[bisect_left(known, floor) :] if self._visible(self.atlas.marks[mark]))
            found.update(islice(usable, self.look))
        return sorted(found)[: self.look]

    def _take_ordered(self, marks: Sequence[str]) -> str | None:
        """Take entries in the order of their bytes. If there are more, return the path to go on from."""
        entries = self._probe(child_of(self.folder, mark) for mark in marks)
        for at, mark in enumerate(marks):
            entry = entries[child_of(self.folder, mark)]
            # "a-b" sorts between the node "a" and its folder "a/", which share the line of the node.
            has_line = mark != entry.path and any(table not in self.crowded for table in entry.here)
            if at == self.look - 1 or (not has_line and not self._take(entry)):
                return mark
        return None

    def _take_crowded(self, table: Relation, after: Stop) -> Stop | None:
        """Take the entries that no earlier table has. If there may be more, return where to go on."""
        # Most of what history has is live too, and has had its line.
        look = FILTERED_LOOK if table.is_history else self.look
        stops, are_last = folder_queries.walk(self.reader, table, self.folder, after, look)
        paths = list(dict.fromkeys(path for stop in stops if (path := stop.entry(self.folder)) is not None))
        entries = self._probe(paths[:look])
        later = self.crowded[self.crowded.index(table) :]
        previous = after
        for stop in stops:
            path = stop.entry(self.folder)
            if path is not None and path not in entries:
                break
            if path is not None and all(each in later for each in (*entries[path].here, *entries[path].below)):
                # An entry may have many stops. It gets its line at the one that holds the probed key.
                key = entries[path].here.get(table) or entries[path].below.get(table)
                if key and folder_queries.stop_of(self.folder, key) == stop and not self._take(entries[path]):
                    return previous
            previous = stop
        else:
            if are_last:
                return None
        if self.lines < PAGE_SIZE:
            self.notes.append(f"{table} has too many paths here to look through at once. The next page looks further.")
        return previous

    def _take(self, entry: Entry) -> bool:
        """Give an entry its lines, unless the page is full."""
        if len(entry.slash_ids) > MOST_SLASH_IDS:
            entry.slash_ids.clear()
            self.notes.append(f"Nodes of this folder whose ids have a slash are listed below {entry.path}.")
        lines = 1 + len(entry.slash_ids) if entry.below or entry.typed else 0
        if self.lines + lines > PAGE_SIZE:
            return False
        if lines:
            self.entries.append(entry)
            self.lines += lines
        return True

    def _probe(self, paths: Iterable[str]) -> dict[str, Entry]:
        entries = {path: Entry(path) for path in paths}
        tables = [*self.ordered, *self.crowded] if entries else []
        questions = {
            table: folder_queries.probe(table, self.folder, list(entries), self.request.type) for table in tables
        }
        for table, rows in self.reader.rows(questions).items():
            for row in rows:
                entry = entries[row.path]
                entry.typed |= bool(row.here and row.typed)
                for keys, key in ((entry.here, row.here), (entry.below, row.below)):
                    if key:
                        keys[table] = (key[0], key[1])
                for id_ in row.ids or ():
                    entry.slash_ids.setdefault(id_, []).append(table)
        if not self.folder:
            for path, entry in entries.items():
                here = self._visible(self.atlas.marks.get(path, ()))
                entry.typed |= bool(here)
                entry.here = dict.fromkeys(here) | entry.here
                below = self._visible(self.atlas.marks.get(f"{path}/", ())) if path else []
                entry.below = dict.fromkeys(below) | entry.below
        return entries

    def _children(self) -> list[Child]:
        prefix = prefix_of(self.folder)
        lines: list[tuple[str, bool, Iterable[Relation]]] = []
        for entry in self.entries:
            lines.append((entry.path, bool(entry.below), entry.here))
            lines += [(prefix + id_, False, tables) for id_, tables in sorted(entry.slash_ids.items())]
        wanted: dict[Place, set[str]] = defaultdict(set)
        for path, _, tables in lines:
            for table in tables:
                wanted[self.atlas.layout.owner(table)].add(path)
        rows: dict[str, list[Row]] = defaultdict(list)
        for examined in self.examiner.for_page(wanted):
            if not examined.is_copy:
                rows[examined.seen.path] += examined.rows(vanished=self.request.vanished)
        if type_ := self.request.type.lower():
            rows = {path: found for path, found in rows.items() if any(row.type.lower() == type_ for row in found)}
        return [
            Child(path.removeprefix(prefix), path, is_folder, tuple(rows.get(path, ())))
            for path, is_folder, _ in lines
            if is_folder or rows.get(path)
        ]

    def _visible(self, tables: Iterable[Relation]) -> list[Relation]:
        return [table for table in tables if self.request.vanished or not table.is_history]
