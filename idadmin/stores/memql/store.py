"""A memQL database as a Store."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from idadmin.stores import StoreConfig, check_text
from idadmin.stores.memql.audit import checks
from idadmin.stores.memql.browse import folder, history, links, scans, search
from idadmin.stores.memql.browse.content import describe, read_snapshots
from idadmin.stores.memql.browse.node import read_node
from idadmin.stores.memql.judge.judge import NODE, Judge
from idadmin.stores.memql.query.finder import MemqlFinder
from idadmin.stores.memql.repair import find_references, later_references, statements
from idadmin.stores.memql.repair.actions import ACTIONS
from idadmin.stores.memql.repair.planner import MemqlPlanner
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema import doctor
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.memql.schema.locks import page_read
from idadmin.stores.memql.schema.tables import NODES
from idadmin.stores.memql.undo.planner import plan_undo
from idadmin.stores.postgres import Database, Transaction
from idadmin.stores.postgres.doctor import Survey
from idadmin.stores.postgres.store import PostgresStore
from idadmin.stores.types.faults import Check, Fault, Key, Piece
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.lookups import Lookup
from idadmin.stores.types.nodes import Browse, Fact, History, Hits, Listing, Node, Scan, Snapshot, Version
from idadmin.stores.types.plans import Amendment, Plan, Reference, Undo
from idadmin.stores.types.queries import Finder, NodeQuery


class MemqlStore(PostgresStore):
    kind = "memql"
    marker = NODES
    separator = ":"
    keeps_deleted = True
    has_references = True
    finds_referrers = True
    rules = tuple(RULES.values())
    actions = ACTIONS

    def __init__(self, config: StoreConfig, reader: Database) -> None:
        super().__init__(config, reader)
        self._lookup = IdLookup()
        self._planner = MemqlPlanner(self._lookup)

    def browse(self, request: Browse) -> Listing:
        check_text(request.path, "path")
        with page_read(self.reader) as tx:
            return folder.browse(tx, self._lookup, request)

    def node(self, address: str, place: str | None = None) -> Node:
        with page_read(self.reader) as tx:
            return read_node(tx, self._lookup, check_text(address), place and check_text(place, "place"))

    def history(self, node: Node, cursor: str = "", backwards: bool = False) -> History:
        with page_read(self.reader) as tx:
            return history.read_history(tx, self._lookup, node, cursor, backwards)

    def seek(self, node: Node, target: int | datetime) -> str:
        return history.seek(target)

    def snapshots(self, node: Node, refs: Sequence[str]) -> list[Snapshot]:
        with page_read(self.reader) as tx:
            layout = self._lookup.layout(tx)
            return read_snapshots(Judge(tx.last(), self._lookup, layout, layout.place(node.place), NODE), node, refs)

    def describe(self, node: Node, ref: str) -> Version:
        return describe(node, ref)

    def search(self, readings: Sequence[str]) -> Hits:
        with page_read(self.reader) as tx:
            return search.search(tx, self._lookup, [check_text(text, "search") for text in readings])

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        with page_read(self.reader) as tx:
            return scans.scan(tx, self._lookup, [check_text(text, "search") for text in readings], after)

    def parse(self, text: str) -> list[Fact]:
        return search.describe_id(check_text(text, "search"))

    def look_up(self, texts: Sequence[str]) -> Lookup:
        if not (ids := links.full_ids(texts)):
            return Lookup()
        with page_read(self.reader) as tx:
            return links.look_up(tx, self._lookup, ids)

    def referrers(self, address: str, after: str = "") -> Scan:
        with page_read(self.reader) as tx:
            return scans.referrers(tx, self._lookup, check_text(address), after)

    def finder(self, wanted: NodeQuery, background: bool = False) -> Finder:
        return MemqlFinder(self.reader, self._lookup, wanted, background)

    def checks(self, rules: Collection[str]) -> list[Check]:
        return checks.checks(self.reader, self._lookup, rules)

    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        return checks.examine(self.database(primary), self._lookup, place, addresses)

    def planner(self) -> MemqlPlanner:
        return self._planner

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        return plan_undo(self._planner.judge_of(tx, entry.place), entry, request)

    def find_references(self, ids: Collection[str], since: datetime | None = None) -> Iterator[Piece[Reference]]:
        # A replica that lags would miss new references, and report rewritten ones as left over.
        return find_references.find_references(self.database(primary=True), ids, since)

    def split_moved(self, table: str, recorded: Sequence[str]) -> tuple[Key, str]:
        return statements.split_moved(table, recorded)

    def follow_references(self, entry: Entry, found: Sequence[Reference]) -> Amendment:
        return later_references.follow(self.engine, entry, found)

    def survey(self, tx: Transaction) -> Survey:
        return doctor.survey(tx)
