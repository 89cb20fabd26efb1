"""What the stores in PostgreSQL have in common."""

from abc import abstractmethod
from datetime import timedelta
from functools import cached_property
from typing import ClassVar

from idadmin.stores.base import Store
from idadmin.stores.config import StoreConfig
from idadmin.stores.engine.engine import Engine, Planner
from idadmin.stores.limits import AUDIT_SECONDS
from idadmin.stores.postgres import catalog, doctor
from idadmin.stores.postgres.connection import Database, Transaction
from idadmin.stores.types.nodes import Diagnosis


class PostgresStore(Store):
    marker: ClassVar[str]  # A database with a table of this name is of this kind.

    def __init__(self, config: StoreConfig, reader: Database) -> None:
        super().__init__(config)
        self.reader = reader
        self._repairer = Database(config.repair_url) if config.repair_url else None

    @abstractmethod
    def planner(self) -> Planner: ...

    @abstractmethod
    def survey(self, tx: Transaction) -> doctor.Survey: ...

    def database(self, primary: bool) -> Database:
        return self.engine.primary() if primary else self.reader

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.config, self.planner(), self.reader, self._repairer)

    def lag(self) -> timedelta | None:
        with self.reader.read() as tx:
            return catalog.lag(tx.last())

    def diagnose(self) -> Diagnosis:
        with self.reader.read(AUDIT_SECONDS) as tx:
            survey = self.survey(tx)
        return doctor.diagnose(self.name, survey, self.reader, self._repairer)

    def close(self) -> None:
        self.reader.close()
        if self._repairer:
            self._repairer.close()
