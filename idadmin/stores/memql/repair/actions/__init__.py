"""memQL's actions. A request that names none gets the first that applies. These two refuse a healthy node."""

from idadmin.stores.memql.repair.actions import merge, rekey

ACTIONS = (merge.ACTION, rekey.ACTION)
