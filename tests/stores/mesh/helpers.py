"""The incident that most mesh tests start from, and short ways to audit, list and repair."""

from idadmin.stores.config import StoreConfig
from idadmin.stores.mesh.store import MeshStore
from idadmin.stores.postgres.connection import Database
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.nodes import Browse
from idadmin.stores.types.plans import Undo
from tests.support.repairs import repair_of
from tests.support.stores import audited, day

PATH = "Provider/OpenRouter/z-ai/glm-5.3"
FLAT = ("Provider/OpenRouter", "z-ai/glm-5.3")
SPLIT = ("Provider/OpenRouter/z-ai", "glm-5.3")
THIRD = ("Provider", "OpenRouter/z-ai/glm-5.3")
MODELS = "provider.mesh_nodes"
SIGNED = Signature("on-call", "a test")
ALL_RULES = [rule.name for rule in MeshStore.rules]


def opened(db, url=None, repair_url=None):
    url = url or db.url
    return MeshStore(StoreConfig("portal", url, repair_url or url), Database(url))


def model(db, key, version, at, **options):
    content = {"id": FLAT[1], "providerRef": FLAT[0], "day": at}
    by = "catalog-sync" if key == FLAT else "model-editor"
    return db.save(*key, version, content, at=day(at), by=by, node_type="LanguageModel", **options)


def incident(db):
    for at, (key, version) in enumerate([(FLAT, 1), (FLAT, 2), (SPLIT, 1), (SPLIT, 3), (SPLIT, 4)], 1):
        model(db, key, version, at)


def long_chain(db, key, first, last, start, step=1):
    """History rows one second apart from the day `start`."""
    db.sql(
        "INSERT INTO provider.mesh_node_history (namespace, id, version, last_modified, content) "
        "SELECT %s, %s, v, %s + v * interval '1 second', to_jsonb(v) FROM generate_series(%s::int, %s::int, %s::int) v",
        [*key, day(start), first, last, step],
    )


def audit(store, rules=ALL_RULES):
    faults = audited(store, rules)
    return {fault for fault in faults if fault.rule.name in rules}


def found(store, rules=ALL_RULES):
    return {(fault.rule.name, fault.place, fault.address) for fault in audit(store, rules)}


def listed(store, path, **options):
    """Every child of a folder, over all its pages."""
    children, after = [], ""
    while True:
        listing = store.browse(Browse(path, after, **options))
        children += listing.children
        if not (after := listing.next):
            return children


def carry_out(store, request):
    return store.engine.apply(request, store.engine.preview(request).id, SIGNED)


def repair(store, path=PATH, place=MODELS, **choices):
    return carry_out(store, repair_of(path, place, **choices))


def undo(store, applied, keep_later=False):
    return carry_out(store, Undo(applied.entry.id, keep_later))


def rows(db, table=MODELS):
    """Each row's key, version, and the day that `model` wrote into its content."""
    found = db.sql(f"SELECT namespace, id, version, content -> 'day' FROM {table}")
    return sorted(((namespace, id_), version, at) for namespace, id_, version, at in found)


def versions(db):
    return rows(db, "provider.mesh_node_history")
