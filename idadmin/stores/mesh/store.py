"""The Store of a mesh. Checks its arguments, and delegates."""

from collections.abc import Collection, Sequence
from datetime import datetime

from idadmin.identity.mesh import NODE_TABLE, keys_of
from idadmin.stores import StoreConfig, check_text
from idadmin.stores.mesh.audit.checks import checks, examine
from idadmin.stores.mesh.browse import links, referrers, search
from idadmin.stores.mesh.browse.content import read_snapshots
from idadmin.stores.mesh.browse.folder import FolderPage, crumbs
from idadmin.stores.mesh.browse.history import NodeHistory
from idadmin.stores.mesh.browse.node import read_node
from idadmin.stores.mesh.query.finder import MeshFinder
from idadmin.stores.mesh.repair.actions import ACTIONS
from idadmin.stores.mesh.repair.merge import ONLY_COPIES
from idadmin.stores.mesh.repair.planner import MeshPlanner
from idadmin.stores.mesh.repair.version_collisions import split_run
from idadmin.stores.mesh.rules import RULES
from idadmin.stores.mesh.schema import doctor
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, split_place
from idadmin.stores.mesh.undo.planner import plan_undo
from idadmin.stores.postgres import Database, Transaction
from idadmin.stores.postgres.doctor import Survey
from idadmin.stores.postgres.store import PostgresStore
from idadmin.stores.types.faults import Check, Fault, Key
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.lookups import Lookup
from idadmin.stores.types.nodes import Browse, Fact, History, Hits, Link, Listing, Node, Scan, Snapshot
from idadmin.stores.types.plans import Plan, Undo
from idadmin.stores.types.queries import Finder, NodeQuery


class MeshStore(PostgresStore):
    kind = "mesh"
    marker = NODE_TABLE
    separator = "/"
    keeps_deleted = True
    finds_referrers = True
    rules = RULES
    actions = ACTIONS
    only_copies = ONLY_COPIES

    def __init__(self, config: StoreConfig, reader: Database) -> None:
        super().__init__(config, reader)
        self._partitions = PartitionCache(reader)

    def close(self) -> None:
        self._partitions.close()
        super().close()

    def crumbs(self, folder: str) -> list[Link]:
        return crumbs(folder)

    def browse(self, request: Browse) -> Listing:
        check_text(request.path)
        check_text(request.type, "type")
        return FolderPage(Reader(self.reader), self._partitions, request).listing()

    def node(self, address: str, place: str | None = None) -> Node:
        check_text(place or "", "place")
        return read_node(Reader(self.reader), self._partitions, check_text(address), place or None)

    def history(self, node: Node, cursor: str = "", backwards: bool = False) -> History:
        return self._history(node).page(cursor, backwards)

    def seek(self, node: Node, target: int | datetime) -> str:
        return self._history(node).seek(target)

    def snapshots(self, node: Node, refs: Sequence[str]) -> list[Snapshot]:
        reader = Reader(self.reader)
        return read_snapshots(reader, self._layout_with(reader, node.place).place(node.place), node.address, refs)

    def search(self, readings: Sequence[str]) -> Hits:
        return search.search(Reader(self.reader), self._partitions, [check_text(text, "search") for text in readings])

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        texts = [check_text(text, "search") for text in readings]
        return search.scan(Reader(self.reader), self._partitions, texts, after)

    def parse(self, text: str) -> list[Fact]:
        return search.parse(check_text(text))

    def look_up(self, texts: Sequence[str]) -> Lookup:
        return links.look_up(Reader(self.reader), self._partitions, texts)

    def referrers(self, address: str, after: str = "") -> Scan:
        return referrers.find_referrers(Reader(self.reader), self._partitions, check_text(address), after)

    def possible_keys(self, address: str) -> Sequence[Key]:
        return keys_of(check_text(address))

    def split_moved(self, table: str, recorded: Sequence[str]) -> tuple[Key, str]:
        return split_run(recorded)

    def finder(self, wanted: NodeQuery, background: bool = False) -> Finder:
        return MeshFinder(self.reader, self._partitions, wanted, background)

    def checks(self, rules: Collection[str]) -> list[Check]:
        return checks(Reader(self.reader, background=True), self._partitions, rules)

    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        reader = Reader(self.database(primary), background=True)
        return examine(reader, self._partitions, check_text(place, "place"), set(map(check_text, addresses)))

    def planner(self) -> MeshPlanner:
        return MeshPlanner(self._partitions)

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        return plan_undo(tx, entry, request)

    def survey(self, tx: Transaction) -> Survey:
        return doctor.survey(tx)

    def _history(self, node: Node) -> NodeHistory:
        reader = Reader(self.reader)
        layout = self._layout_with(reader, node.place)
        return NodeHistory(reader, layout, layout.place(node.place), node.address)

    def _layout_with(self, reader: Reader, place: str) -> Layout:
        return self._partitions.covering(reader, [split_place(check_text(place, "place"))[0]]).layout
