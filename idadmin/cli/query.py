"""`idadmin query`"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated

import typer

from idadmin.cli import options, output
from idadmin.cli.jobs import progress_bar
from idadmin.config.stores import get_store
from idadmin.query import exports
from idadmin.query.matches import MASKED_NOTE, Match, matching_nodes
from idadmin.query.terms import field_name, join_arguments, read_query
from idadmin.stores import Store, StoreError
from idadmin.stores.types import NodeQuery, Position
from idadmin.text.phrases import counted, instant

STOPPED = "It was stopped there."
HEADER = ("place", "address", "type", "name", "version", "author", "written")


def query(
    name: options.StoreName,
    terms: Annotated[list[str], typer.Argument(metavar="TERMS", help="Such as 'type:Invoice content.status=late'.")],
    field: Annotated[
        list[str] | None, typer.Option(metavar="content.X", help="Also print this. May be repeated.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=sys.maxsize, metavar="N", help="Stop after so many.")] = None,
    format: Annotated[output.Format, typer.Option(case_sensitive=False)] = output.Format.table,
    sql: Annotated[bool, typer.Option("--sql", help="Print the query's SQL instead of running it.")] = False,
) -> None:
    """Print the nodes that match all terms, with secrets masked.

    The terms are under:FOLDER, type:TYPE, author:NAME, after:TIME, before:TIME, content.FIELD=VALUE,
    content.FIELD~PART, refers:ADDRESS, is:deleted, is:faulty, and words of an address or a name.

    Exits with 0, also if nothing matches, and with 2 if not everything could be read.
    """
    wanted = read_query(join_arguments(terms), field or ())
    store = get_store(name)
    try:
        if sql:
            sys.stdout.writelines(exports.as_statements(store.finder(wanted, background=True)))
        else:
            _Run(store, wanted, limit).print(format)
        sys.stdout.flush()
    except BrokenPipeError:  # Such as `| head`. Python would flush again at its exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Run:
    def __init__(self, store: Store, wanted: NodeQuery, limit: int | None) -> None:
        self._store, self._wanted, self._limit = store, wanted, limit
        self._found = 0
        self._covered = "Nothing was read."
        self._problem = ""

    def print(self, format: output.Format) -> None:
        wanted, matches = self._wanted, self._matches(output.MEASURED_ROWS if format == output.Format.table else 1)
        try:
            if format == output.Format.table:
                output.table([*HEADER, *map(field_name, wanted.fields)], map(_cells, matches))
            else:
                sys.stdout.writelines(exports.FORMATS[format](wanted, matches))
        except KeyboardInterrupt:  # While a line was being written.
            self._problem = STOPPED
        at_limit = " The limit was reached, so more may match." if self._found == self._limit else ""
        note = f" {MASKED_NOTE}" if wanted.tests or wanted.refers else ""
        problem = f" {self._problem}" if self._problem else ""
        output.say(f"{self._store.name}: {counted(self._found, 'node')}. {self._covered}{at_limit}{problem}{note}")
        if self._problem:
            raise typer.Exit(output.COULD_NOT_RUN)

    def _matches(self, first_printed: int) -> Iterator[Match]:
        """Yield the matches. An error or Ctrl-C ends them, so that what was found is still printed."""
        with ExitStack() as showing:
            bar = showing.enter_context(progress_bar())

            def watch(position: Position) -> None:
                self._covered = position.covered
                bar(position.progress, f"{self._found:,} found. {position.covered}")

            try:
                for match in matching_nodes(self._store, self._wanted, self._limit, watch):
                    self._found, self._covered = self._found + 1, match.position.covered
                    if self._found == first_printed and sys.stdout.isatty():
                        showing.close()  # The bar would overwrite the rows.
                    yield match
            except KeyboardInterrupt:
                self._problem = STOPPED
            except StoreError as error:
                self._problem = str(error)


def _cells(match: Match) -> list[str]:
    row = match.row
    cells = [row.place, row.address, row.type, row.name, row.version, row.author, instant(row.written)]
    return [*cells, *map(exports.as_text, match.values)]
