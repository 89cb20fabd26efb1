"""The sample data against the list of planted faults, by plain SQL that shares nothing with the audit's."""

from collections import Counter

import pytest

from idadmin.demo.stores import load_store
from idadmin.identity.memql.ids import find_flaw
from tests.support.planted import GLM, PLANTED, TRAINERS


@pytest.fixture(scope="module")
def portal(new_database):
    with new_database("empty") as database:
        load_store(database.connection, "portal")
        yield database


@pytest.fixture(scope="module")
def memql(new_database):
    with new_database("empty") as database:
        load_store(database.connection, "memql")
        yield database


def planted(*rules):
    return {(place, address) for _, rule, place, address in PLANTED if rule in rules}


def test_the_only_duplicate_paths_are_the_planted_ones(portal):
    tables = portal.sql(
        "SELECT table_schema, table_name FROM information_schema.columns "
        "WHERE column_name = 'path' AND table_name <> 'mesh_node_history' AND table_schema !~ '^(auth|pg_)'"
    )
    found = {
        (f"{schema}.{table}", path)
        for schema, table in tables
        for (path,) in portal.sql(f'SELECT path FROM "{schema}".{table} GROUP BY path HAVING count(*) > 1')
    }
    assert found == planted("duplicate-path")


def test_the_only_forked_histories_of_models_are_the_planted_ones(portal):
    forked = portal.sql("SELECT path FROM provider.mesh_node_history GROUP BY path HAVING count(DISTINCT id) > 1")
    expected = planted("duplicate-path", "split-history", "lost-node")
    assert {path for (path,) in forked} == {path for place, path in expected if place == "provider.mesh_nodes"}


def test_the_stray_chain_of_the_main_incident_is_later_and_names_the_flat_key(portal):
    history = portal.sql(
        "SELECT id, version, content->>'providerRef', content->>'id' FROM provider.mesh_node_history "
        "WHERE path = %s ORDER BY last_modified",
        [GLM],
    )
    flat, split = "z-ai/glm-5.3", "glm-5.3"
    assert [row[:2] for row in history] == [(flat, 1), (flat, 2), (split, 1), (split, 3), (split, 4)]
    assert {row[2:] for row in history} == {("Provider/OpenRouter", flat)}


def test_the_only_faulty_memql_ids_are_the_planted_ones(memql):
    faulty = {
        (f"{table}/{concept}", id): verdict
        for table in ("MemoryNodes", "SecretMemoryNodes")
        for concept, id, kind in memql.sql(f"SELECT DISTINCT concept, id, payload->>'kind' FROM \"{table}\"")
        if (verdict := find_flaw(concept, id, kind))
    }
    alone = {
        (place, id): "shared-id" if (place, id) in planted("shared-id") else verdict.rule
        for (place, id), verdict in faulty.items()
        if (place, verdict.target) not in planted("duplicate-key")
    }
    assert alone == {
        (place, address): rule
        for store, rule, place, address in PLANTED
        if store == "memql" and rule not in ("duplicate-key", "same-entity", "bare-reference")
    }


def test_only_the_planted_fields_mix_bare_and_full_ids(memql):
    mixed = memql.sql("""
        SELECT 'MemoryNodes/' || concept, key FROM "MemoryNodes", jsonb_each_text(payload)
        GROUP BY concept, key HAVING bool_or(value ~ 'v[0-9]+:') AND bool_or(value !~ 'v[0-9]+:')
    """)
    assert set(mixed) == planted("bare-reference")


def test_one_owner_has_five_seeded_agents_and_the_others_have_one(memql):
    agents = memql.sql("""
        SELECT count(DISTINCT id) FROM "MemoryNodes" WHERE provenance->>'kind' = 'seed' GROUP BY payload->>'ownerUserId'
    """)
    assert Counter(agents) == {(1,): 59, (5,): 1}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_glued_id_has_vectors_and_referrers(memql, trainer):
    counts = memql.sql(
        """SELECT (SELECT count(*) FROM node_vectors WHERE id = %(id)s),
                  (SELECT count(*) FROM "MemoryNodes" WHERE "createdBy" = %(id)s),
                  (SELECT count(*) FROM "MemoryNodes" WHERE payload #>> '{training,trainerId}' = %(id)s)""",
        {"id": trainer},
    )
    assert counts == [(1, 2, 2)]


def test_the_stray_heartbeat_is_newer_than_the_revocation(memql):
    assert memql.sql("""
        SELECT beat.payload->>'status', beat."createdAt" > node."createdAt"
        FROM memory_liveness beat, "MemoryNodes" node
        WHERE beat.id = 'default:' || node.id AND node.payload->>'status' = 'revoked'
    """) == [("active", True)]


def test_nothing_is_dated_in_the_future(portal, memql):
    assert portal.sql("SELECT count(*) FROM provider.mesh_node_history WHERE last_modified > now()") == [(0,)]
    assert memql.sql('SELECT count(*) FROM "MemoryNodes" WHERE "createdAt" > now()') == [(0,)]
