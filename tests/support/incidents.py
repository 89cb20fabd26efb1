"""Small incidents, and short ways to audit and repair them, for tests above the stores."""

from idadmin.findings import audits
from idadmin.findings.models import Finding
from idadmin.jobs.running import Run
from idadmin.repairs import references
from idadmin.stores.types.plans import Undo
from tests.support.repairs import apply_plan, repair_of

AGENT = "v1:agents:agent"
LONG_AGO = "2025-01-01T00:00Z"


def model(db, name, namespace="Provider/Router", version=1, at="2025-01-01T00:00Z", **options):
    """Save the model `vendor/<name>` under its right key, or under a wrong one if the namespace ends in /vendor."""
    id = name if namespace.endswith("/vendor") else f"vendor/{name}"
    content = {"id": f"vendor/{name}", "providerRef": "Provider/Router", "revision": version}
    db.save(namespace, id, version, content, at=at, node_type="LanguageModel", **options)
    return f"Provider/Router/vendor/{name}"


def stray(db, name, version=2, at="2025-02-01T00:00Z"):
    """What the faulty writer does."""
    return model(db, name, "Provider/Router/vendor", version, at, by="catalog-sync")


def duplicate(db, name="m"):
    """A duplicate path that is safe to merge."""
    model(db, name)
    return stray(db, name)


def legacy(db, name="a1", prefix="default", at=LONG_AGO, **payload):
    db.append(AGENT, f"{prefix}:{AGENT}:{name}", {"title": "Agent", **payload}, at=at, by="old-engine")
    return f"{prefix}:{AGENT}:{name}"


def audit(store, *rules, throttle=100, watcher=None):
    return Run(audits.start(store.name, "tester", rules, throttle, here=True), watcher).execute(audits.run_audit)


def statuses():
    return dict(Finding.objects.values_list("address", "status"))


def repair(store, address, by="tester", **choices):
    return carry_out(store, repair_of(address, **choices), by)


def undo(store, entry, keep_later=False):
    return carry_out(store, Undo(entry.id, keep_later), "tester")


def carry_out(store, request, by):
    plan = store.engine.preview(request)
    search = references.Search.run(store, plan.references.searched, lambda done, note: None)
    return apply_plan(store, request, plan.id, by, "a test", search=search)


def store_variables(name, db, writable=True):
    variable = f"IDADMIN_STORE_{name.upper()}"
    return {f"{variable}_URL": db.url} | ({f"{variable}_REPAIR_URL": db.url} if writable else {})


def overwritten(db, name, by="deploy-7", at="2025-02-01T00:00Z", **broken):
    """A duplicate whose content does not name its key, and whose stray row is newer and switched off."""
    db.save("Acme", f"jobs/{name}", 1, {"enabled": True, "password": "first-secret"}, at=LONG_AGO, by="ana")
    db.save("Acme/jobs", name, 2, {"enabled": False, "password": "first-secret"} | broken, at=at, by=by)
    return f"Acme/jobs/{name}"


def lost(db, name):
    """A duplicate that somebody has deleted, which took both of its rows."""
    db.delete(path := overwritten(db, name))
    return path
