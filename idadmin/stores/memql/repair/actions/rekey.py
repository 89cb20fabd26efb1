"""Rekey: move an id's versions, heartbeat and vectors to an id that has no rows."""

from idadmin.stores.memql.repair.actions import merge
from idadmin.stores.types import Action

ACTION = Action("rekey", lambda context: not merge.applies(context), merge.plan, merge.ACTION.parameters)
