"""`idadmin report`"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from idadmin.cli import options
from idadmin.config.stores import get_store
from idadmin.repairs.report import facts, files


class Format(StrEnum):
    markdown = "markdown"
    addresses = "addresses"
    csv = "csv"


def report(
    name: options.StoreName,
    batch: Annotated[str, typer.Argument(metavar="BATCH", help="The batch's id.")],
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="The report, one address to a line, or each one's outcome.")
    ] = Format.markdown,
) -> None:
    """Print a batch's report, or its addresses."""
    sys.stdout.write(files.FILES[format].write(facts.gather(get_store(name), options.typed_id(batch)), None))
