"""A mesh, as the rest of idadmin sees it."""

from idadmin.identity.mesh import NODE_TABLE
from idadmin.stores.mesh.rules import RULES
from idadmin.stores.postgres.store import PostgresStore


class MeshStore(PostgresStore):
    kind = "mesh"
    marker = NODE_TABLE
    separator = "/"
    keeps_vanished = True
    rules = RULES
