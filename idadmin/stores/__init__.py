"""The only code that talks to an inspected database. The rest of idadmin sees a `Store`, its errors and its limits."""

from idadmin.stores.base import Store as Store
from idadmin.stores.config import StoreConfig as StoreConfig
from idadmin.stores.cursors import *
from idadmin.stores.errors import *
from idadmin.stores.limits import *
from idadmin.stores.retries import retrying as retrying
