"""One incident for every kind of repair. Each planted content has a mark of its own, so that a loss shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count

from idadmin.stores.types.plans import Repair
from tests.support.database import raw_json
from tests.support.repairs import repair_of

PATH = "Provider/Router/vendor/m"
FLAT, SPLIT, WIDE = ("Provider/Router", "vendor/m"), ("Provider/Router/vendor", "m"), ("Provider", "Router/vendor/m")
THREAD_PATH = "Acme/Doc/_Thread/a/b"
THREAD, THREAD_SPLIT = ("Acme/Doc/_Thread", "a/b"), ("Acme/Doc/_Thread/a", "b")
OLD_PATH = "Old/a/b"
OLD_FLAT, OLD_SPLIT = ("Old", "a/b"), ("Old/a", "b")

AGENT, USER, TASK, CLUSTER = "v1:agents:agent", "v1:identity:user", "v1:planner:task", "v1:cluster:node"
A1, LEGACY = f"{AGENT}:a1", f"default:{AGENT}:a1"
N1, LEGACY_N1 = f"{CLUSTER}:n1", f"default:{CLUSTER}:n1"
SHARED, TRAINER = f"{USER}:u1", f"{AGENT}:trainer-u1"
REFERRER = f"{TASK}:t1"

_marks = count(1)


def new_mark():
    return f"mark-{next(_marks)}"


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def content(mark=None, members=""):
    """With values that a trip through Python's JSON would change."""
    awkward = '"price": 1.10, "big": 123456789012345678901234567890, "none": null'
    return raw_json(f'{{{members}"mark": "{mark or new_mark()}", {awkward}}}')


def model(mark=None):
    return content(mark, '"id": "vendor/m", "providerRef": "Provider/Router", ')


def chain(db, key, days, table="mesh_nodes"):
    """Save a key's versions, given as {version: day}."""
    for version, at in days.items():
        db.save(*key, version, model(), at=day(at), node_type="LanguageModel", table=table)


def versions(db, id, days, concept=AGENT):
    for at in days:
        db.append(concept, id, content(), at=day(at))


def vector(db, id, field, value):
    db.sql(
        "INSERT INTO node_vectors (id, concept, vector_field, embedding) VALUES (%s, %s, %s, %s::real[])",
        [id, AGENT, field, [float(value), 0.1234567, 1e-7, 3.0]],
    )


def merge(db):
    chain(db, FLAT, {1: 0, 2: 1})
    chain(db, SPLIT, {1: 2, 3: 3, 4: 4})


def three_keys(db):
    chain(db, FLAT, {1: 0, 2: 3, 3: 6})
    chain(db, SPLIT, {1: 1, 2: 4})
    chain(db, WIDE, {2: 2, 7: 5})
    chain(db, WIDE, {7: 7})  # The same number again, which history skips.


def versions_schema(db):
    chain(db, OLD_FLAT, {1: 0, 2: 3})
    chain(db, OLD_SPLIT, {1: 1, 2: 2})


def satellite(db):
    chain(db, THREAD, {1: 0}, "threads")
    chain(db, THREAD_SPLIT, {2: 1}, "threads")


def wrong_split(db):
    chain(db, SPLIT, {1: 0, 2: 1})


def split_history(db):
    chain(db, FLAT, {1: 0, 2: 1})
    db.delete(PATH)
    chain(db, SPLIT, {1: 2})


def lost(db):
    merge(db)
    db.delete(PATH)


def behind(db):
    chain(db, FLAT, {1: 0, 2: 1, 3: 2, 4: 3})
    db.delete(PATH)
    chain(db, FLAT, {1: 4})


def referenced(db):
    versions(db, LEGACY, [0, 1])
    db.append(AGENT, LEGACY, content(members=f'"id": "{LEGACY}", '), at=day(2))
    db.append(TASK, REFERRER, content(members=f'"agents": [{{"id": "{LEGACY}"}}], '), at=day(3))
    db.append(TASK, REFERRER, content(), at=day(4), by=LEGACY)
    vector(db, LEGACY, "text", 1)


def same_instants(db):
    versions(db, A1, [0, 1, 3])
    versions(db, LEGACY, [1, 2])
    equal = content()
    for value, id in enumerate((A1, LEGACY)):
        db.append(AGENT, id, equal, at=day(-1))
        vector(db, id, "text", value)


def heartbeats(db):
    for start, id in enumerate((N1, LEGACY_N1)):
        mark = new_mark()
        for at in (start, start + 2):
            db.append(CLUSTER, id, content(mark, f'"lastSeen": {at}, '), at=day(at))


def shared_id(db):
    versions(db, SHARED, [0, 2], USER)
    versions(db, SHARED, [1, 3])


def overwritten(db):
    chain(db, FLAT, {1: 0, 2: 1, 3: 3})


def overwritten_unrecorded(db):
    overwritten(db)
    chain(db, FLAT, {3: 4})  # The same number again, which history skips.


def deleted(db):
    overwritten(db)
    db.delete(PATH)


def tombstone(db):
    versions(db, A1, [0, 1])
    db.append(AGENT, A1, content(members='"deleted": true, '), at=day(3))


def overwritten_and_beating(db):
    versions(db, N1, [0, 1], CLUSTER)
    mark = new_mark()
    for at in (3, 4):
        db.append(CLUSTER, N1, content(mark, f'"lastSeen": {at}, '), at=day(at))


@dataclass(frozen=True)
class Scenario:
    kind: str
    action: str
    plant: Callable
    repair: Repair
    keys: tuple  # Those that writers use: the target, and then the others.
    home: str  # The mesh table or the memQL concept that they write to.


def mesh(action, plant, path=PATH, keys=(FLAT, SPLIT, WIDE), table="mesh_nodes", **choices):
    place = f"{path.partition('/')[0].lower()}.{table}"
    return Scenario("mesh", action, plant, repair_of(path, place, to=keys[0], **choices), keys, table)


def memql(action, plant, old=LEGACY, new=A1, concept=AGENT, **choices):
    repair = repair_of(old, f"MemoryNodes/{concept}", to=(new,), **choices)
    return Scenario("memql", action, plant, repair, ((new,), (old,)), concept)


def reverting(scenario):
    repair = replace(scenario.repair, action="revert", choices={"as_of": day(2).isoformat()})
    return replace(scenario, repair=repair)


SCENARIOS = {
    "mesh merge": mesh("merge", merge),
    "mesh three keys": mesh("merge", three_keys),
    "mesh keep numbers": mesh("merge", three_keys, keep_numbers=True, content_from=SPLIT),
    "mesh versions schema": mesh("merge", versions_schema, OLD_PATH, (OLD_FLAT, OLD_SPLIT)),
    "mesh satellite": mesh("merge", satellite, THREAD_PATH, (THREAD, THREAD_SPLIT), "threads"),
    "mesh split history": mesh("merge", split_history),
    "mesh rekey": mesh("rekey", wrong_split),
    "mesh restore": mesh("restore", lost),
    "mesh lift": mesh("lift", behind),
    "mesh revert": reverting(mesh("revert", overwritten)),
    "mesh revert unrecorded": reverting(mesh("revert", overwritten_unrecorded)),
    "mesh revert deleted": reverting(mesh("revert", deleted)),
    "memql rekey": memql("rekey", referenced),
    "memql merge": memql("merge", same_instants, content_from=(LEGACY,)),
    "memql heartbeats": memql("merge", heartbeats, LEGACY_N1, N1, CLUSTER, content_from=(N1,)),
    "memql shared id": memql("rekey", shared_id, SHARED, TRAINER),
    "memql revert": reverting(memql("revert", tombstone, A1, A1)),
    "memql revert heartbeat": reverting(memql("revert", overwritten_and_beating, N1, N1, CLUSTER)),
}
PHASES = ("apply", "undo", "keep later")
