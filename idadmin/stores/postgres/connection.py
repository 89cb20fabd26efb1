"""Transactions on a store. Driver errors become StoreErrors here and nowhere else."""

import re
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

import psycopg
from psycopg import errors, sql
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus
from psycopg.rows import namedtuple_row
from psycopg.types.string import TextLoader

from idadmin.stores.errors import ConnectionLost, Forbidden, Interrupted, Rejected, StoreError, TimedOut, Unavailable
from idadmin.stores.limits import AUDIT_SECONDS, PAGE_SECONDS
from idadmin.stores.pool_limit import Slots
from idadmin.stores.postgres.urls import parameters
from idadmin.stores.retries import retrying

T = TypeVar("T")
Query = sql.Composable | str
Connection = psycopg.Connection[Any]

DEFAULTS = {"application_name": "idadmin", "connect_timeout": "4", "keepalives_idle": "15", "tcp_user_timeout": "30000"}
# Only SET LOCAL, which PgBouncer allows. Fixed text forms make images and fingerprints the same for every login.
# With row_security off, a policy that would hide rows raises an error instead of making a store look clean.
SETTINGS = (
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; "
    "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL row_security = off; "
    "SET LOCAL jit = off; SET LOCAL idle_in_transaction_session_timeout = '60s'"
)
FIRST_INSTANT = datetime.min.replace(tzinfo=UTC)
LAST_INSTANT = datetime.max.replace(tzinfo=UTC)
PRIMARY_KEY = re.compile(r"_pkey\d*$")  # Only a writer can take a key that a plan has just seen free.
PASSING = (errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure)


class Result(NamedTuple):
    rows: list[Any]  # Named tuples. JSON comes as text.
    affected: int


class Transaction:
    """Sends statements, several to a round trip. Its BEGIN is the first that is queued."""

    def __init__(self, connection: Connection, begin: str, seconds: float) -> None:
        self._connection = connection
        self._seconds = seconds
        self._opening = f"{begin}; {SETTINGS}; SET LOCAL statement_timeout = {round(seconds * 1000)}"
        self._queued: list[Query] = [self._opening]
        self._ending: list[Query] = []

    def queue(self, *statements: Query) -> None:
        """Send these ahead of the next query, in its round trip. Each still runs by itself; their rows are dropped."""
        self._queued += statements

    def last(self) -> Self:
        """Let a reading transaction end in its next round trip, which saves one. A query after that begins another."""
        assert "READ ONLY" in self._opening
        self._ending = ["COMMIT"]
        return self

    def rows(self, query: Query) -> list[Any]:
        return self.run(query)[0].rows

    def each(self, *queries: Query) -> list[list[Any]]:
        return [result.rows for result in self.run(*queries)]

    def run(self, *queries: Query) -> list[Result]:
        """One result for each query, which must be one statement."""
        if not queries:
            return []
        ending, self._ending = self._ending, []
        statements, self._queued = [*self._queued, *queries, *ending], [self._opening] if ending else []
        with self._translating(), self._connection.cursor() as cursor:
            cursor.execute(";\n".join(map(_text, statements)).encode())
            cursor.set_result(-len(queries) - len(ending))
            # A row number is None only for a statement that returns no rows; a SELECT may have no columns.
            results = islice(cursor.results(), len(queries))
            return [Result([] if c.rownumber is None else c.fetchall(), c.rowcount) for c in results]

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            # The primary message only: the detail of a failed write quotes the row.
            cause = error.diag.message_primary or str(error).strip().partition("\n")[0]
            if self._connection.closed:
                raise ConnectionLost(f"The connection to the store was lost: {cause}.") from None
            if isinstance(error, PASSING):
                raise Interrupted(f"The store was busy: {cause}.") from None
            if isinstance(error, errors.UniqueViolation) and PRIMARY_KEY.search(error.diag.constraint_name or ""):
                raise Interrupted(f"A writer got in the way: {cause}. Nothing was changed.") from None
            if isinstance(error, (errors.IntegrityError, errors.RaiseException)):
                raise Rejected(
                    f"The store rejects this change: {cause}. Nothing was changed, and trying again will not help."
                ) from None
            if isinstance(error, errors.QueryCanceled):
                raise TimedOut(f"A query was cancelled or passed its limit of {self._seconds:g} s: {cause}.") from None
            if isinstance(error, errors.InsufficientPrivilege):
                raise Forbidden(
                    f"The store's login lacks a right: {cause}. `idadmin doctor` lists the grants."
                ) from None
            raise StoreError(f"The store answered with an error: {cause}.") from None


class Database:
    """A few connections to one URL.

    They are made in the caller's thread, unlike psycopg-pool's, so that a wrong password or a closed port reaches the
    operator at once and by name.
    """

    def __init__(self, url: str) -> None:
        self._parameters: dict[str, Any] = DEFAULTS | parameters(url) | {"client_encoding": "UTF8"}
        self._slots = Slots()
        self._idle: list[Connection] = []

    @contextmanager
    def read(self, seconds: float = PAGE_SECONDS) -> Iterator[Transaction]:
        """One snapshot that cannot write."""
        with self._connection() as connection:
            yield Transaction(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", seconds)

    def read_piece(self, read: Callable[[Transaction], T]) -> T:
        """One piece of a long job, read again if a replica cancels it."""

        def attempt() -> T:
            with self.read(AUDIT_SECONDS) as tx:
                return read(tx)

        return retrying(attempt)

    @contextmanager
    def write(self, seconds: float) -> Iterator[Transaction]:
        """Rolled back unless the caller runs COMMIT. READ COMMITTED, because a snapshot would predate the locks."""
        with self._connection() as connection:
            yield Transaction(connection, "BEGIN ISOLATION LEVEL READ COMMITTED", seconds)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._slots.take():
            connection = self._reuse() or self._connect()
            try:
                yield connection
            finally:
                self._release(connection)

    def _reuse(self) -> Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if not _was_ended(connection):
                return connection
            connection.close()

    def _connect(self) -> Connection:
        try:
            connection = psycopg.connect(
                autocommit=True, prepare_threshold=None, row_factory=namedtuple_row, **self._parameters
            )
        except psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
            raise Unavailable(f"Cannot connect to the store: {' '.join(cause.split())}.") from None
        connection.adapters.register_loader("json", TextLoader)
        connection.adapters.register_loader("jsonb", TextLoader)
        connection.adapters.register_loader("timestamptz", InstantLoader)
        connection.adapters.register_loader("timestamp", InstantLoader)
        return connection

    def _release(self, connection: Connection) -> None:
        try:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                connection.execute("ROLLBACK")
        except psycopg.Error:
            connection.close()
        else:
            self._idle.append(connection)


class InstantLoader(Loader):
    """Reads a time in UTC. .NET writes its unset date as -infinity, which becomes Python's first instant."""

    def load(self, data: Buffer) -> datetime:
        text = str(data, "ascii")
        try:
            return datetime.fromisoformat(text).replace(tzinfo=UTC)
        except ValueError:
            return FIRST_INSTANT if text.startswith("-") or text.endswith("BC") else LAST_INSTANT


def _text(query: Query) -> str:
    return query if isinstance(query, str) else query.as_string()


def _was_ended(idle: Connection) -> bool:
    """An idle connection has something to read only when the server has said goodbye."""
    poll = select.poll()  # Unlike select(), it takes descriptors above 1,023.
    poll.register(idle, select.POLLIN)
    return bool(poll.poll(0))
