"""A mesh's actions. A request that names none gets the first that applies."""

from idadmin.stores.mesh.repair.actions import lift, merge, rekey, restore, revert

ACTIONS = (restore.ACTION, merge.ACTION, rekey.ACTION, lift.ACTION, revert.ACTION)
