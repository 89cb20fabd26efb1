"""Requests and actors, written briefly."""

from dataclasses import fields, replace

from idadmin.accounts.roles import Actor, Role
from idadmin.repairs import service
from idadmin.repairs.approvals import Consent
from idadmin.stores.types.plans import Repair

FIELDS = {field.name for field in fields(Repair)}


def repair_of(address, place=None, **options):
    """An option that is no field of a request is a choice, such as `to`."""
    choices = {name: value for name, value in options.items() if name not in FIELDS and value}
    return Repair(address, place, choices, **{name: value for name, value in options.items() if name in FIELDS})


def choosing(repair, **choices):
    return replace(repair, choices={**repair.choices, **choices})


def operator(name="tester"):
    return Actor(name, Role.OPERATOR)


def apply_plan(store, request, plan_id, by="tester", reason="why", search=None):
    return service.apply(operator(by), store, request, Consent(plan_id, reason), search)


def addresses(plan):
    return tuple(target.address for target in plan.targets)
