"""Two actions that idadmin does not ship. They show that an action needs nothing but its own module.

`python -m tests.stores.engine.sample_actions` is the `idadmin` command with both registered.
"""

from dataclasses import replace
from datetime import timedelta

from idadmin.identity.mesh import keys_of, schema_of
from idadmin.stores import registry
from idadmin.stores.engine import rows, writes
from idadmin.stores.engine.writes import Write
from idadmin.stores.memql.repair import writer as memql
from idadmin.stores.memql.store import MemqlStore
from idadmin.stores.mesh.repair import writer as mesh
from idadmin.stores.mesh.store import MeshStore
from idadmin.stores.postgres.catalog import describe
from idadmin.stores.postgres.queries import compose
from idadmin.stores.types.plans import Action, Choice, Parameter

DESTINATION = Parameter("destination", "text", "The new path", "The path that the node moves to.")


def move(context):
    """Move a mesh node to another path, which may be in another partition."""
    tx, table = context.tx, context.described.table
    path = context.repair.choices.get(DESTINATION.name, "Acme/moved")
    [other] = describe(tx, [(schema_of(path), table.name)]).values()
    old = mesh.row_key(table, context.winner.key)
    source = rows.select(table, rows.matching(old), "*")
    copy = Write(other, None, mesh.row_key(other, keys_of(path)[-1]), rows.as_they_are(other.written), source)
    sentence = f"Move {context.repair.address} to {path}."
    plan = writes.plan(tx, mesh.WRITER, context.repair, "move", sentence, [copy, Write(table, old, None)])
    return replace(plan, choices=(*plan.choices, Choice(DESTINATION, path)))


def republish(context):
    """Append a copy of a memQL node's first version, which makes it the current one."""
    tx, place, id = context.judge.tx, context.judge.place, context.repair.address
    [table] = describe(tx, [("public", "MemoryNodes")]).values()
    [(first, last)] = tx.rows(rows.select(table, compose("id = {}", id), 'min("createdAt"), max("createdAt")'))
    source = rows.select(table, rows.matching(memql.row_key(place.concept, id, first)), "*")
    key = memql.row_key(place.concept, id, last + timedelta(microseconds=1))
    write = Write(table, None, key, rows.as_they_are(table.written), source)
    return writes.plan(tx, memql.WRITER, context.repair, "republish", f"Republish the first version of {id}.", [write])


def register(set_attribute=setattr):
    moving = Action("move", lambda context: bool(context.node.live), move, (DESTINATION,), is_default=False)
    republishing = Action("republish", lambda context: True, republish, is_default=False)
    set_attribute(MeshStore, "actions", (*MeshStore.actions, moving))
    set_attribute(MemqlStore, "actions", (*MemqlStore.actions, republishing))
    if DESTINATION not in registry.PARAMETERS:
        registry.PARAMETERS.append(DESTINATION)


if __name__ == "__main__":
    register()
    from manage import main

    main()
