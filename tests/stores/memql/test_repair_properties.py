"""Random stores: a repair loses and touches nothing, and its undo gives back the same bytes."""

import json
from collections import Counter
from random import Random

import pytest

from idadmin.stores.types.plans import CONTENT_FROM
from tests.stores.memql.helpers import AGENT, CLUSTER, KEY_RULES, MICROSECOND, TASK
from tests.support.database import raw_json
from tests.support.stores import day

SHORTS = ["a1", "it's", 'say "hi"', "100%_", "back\\slash", "é😀", "a b", "{x,y}", "NULL", "<script>"]
SPELLINGS = ["{c}:{s}", "default:{c}:{s}", "lab:{c}:{s}", "{c}:{c}:{s}", "{c}:lab:{c}:{s}", " {c}:{s}\u2003", "{s}"]
VALUES = ["null", "1.10", "1.1", "123456789012345678901234567890", '"\\u0001\\\\"', "[]", '{"": [null, 1e-7]}']
ROWS = """
    SELECT 'version', id, "createdAt", "createdBy", payload::text, provenance ->> 'kind' FROM "MemoryNodes"
    UNION ALL SELECT 'heartbeat', id, "createdAt", "createdBy", payload::text, NULL FROM memory_liveness
"""


def fill(world, chance):
    concept, short = chance.choice([AGENT, CLUSTER]), chance.choice(SHORTS)
    ids = [form.format(c=concept, s=short) for form in chance.sample(SPELLINGS, chance.randint(1, 4))]
    canonical = f"{concept}:{short}"
    if ids == [canonical]:
        ids.append(f"_system:{canonical}")

    def payload(number):
        named = json.dumps(chance.choice(ids))
        shapes = [
            f'{{"v": {chance.choice(VALUES)}}}',
            f'{{"v": 1, "lastSeen": {number}}}',
            f'{{"id": {named}, "v": 1.10, "deep": [[{named}, {{{named}: {named}}}]]}}',
            f'{{"note": {json.dumps("see " + chance.choice(ids))}}}',
        ]
        return raw_json(chance.choices(shapes, [3, 4, 2, 1])[0])

    instants = [day(days) + ticks * MICROSECOND for days in (1, 2) for ticks in range(3)]
    for id in [*ids, f"{concept}:other", f"{TASK}:t1", f"{TASK}:t2"]:
        own = TASK if id.startswith(TASK) else concept
        for number, at in enumerate(sorted(chance.sample(instants, chance.randint(1, 5)))):
            author = chance.choice(["system"] * 5 + ids[:1])
            world.write(id, at, payload(number), own, by=author, schema={"$id": own})
        for table in ("node_vectors", "node_vectors_768"):
            for field in chance.sample(["text", "title"], chance.randint(0, 2)):
                world.vector(id, chance.random(), field, table, own)
    return canonical, ids


def rewritten(text, olds, new):
    """What a payload's text becomes, worked out without SQL. A string before a colon is an object key."""
    for old in olds:
        for end in ",]}":
            text = text.replace(json.dumps(old, ensure_ascii=False) + end, json.dumps(new, ensure_ascii=False) + end)
    return text


@pytest.mark.parametrize("seed", range(20))
def test_a_repair_keeps_every_version_and_its_undo_is_exact(plain, seed):
    world, chance = plain, Random(seed)
    canonical, ids = fill(world, chance)
    checksums, before = world.db.checksums(), world.db.sql(ROWS)
    (fault,) = world.audit(*KEY_RULES)
    assert sorted(id for (id,) in fault.keys) == sorted(ids)
    default = world.preview(chance.choice([canonical, *ids]))
    assert (default.key(), default.key(CONTENT_FROM)) == (fault.target, fault.content_from)
    assert default.needs == fault.needs

    kept = chance.choice(ids)
    content = max((row for row in before if row[1] == kept), key=lambda row: row[2])[4]
    applied = world.repair(fault.address, content_from=kept)

    olds = [id for id in ids if id != canonical and ":" in id]
    expected = [
        (kind, canonical if id in ids else id, at, canonical if by in olds else by, rewritten(text, olds, canonical))
        for kind, id, at, by, text, _ in before
    ]
    after = [row[:5] for row in world.db.sql(ROWS) if row[5] != "migration"]
    assert sorted(row for row in after if row[1] != canonical) == sorted(row for row in expected if row[1] != canonical)
    distinct = {
        (row[2:5], rewritten(row[4], olds, canonical)) for row in before if row[0] == "version" and row[1] in ids
    }
    versions = Counter(
        (at.date() if at.hour == 0 else (at + 99 * MICROSECOND).date(), text)
        for kind, id, at, _, text in after
        if kind == "version" and id == canonical
    )
    assert versions == Counter((row[0].date(), text) for row, text in distinct)
    now = max((row for row in world.db.sql(ROWS) if row[1] == canonical), key=lambda row: (row[2], row[0]))[4]
    assert now == rewritten(content, olds, canonical) == applied.plan.summary.after[0].content.text
    assert world.audit(*KEY_RULES) == []

    world.undo(applied)
    assert world.db.checksums() == checksums
