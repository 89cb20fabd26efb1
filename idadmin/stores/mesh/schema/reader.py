"""Short read transactions. Planning a query locks every index of its table, so each reads only a few tables."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

from idadmin.batching import batched
from idadmin.stores import ConnectionLost, Forbidden, StoreError, TimedOut, Unavailable
from idadmin.stores.postgres import Database, Query, Transaction
from idadmin.text.phrases import first_few

T = TypeVar("T")
Rows = list[Any]

TABLES_AT_ONCE = 12
MAX_NAMES = 10
# Every query here is written for an index, which statistics skewed by one huge folder or node must not rule out.
SETTINGS = ("SET LOCAL enable_seqscan = off", "SET LOCAL enable_bitmapscan = off", "SET LOCAL lock_timeout = '300ms'")
WHOLE_STORE_ERRORS = (ConnectionLost, TimedOut, Unavailable)


class QueryRunner(Protocol):
    def each(self, *queries: Query) -> list[Rows]: ...


class Reader:
    """Run the queries of one page or job. Each call is one snapshot and one round trip."""

    def __init__(self, database: Database, background: bool = False) -> None:
        self._database = database
        self.background = background  # A background job's reads have a longer timeout, and are retried.
        self.notes: dict[str, str] = {}
        self._forbidden: set[str] = set()

    @property
    def met_obstacle(self) -> bool:
        """Whether something that may pass soon, such as a lock, kept a table from being read."""
        return bool(self.notes.keys() - {"rights"})

    def each(self, *queries: Query) -> list[Rows]:
        def read(tx: Transaction) -> list[Rows]:
            tx.queue(*SETTINGS)
            return tx.last().each(*queries)

        if not queries:
            return []
        if self.background:
            return self._database.read_piece(read)
        with self._database.read() as tx:
            return read(tx)

    def gather(self, queries: Mapping[T, Sequence[Query]]) -> dict[T, list[Rows]]:
        """Run the queries of each table or place. One that cannot be read gets a note instead of results."""
        results: dict[T, list[Rows]] = {}
        for batch in batched(queries, TABLES_AT_ONCE):
            try:
                fetched = iter(self.each(*(query for subject in batch for query in queries[subject])))
                results |= {subject: [next(fetched) for _ in queries[subject]] for subject in batch}
            except StoreError as error:
                if len(batch) == 1 or isinstance(error, WHOLE_STORE_ERRORS):
                    self.note_unreadable(batch[0], error)
                    continue
                for subject in batch:
                    results |= self.gather({subject: queries[subject]})
        return results

    def rows(self, queries: Mapping[T, Query]) -> dict[T, Rows]:
        """Like `gather`, with one query for each table or place."""
        results = self.gather({subject: [query] for subject, query in queries.items()})
        return {subject: rows for subject, [rows] in results.items()}

    def note_unreadable(self, subject: object, error: StoreError) -> None:
        """Note that one table could not be read. Raise an error that concerns the whole store."""
        if isinstance(error, WHOLE_STORE_ERRORS):
            raise error
        if isinstance(error, Forbidden):
            self.note_forbidden(subject)
        else:
            self.notes[str(subject)] = f"{subject} could not be read in full. {error}"

    def note_forbidden(self, subject: object) -> None:
        """Add to the one note about missing privileges: a login that lacks one tends to lack many."""
        self._forbidden.add(str(subject))
        names = first_few(sorted(self._forbidden), MAX_NAMES)
        self.notes["rights"] = (
            f"The store's login lacks the rights to read all of {names}, so nodes or history may be missing. "
            "`idadmin doctor` lists the grants."
        )
