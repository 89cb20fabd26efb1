"""memQL's actions. A request that names none gets the first that applies. Those refuse a healthy node."""

from idadmin.stores.memql.repair.actions import merge, rekey, revert

ACTIONS = (merge.ACTION, rekey.ACTION, revert.ACTION)
