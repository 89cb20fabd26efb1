"""The plain data that crosses a store's interface."""

from idadmin.stores.types.engine import *
from idadmin.stores.types.faults import *
from idadmin.stores.types.journal import *
from idadmin.stores.types.lookups import *
from idadmin.stores.types.nodes import *
from idadmin.stores.types.plans import *
from idadmin.stores.types.queries import *
from idadmin.stores.types.reverts import *
