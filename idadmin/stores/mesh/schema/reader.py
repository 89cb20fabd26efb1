"""Short reads. Planning a query locks every index of its table, so a transaction keeps to a few tables."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

from idadmin.batching import batched
from idadmin.stores.errors import ConnectionLost, Forbidden, StoreError, TimedOut, Unavailable
from idadmin.stores.postgres.connection import Database, Query, Transaction

T = TypeVar("T")
Rows = list[Any]

TABLES_AT_ONCE = 12
MOST_NAMED = 10
# Every query here is written for an index, which statistics skewed by one huge folder or node must not rule out.
SETTINGS = ("SET LOCAL enable_seqscan = off", "SET LOCAL enable_bitmapscan = off", "SET LOCAL lock_timeout = '300ms'")
WHOLE_STORE_ERRORS = (ConnectionLost, TimedOut, Unavailable)


class Asks(Protocol):
    def each(self, *queries: Query) -> list[Rows]: ...


class Reader:
    """Reads for one page or job. Each call is one snapshot and one round trip."""

    def __init__(self, database: Database, patient: bool = False) -> None:
        self._database = database
        self.patient = patient  # A job's reads may take longer, and are tried again.
        self.notes: dict[str, str] = {}
        self._denied: set[str] = set()

    def each(self, *queries: Query) -> list[Rows]:
        def read(tx: Transaction) -> list[Rows]:
            tx.queue(*SETTINGS)
            return tx.last().each(*queries)

        if not queries:
            return []
        if self.patient:
            return self._database.read_piece(read)
        with self._database.read() as tx:
            return read(tx)

    def gather(self, questions: Mapping[T, Sequence[Query]]) -> dict[T, list[Rows]]:
        """The answers of each table or place that can be read. Any other gets a note."""
        answers: dict[T, list[Rows]] = {}
        for batch in batched(questions, TABLES_AT_ONCE):
            try:
                results = iter(self.each(*(query for subject in batch for query in questions[subject])))
                answers |= {subject: [next(results) for _ in questions[subject]] for subject in batch}
            except StoreError as error:
                if len(batch) == 1 or isinstance(error, WHOLE_STORE_ERRORS):
                    self.excuse(batch[0], error)
                    continue
                for subject in batch:
                    answers |= self.gather({subject: questions[subject]})
        return answers

    def rows(self, questions: Mapping[T, Query]) -> dict[T, Rows]:
        """As `gather`, with one query for each."""
        answers = self.gather({subject: [query] for subject, query in questions.items()})
        return {subject: rows for subject, [rows] in answers.items()}

    def excuse(self, subject: object, error: StoreError) -> None:
        """Note that one table could not be read, unless the trouble is the whole store's."""
        if isinstance(error, WHOLE_STORE_ERRORS):
            raise error
        if isinstance(error, Forbidden):
            self.deny(subject)
        else:
            self.notes[str(subject)] = f"{subject} could not be read in full. {error}"

    def deny(self, subject: object) -> None:
        """A login that lacks one right tends to lack many, so they share a note."""
        self._denied.add(str(subject))
        names = ", ".join(sorted(self._denied)[:MOST_NAMED])
        more = f" and {len(self._denied) - MOST_NAMED:,} more" if len(self._denied) > MOST_NAMED else ""
        self.notes["rights"] = (
            f"The store's login lacks the rights to read all of {names}{more}, so nodes or history may be missing. "
            "`idadmin doctor` lists the grants."
        )
