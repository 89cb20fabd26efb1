"""Transactions on a store. Driver errors become StoreErrors here and nowhere else."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

import psycopg
from psycopg import errors, sql
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus
from psycopg.rows import namedtuple_row
from psycopg.types.string import TextLoader

from idadmin.stores.errors import (
    ConnectionLost,
    Forbidden,
    Interrupted,
    Rejected,
    StoreError,
    TimedOut,
    Unreachable,
    Unsupported,
)
from idadmin.stores.limits import AUDIT_SECONDS, PAGE_SECONDS
from idadmin.stores.pool_limit import Slots
from idadmin.stores.postgres import sockets
from idadmin.stores.postgres.urls import parameters
from idadmin.stores.retries import retrying
from idadmin.stores.watchdog import Watchdog


class Script(NamedTuple):
    """Statements that count as one query. Its result has the rows of them all."""

    statements: tuple[str, ...]
    text: str  # What a person should read.
    is_prepared: bool = False


def script(statements: Iterable[sql.Composable]) -> Script:
    texts = tuple(each.as_string() for each in statements)
    return Script(texts, ";\n".join(texts))


T = TypeVar("T")
Query = sql.Composable | str | Script
Connection = psycopg.Connection[Any]
Watch = Callable[[Connection, float], AbstractContextManager[None]]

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
INSTANT = ("BEGIN", "SET ", "COMMIT", "SAVEPOINT", "ROLLBACK", "RELEASE", "DO ")
PASSING = (errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure)
UNSUPPORTED = (errors.FeatureNotSupported, errors.ObjectNotInPrerequisiteState, errors.UndefinedFunction)
_DONE: WeakKeyDictionary[Connection, set[Hashable]] = WeakKeyDictionary()


class Result(NamedTuple):
    rows: list[Any]  # Named tuples. JSON comes as text.
    affected: int


class Transaction:
    """Sends statements, several to a round trip. Its BEGIN is the first that is queued."""

    def __init__(self, connection: Connection, begin: str, seconds: float, watch: Watch) -> None:
        self._connection = connection
        self._watch = watch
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

    def is_first(self, work: Hashable) -> bool:
        """Whether this connection is asked about this work for the first time."""
        done = _DONE.setdefault(self._connection, set())
        is_new = work not in done
        done.add(work)
        return is_new

    def rows(self, query: Query) -> list[Any]:
        return self.run(query)[0].rows

    def each(self, *queries: Query) -> list[list[Any]]:
        return [result.rows for result in self.run(*queries)]

    def run(self, *queries: Query) -> list[Result]:
        """One result for each query, which must be one statement or a Script."""
        if not queries:
            return []
        ending, self._ending = self._ending, []
        statements, self._queued = [*self._queued, *queries, *ending], [self._opening] if ending else []
        parts = list(map(_texts, statements))
        texts = list(chain(*parts))
        lengths = [len(part) for part in parts[-len(queries) - len(ending) :]]
        with self._translating(), self._connection.cursor() as cursor:
            with self._watch(self._connection, self._limit(texts)):
                cursor.execute(";\n".join(texts).encode())
            cursor.set_result(-sum(lengths))
            # A row number is None only for a statement that returns no rows; a SELECT may have no columns.
            results = (Result([] if c.rownumber is None else c.fetchall(), c.rowcount) for c in cursor.results())
            return [_total(list(islice(results, length))) for length in lengths[: len(queries)]]

    def _limit(self, statements: list[str]) -> float:
        """The store times each statement, and answers after the last. A page's limit is for all of them together."""
        if self._seconds <= PAGE_SECONDS:
            return self._seconds
        return self._seconds * max(1, sum(not text.startswith(INSTANT) for text in statements))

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
            kind = Unsupported if isinstance(error, UNSUPPORTED) else StoreError
            raise kind(f"The store answered with an error: {cause}.") from None


class Database:
    """A few connections to one URL.

    They are made in the caller's thread, unlike psycopg-pool's, so that a wrong password or a closed port reaches the
    operator at once and by name.
    """

    def __init__(self, url: str) -> None:
        self._parameters: dict[str, Any] = DEFAULTS | parameters(url) | {"client_encoding": "UTF8"}
        self._watchdog = Watchdog(self._answers)
        self._slots = Slots(self._watchdog)
        self._idle: list[Connection] = []

    @contextmanager
    def read(self, seconds: float = PAGE_SECONDS) -> Iterator[Transaction]:
        """One snapshot that cannot write."""
        with self._connection() as connection:
            yield Transaction(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", seconds, self._watch)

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
            watch = partial(self._watch, writing=True)
            yield Transaction(connection, "BEGIN ISOLATION LEVEL READ COMMITTED", seconds, watch)

    def close(self) -> None:
        """Close the idle connections. A later transaction opens a new one."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._slots.take():
            connection = self._reuse() or self._connect()
            try:
                yield connection
            finally:
                self._release(connection)

    @contextmanager
    def _watch(self, connection: Connection, seconds: float, writing: bool = False) -> Iterator[None]:
        try:
            with sockets.disconnector(connection) as disconnect, self._watchdog.watch(seconds, disconnect, writing):
                yield
        except ConnectionLost:
            connection.close()
            self.close()  # After a failover the idle ones are dead too, and each would cost another deadline.
            raise

    def _answers(self) -> bool:
        """A query follows the login, because a pooler answers that by itself."""
        try:
            with closing(self._open()) as connection:
                return sockets.answers(connection)
        except psycopg.Error as error:
            return not isinstance(error, errors.ConnectionTimeout)

    def _reuse(self) -> Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if not sockets.was_ended(connection):
                return connection
            connection.close()

    def _open(self) -> Connection:
        return psycopg.connect(autocommit=True, prepare_threshold=None, row_factory=namedtuple_row, **self._parameters)

    def _connect(self) -> Connection:
        try:
            with self._watchdog.watch_connect():
                connection = self._open()
        except psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
            raise Unreachable(f"Cannot connect to the store: {' '.join(cause.split())}.") from None
        connection.adapters.register_loader("json", TextLoader)
        connection.adapters.register_loader("jsonb", TextLoader)
        connection.adapters.register_loader("timestamptz", InstantLoader)
        connection.adapters.register_loader("timestamp", InstantLoader)
        return connection

    def _release(self, connection: Connection) -> None:
        try:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                with self._watch(connection, PAGE_SECONDS):
                    connection.execute("ROLLBACK")
        except (psycopg.Error, ConnectionLost):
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


def _texts(query: Query) -> tuple[str, ...]:
    if isinstance(query, Script):
        return query.statements
    return (query if isinstance(query, str) else query.as_string(),)


def _total(results: list[Result]) -> Result:
    if len(results) == 1:
        return results[0]
    return Result([row for each in results for row in each.rows], sum(max(each.affected, 0) for each in results))
