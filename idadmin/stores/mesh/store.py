"""A mesh, as the rest of idadmin sees it."""

from collections.abc import Collection, Sequence

from idadmin.batching import batched
from idadmin.content import Content
from idadmin.identity.mesh import NODE_TABLE, folder_of, keys_of, prefix_of, schema_of
from idadmin.stores.config import StoreConfig
from idadmin.stores.engine import pruning
from idadmin.stores.errors import StoreError
from idadmin.stores.limits import check_text
from idadmin.stores.mesh.audit import checks as audit
from idadmin.stores.mesh.browse import folder as browse
from idadmin.stores.mesh.browse import node, search
from idadmin.stores.mesh.browse.node import history
from idadmin.stores.mesh.judge.columns import DROPPED
from idadmin.stores.mesh.judge.judge import Examiner
from idadmin.stores.mesh.repair.actions import ACTIONS
from idadmin.stores.mesh.repair.planner import MeshPlanner
from idadmin.stores.mesh.rules import RULES
from idadmin.stores.mesh.schema import doctor
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, read_layout, split_place
from idadmin.stores.mesh.undo.planner import plan_undo
from idadmin.stores.postgres.connection import Database, Transaction
from idadmin.stores.postgres.doctor import Survey
from idadmin.stores.postgres.queries import compose
from idadmin.stores.postgres.store import PostgresStore
from idadmin.stores.types.faults import Check, Fault, Key
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Browse, Fact, History, Link, Listing, Node, Row, Scan
from idadmin.stores.types.plans import Plan, Undo


class MeshStore(PostgresStore):
    kind = "mesh"
    marker = NODE_TABLE
    separator = "/"
    keeps_vanished = True
    rules = RULES
    actions = ACTIONS
    only_copies = compose("({} OR {})", pruning.MARKED, DROPPED)

    def __init__(self, config: StoreConfig, reader: Database) -> None:
        super().__init__(config, reader)
        self._directory = Directory(reader)

    def close(self) -> None:
        self._directory.close()
        super().close()

    def crumbs(self, folder: str) -> list[Link]:
        links = []
        while folder:
            parent = folder_of(folder)
            links.append(Link(folder.removeprefix(prefix_of(parent)), folder))
            folder = parent
        return links[::-1]

    def browse(self, request: Browse) -> Listing:
        check_text(request.path)
        check_text(request.type, "type")
        return browse.browse(Reader(self.reader), self._directory, request)

    def node(self, address: str, place: str | None = None) -> Node:
        check_text(place or "", "place")
        return node.node(Reader(self.reader), self._directory, check_text(address), place or None)

    def history(self, node: Node, after: str = "") -> History:
        reader = Reader(self.reader)
        layout = self._layout_with(reader, node.place)
        return history(reader, layout, layout.place(node.place), node.address, after)

    def content(self, place: str, ref: str) -> Content:
        reader = Reader(self.reader)
        return node.content(reader, self._layout_with(reader, place).place(place), ref)

    def search(self, readings: Sequence[str]) -> list[Row]:
        return search.search(Reader(self.reader), self._directory, [check_text(text, "search") for text in readings])

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        texts = [check_text(text, "search") for text in readings]
        return search.scan(Reader(self.reader), self._directory, texts, after)

    def parse(self, text: str) -> list[Fact]:
        return search.parse(check_text(text))

    def possible_keys(self, address: str) -> Sequence[Key]:
        return keys_of(check_text(address))

    def checks(self, rules: Collection[str]) -> list[Check]:
        reader = Reader(self.reader, patient=True)
        return audit.checks(Examiner(reader, read_layout(reader), self._directory), rules)

    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        reader = Reader(self.database(primary), patient=True)
        paths = sorted({check_text(address) for address in addresses})
        layout = read_layout(reader, {split_place(check_text(place, "place"))[0], *map(schema_of, paths)})
        if flaw := layout.flaw_of(place):
            raise StoreError(flaw)
        examiner, examined = Examiner(reader, layout, self._directory), layout.place(place)
        faults = (fault for batch in batched(paths, audit.JUDGED_AT_ONCE) for fault in examiner.faults(examined, batch))
        return list(dict.fromkeys(faults))

    def planner(self) -> MeshPlanner:
        return MeshPlanner(self._directory)

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        return plan_undo(tx, entry, request)

    def survey(self, tx: Transaction) -> Survey:
        return doctor.survey(tx)

    def _layout_with(self, reader: Reader, place: str) -> Layout:
        return self._directory.covering(reader, [split_place(check_text(place, "place"))[0]]).layout
