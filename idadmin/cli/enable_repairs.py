"""`idadmin enable-repairs`"""

from typing import Annotated

import typer

from idadmin.cli.options import StoreName, actor
from idadmin.cli.output import say
from idadmin.config.stores import get_store
from idadmin.repairs import service
from idadmin.stores import Forbidden


def enable_repairs(
    name: StoreName,
    print_sql: Annotated[bool, typer.Option("--print", help="Print the SQL for an administrator to run.")] = False,
) -> None:
    """Create the journal inside a store: the schema idadmin_journal."""
    store = get_store(name)
    if print_sql:
        print(f"BEGIN;\n{store.journal.definition()}\nCOMMIT;")
        return
    try:
        created = service.enable(actor(), store)
    except Forbidden:
        raise Forbidden(
            "The repair login may not create a schema. Have an administrator run the SQL from --print."
        ) from None
    say(f"Created the journal in {store.name}." if created else f"{store.name} has its journal already.")
