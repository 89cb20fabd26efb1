"""What the PostgreSQL stores share: connections, queries and the catalog."""

from idadmin.stores.postgres.catalog import *
from idadmin.stores.postgres.connection import *
from idadmin.stores.postgres.prepared import prepared as prepared
from idadmin.stores.postgres.queries import *
