"""Read transactions over Bolt. Driver errors become StoreErrors here and nowhere else.

The driver is an extra and slow to import, so only the opening of a store imports this module.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from idadmin.stores import ConnectionLost, Forbidden, Interrupted, StoreError, TimedOut, Unavailable, Unreachable
from idadmin.stores.graph.schema.bolt.urls import Location
from idadmin.stores.pool_limit import POOL_SIZE, Slots
from idadmin.stores.watchdog import Watchdog

T = TypeVar("T")

CONNECT_SECONDS = 4
FETCH_SIZE = 250  # The most events whose content is in memory at once, for each connection.


class Graph:
    """A small connection pool for one database."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._watchdog, self._slots = _guards(location)
        with self._connecting():
            self._driver = _driver(location)

    def read(self, query: str, seconds: float, convert: Callable[[Any], T], /, **parameters: Any) -> list[T]:
        """Run a query in a transaction of its own. Records are converted as they arrive, and not kept."""
        with self._slots.take(), _session(self._driver, self._location) as session:
            with self._watchdog.watch(CONNECT_SECONDS, partial(_disconnect, session)), self._connecting():
                tx = session.begin_transaction(timeout=seconds)
            with self._watchdog.watch(seconds, partial(_disconnect, session)), self._translating(seconds), tx:
                return [convert(record) for record in tx.run(query, parameters)]

    def agent(self) -> str:
        """Return the server's name and version."""
        with self._slots.take(), self._watchdog.watch_connect(), self._connecting():
            return self._driver.get_server_info().agent

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _connecting(self) -> Iterator[None]:
        failed = f"Cannot connect to the store at {self._location.server}"
        try:
            yield
        except exceptions.AuthError:
            raise Unavailable(f"{failed}: it refused the user name or password.") from None
        except (exceptions.Neo4jError, exceptions.DriverError, OSError, ValueError) as error:
            raise Unreachable(f"{failed}: {_cause(error)}.") from None

    @contextmanager
    def _translating(self, seconds: float) -> Iterator[None]:
        try:
            yield
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, OSError) as error:
            raise ConnectionLost(f"The connection to the store was lost: {_cause(error)}.") from None
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            code = getattr(error, "code", None) or ""
            if ".TransactionTimedOut" in code:
                raise TimedOut(f"A query passed its limit of {seconds:g} s.") from None
            if ".Security." in code:
                raise Forbidden(f"The store's login lacks a right: {_cause(error)}.") from None
            if error.is_retryable():
                raise Interrupted(f"The store was busy: {_cause(error)}.") from None
            raise StoreError(f"The store answered with an error: {_cause(error)}.") from None


@cache
def _guards(location: Location) -> tuple[Watchdog, Slots]:
    """Shared by the attempts to open a store, so that its pool limit and its watchdog hold for them too."""
    watchdog = Watchdog(partial(_answers, location))
    # The driver has one limit for connecting and for waiting on its pool. A busy pool deserves a longer one.
    return watchdog, Slots(watchdog)


def _driver(location: Location) -> neo4j.Driver:
    return neo4j.GraphDatabase.driver(
        location.uri,
        auth=(location.user, location.password) if location.user else None,
        user_agent=f"idadmin/{version('idadmin')}",
        max_connection_pool_size=POOL_SIZE,
        connection_timeout=CONNECT_SECONDS,
        connection_acquisition_timeout=CONNECT_SECONDS,
        liveness_check_timeout=0,
        notifications_min_severity="OFF",
        telemetry_disabled=True,
    )


def _session(driver: neo4j.Driver, location: Location) -> neo4j.Session:
    return driver.session(database=location.database, default_access_mode=neo4j.READ_ACCESS, fetch_size=FETCH_SIZE)


def _disconnect(session: neo4j.Session) -> None:
    """The driver has no read timeout that a client can set, and no public way to wake a thread that waits."""
    if connection := session._connection:
        connection.socket.close()


def _answers(location: Location) -> bool:
    """The driver has many errors for a timeout, so the time that it took tells one from a refusal."""
    started = time.monotonic()
    with suppress(exceptions.Neo4jError, exceptions.DriverError, OSError, ValueError), _driver(location) as driver:
        driver.verify_connectivity()
        return True
    return time.monotonic() - started < CONNECT_SECONDS


def _cause(error: BaseException) -> str:
    """Return the server's message, or else the root cause of the failure to reach it."""
    if isinstance(error, exceptions.Neo4jError):
        return (error.message or "").strip().partition("\n")[0].rstrip(".")
    if earlier := error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__:
        return _cause(earlier)
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
