"""SQL that saves rows and key mappings in the journal, and reads them back for an undo.

An image maps each column to its text form, which keeps JSON null, 1.10 and vectors as they were. It never leaves the
server. In `where` and `only_copy`, the table goes by `t`. A label tells one plan's sets of images apart.
"""

from functools import lru_cache

from psycopg import sql

from idadmin.stores.engine.journal import query
from idadmin.stores.postgres import Table, as_texts, compose, joined

Condition = sql.Composable | bool

THIS_ENTRY = sql.SQL("current_setting('idadmin.entry')")  # The journal entry of the running repair or undo.


def image_of(table: Table, alias: str = "t") -> sql.SQL:
    return _image(tuple(table.written), alias)


def save(table: Table, where: sql.Composable, label: str, only_copy: Condition = False) -> sql.SQL:
    """Copy rows that are about to be overwritten. Pruning spares those that are an `only_copy`."""
    return _journaling("save_images", table, where, label, only_copy)


def delete(table: Table, where: sql.Composable, label: str, only_copy: Condition = False) -> sql.SQL:
    """Delete rows and keep their images, in one statement."""
    return _journaling("delete_rows", table, where, label, only_copy)


def saved(table: Table, entry: str | sql.Composable, label: str, columns: list[str]) -> sql.SQL:
    """A SELECT of these columns of the rows that an entry saved."""
    typed = _typed(tuple((name, table.columns[name].type) for name in columns))
    return query("saved_rows", columns=typed, entry=entry, relation=str(table), label=label)


def save_moves(table: Table, mapping: sql.Composable) -> sql.SQL:
    """Record what `mapping` selects: an old and a new key, both as text arrays."""
    return query("save_moves", relation=str(table), mapping=mapping)


def saved_moves(table: Table, entry: str | sql.Composable) -> sql.SQL:
    """A SELECT of `old_key` and `new_key`."""
    return query("saved_moves", entry=entry, relation=str(table))


# Quoting each column anew for every repair of a batch would cost more than running the statement.
@lru_cache
def _image(columns: tuple[str, ...], alias: str) -> sql.SQL:
    return compose("jsonb_object({}::text[], ARRAY[{}])", list(columns), as_texts(alias, columns))


@lru_cache
def _typed(columns: tuple[tuple[str, str], ...]) -> sql.SQL:
    form = sql.SQL("(image ->> {})::{} AS {}")
    typed = (form.format(name, sql.SQL(type_), sql.Identifier(name)) for name, type_ in columns)
    return joined(typed)


def _journaling(name: str, table: Table, where: sql.Composable, label: str, only_copy: Condition) -> sql.SQL:
    image = image_of(table)
    return query(name, table=table.sql, relation=str(table), label=label, only_copy=only_copy, image=image, where=where)
