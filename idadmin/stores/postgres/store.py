"""What the stores in PostgreSQL have in common."""

from abc import abstractmethod
from datetime import timedelta
from functools import cached_property
from typing import Any, ClassVar

from psycopg import sql

from idadmin.stores import AUDIT_SECONDS, Store, StoreConfig
from idadmin.stores.engine.engine import Planner, PostgresEngine
from idadmin.stores.engine.journal import MARKED, PostgresJournal
from idadmin.stores.postgres import catalog, doctor
from idadmin.stores.postgres.connection import Database, Transaction
from idadmin.stores.postgres.pair import Pair
from idadmin.stores.types import Diagnosis, Entry, Plan, Undo


class PostgresStore(Store):
    marker: ClassVar[str]  # A database with a table of this name is of this kind.
    only_copies: ClassVar[sql.Composable] = MARKED  # The condition for an image `i` that pruning spares.

    def __init__(self, config: StoreConfig, reader: Database) -> None:
        super().__init__(config)
        self.reader = reader
        self._pair = Pair(config, reader)

    @abstractmethod
    def planner(self) -> Planner[Any]: ...

    @abstractmethod
    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan: ...

    @abstractmethod
    def survey(self, tx: Transaction) -> doctor.Survey: ...

    def database(self, primary: bool) -> Database:
        return self._pair.primary() if primary else self.reader

    @cached_property
    def journal(self) -> PostgresJournal:
        return PostgresJournal(self._pair, self.only_copies)

    @cached_property
    def engine(self) -> PostgresEngine:
        return PostgresEngine(self._pair, self.journal, self.planner(), self.actions, self.plan_undo)

    def lag(self) -> timedelta | None:
        return catalog.lag(self.reader)

    def diagnose(self) -> Diagnosis:
        with self.reader.read(AUDIT_SECONDS) as tx:
            survey = self.survey(tx)
        return doctor.diagnose(self.name, survey, self.reader, self._pair.repairer)

    def close(self) -> None:
        self._pair.close()
