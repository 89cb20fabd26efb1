"""A store's two connections: one for reading, and one to the primary of the same database for repairs."""

from idadmin.stores import Refused, StoreConfig
from idadmin.stores.postgres import catalog
from idadmin.stores.postgres.connection import Database


class Pair:
    def __init__(self, config: StoreConfig, reader: Database) -> None:
        self.config, self.reader = config, reader
        self.repairer = Database(config.repair_url) if config.repair_url else None
        self.unverified = self.repairer or reader
        self._can_write = False

    def primary(self) -> Database:
        """Return the connection that never lags, once it has proved to reach the database that is being read."""
        if self.config.repair_url not in ("", self.config.url):
            self._verify(writing=False)
        return self.unverified

    def writer(self, verify: bool = False) -> Database:
        """Return it for writing. It is verified on first use, and again on request."""
        self.config.require_writable()
        if verify or not self._can_write:
            self._verify(writing=True)
            self._can_write = True
        return self.unverified

    def close(self) -> None:
        self.reader.close()
        self.unverified.close()

    def _verify(self, writing: bool) -> None:
        if problem := catalog.mismatch(self.reader, self.unverified, writing):
            self._can_write = False
            raise Refused(problem)
