"""Seeded stores and queries, against a model that shares nothing with the SQL. The pieces are made tiny."""

from contextlib import closing
from itertools import product
from random import Random
from typing import NamedTuple

import pytest

from idadmin.query.terms import read_query
from idadmin.stores.memql.query import finder as memql_finder
from idadmin.stores.memql.query import statements as memql_statements
from idadmin.stores.mesh.query import finder as mesh_finder
from tests.query.helpers import found, found_in_pages, opened, writes
from tests.support.stores import day

SHORT_IDS = [a + b for a, b in product(["a", "A", "a-", "a_", "é", "z ", "%"], ["1", "b", "'"])]
FOLDERS = ["Acme", "Acme/Docs", "Acme/Docs/x", "Acme/Docs-old", "Acme/docs", "Old/Docs"]
CONCEPTS = ["v1:a:doc", "v1:a:doc:part", "v1:a:docs", "v1:ab:doc", "v1:b:task"]


class Model(NamedTuple):
    address: str
    folder: str
    type: str
    versions: list  # Of author, day and content.
    deleted: bool


def invent(random, folders, separator, type_of):
    for folder in folders:
        for id in random.sample(SHORT_IDS, 9):
            days = sorted(random.sample(range(40), random.choice([1, 2, 3, 12])))
            contents = ({"status": random.choice(["late", "paid"]), "n": {"k": [random.randrange(3)]}} for _ in days)
            versions = [
                (random.choice(["ann", "bob", "cy"]), at, each) for at, each in zip(days, contents, strict=True)
            ]
            yield Model(folder + separator + id, folder, type_of(folder), versions, random.random() < 0.25)


def questions(random, folders, separator, types):
    """Yield terms, the test of a node, and the test of a version."""
    for _ in range(16):
        folder, type_, author = random.choice(folders), random.choice(types), random.choice(["ann", "bob"])
        first, number = random.randrange(30), random.randrange(3)
        of_nodes = {
            f"under:{folder}": lambda node, f=folder: (node.folder + separator).startswith(f + separator),
            f"type:{type_}": lambda node, type_=type_: node.type == type_,
            "content.status=late": lambda node: node.versions[-1][2]["status"] == "late",
            "content.status~AI": lambda node: node.versions[-1][2]["status"] == "paid",
            f"content.n.k={number}": lambda node, number=number: node.versions[-1][2]["n"]["k"] == [number],
            "A_": lambda node: "a_" in node.address.lower(),
        }
        of_versions = {
            f"author:{author}": lambda version, author=author: version[0] == author,
            f"after:{day(first):%F}": lambda version, first=first: version[1] >= first,
            f"before:{day(first + 8):%F}": lambda version, first=first: version[1] < first + 8,
        }
        chosen = [dict(random.sample(list(each.items()), random.randrange(3))) for each in (of_nodes, of_versions)]
        yield random.random() < 0.3, *chosen


def check(store, db, nodes, asked):
    for deleted, of_nodes, of_versions in asked:
        terms = " ".join([*of_nodes, *of_versions, *["is:deleted"] * deleted])
        fitting = {
            node.address: [each for each in node.versions if all(fits(each) for fits in of_versions.values())]
            for node in nodes
            if node.deleted == deleted and all(holds(node) for holds in of_nodes.values())
        }
        expected = sorted(address for address, versions in fitting.items() if versions)
        streamed = found(store, terms)
        assert sorted(streamed) == expected, terms
        assert found_in_pages(store, terms, 20) == streamed, terms
        authors = [version[0] for versions in fitting.values() for version in versions]
        assert writes(store, terms) == {author: authors.count(author) for author in authors}, terms
        by_hand = [row for each in store.finder(read_query(terms)).statements() for row in db.sql(each.encode())]
        assert sorted(row[store.kind == "memql"] for row in by_hand) == expected, terms


@pytest.mark.parametrize("swept", [0, 7, 1000])
def test_a_mesh_answers_as_the_model_does(mesh_db, monkeypatch, swept):
    for name, value in {"SMALL_TABLE": 12, "FIRST_PIECE": 4, "LARGEST_PIECE": 12, "SWEPT_TABLE": swept * 100}.items():
        monkeypatch.setattr(mesh_finder, name, value)
    monkeypatch.setattr(mesh_finder, "SWEPT_ROWS", swept or 5)
    random = Random(swept)
    nodes = list(invent(random, FOLDERS, "/", lambda _: random.choice(["Doc", "Task"])))
    for node in nodes:
        key, has_row = (node.folder, node.address.rpartition("/")[2]), not node.deleted or random.random() < 0.5
        for number, (by, at, content) in enumerate(node.versions, 1):
            mesh_db.save(*key, number, content, at=day(at), by=by, node_type=node.type, state=4 if node.deleted else 2)
        if not has_row:
            mesh_db.delete(node.address)
    mesh_db.sql("ANALYZE acme.mesh_nodes, acme.mesh_node_history, old.mesh_nodes")
    with closing(opened(mesh_db)) as store:
        check(store, mesh_db, nodes, questions(random, FOLDERS, "/", ["Doc", "Task"]))


@pytest.mark.parametrize("change", ["", "walks", "DROP INDEX memory_nodes_concept_id_created_at_desc_idx"])
def test_memql_answers_as_the_model_does(memql_db, monkeypatch, change):
    monkeypatch.setattr(memql_statements, "RUN_ROWS", (2, 5))
    monkeypatch.setattr(memql_statements, "MOST_RUNS", 9)
    monkeypatch.setattr(memql_finder, "SWEPT_PIECE", 8)
    if change == "walks":
        monkeypatch.setattr(memql_finder, "SWEPT_NODES", 2)
    elif change:
        memql_db.sql(change)
    random = Random(change)
    nodes = list(invent(random, CONCEPTS, ":", lambda concept: concept.rpartition(":")[2]))
    for node in nodes:
        node.versions[-1][2]["deleted"] = node.deleted
        for by, at, content in node.versions:
            memql_db.append(node.folder, node.address, content, at=day(at), by=by)
    memql_db.sql("""DELETE FROM "MemoryNodes" WHERE concept = 'system.migration'""")
    with closing(opened(memql_db)) as store:
        check(store, memql_db, nodes, questions(random, [*CONCEPTS, "v1:a"], ":", ["doc", "task"]))
