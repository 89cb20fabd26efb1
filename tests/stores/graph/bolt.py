"""The Bolt server that tests run on. Import `bolt` and `graph_db` into a conftest.py to use them.

TEST_NEO4J_URL   a writer's URL of an empty database, instead of the ArcadeDB stand-in
"""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

import pytest

from idadmin.demo.postgres import free_port
from idadmin.stores.graph.schema.bolt.cypher import quoted
from idadmin.stores.graph.schema.bolt.urls import read_url

HINT = "pip install neo4j arcadedb-embedded, or set TEST_NEO4J_URL"


class GraphDatabase:
    """A writer's connection. `url` is what a store is given."""

    def __init__(self, url, driver):
        self.url = url
        self._driver = driver
        self._name = read_url(url).database

    def run(self, query, **parameters):
        with self._driver.session(database=self._name) as session:
            return session.run(query, parameters).values()

    def add(self, label, *events, linked=True):
        """Write events, each with an edge from a volk unless they are to be orphans."""
        edge = "MERGE (v:Volk {id: 'U:Ar'}) WITH v" if linked else ""
        source = "(v)-[:WROTE]->" if linked else ""
        self.run(f"{edge} UNWIND $events AS event CREATE {source}(n:{quoted(label)}) SET n = event", events=events)

    def empty(self):
        while self.run("MATCH (n) WITH n LIMIT 10000 DETACH DELETE n RETURN count(*)") != [[0]]:
            pass


@contextmanager
def stand_in():
    """The URL of an ArcadeDB in a process of its own, on loopback. It ends when its standard input closes."""
    port, password = free_port(), secrets.token_hex(12)
    command = [sys.executable, Path(__file__).with_name("standin.py"), str(port), str(free_port())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory(prefix="idadmin-bolt-") as folder:
        log = Path(folder, "output")
        with log.open("w") as output, subprocess.Popen(command, cwd=folder, stderr=output, **pipes) as process:
            try:
                print(password, file=process.stdin, flush=True)
                assert "ready\n" in process.stdout, log.read_text()
                yield f"bolt://root:{password}@127.0.0.1:{port}/events"
            finally:
                process.kill()


@contextmanager
def bolt_server():
    """An empty GraphDatabase, for tests and the benchmark."""
    import neo4j

    given = os.environ.get("TEST_NEO4J_URL")
    with nullcontext(given) if given else stand_in() as url:
        location = read_url(url)
        login = (location.user, location.password) if location.user else None
        with neo4j.GraphDatabase.driver(location.uri, auth=login, notifications_min_severity="OFF") as driver:
            database = GraphDatabase(url, driver)
            assert not database.run("MATCH (n) RETURN 1 LIMIT 1"), "Tests erase their graph, and this one has nodes."
            yield database


@pytest.fixture(scope="session")
def bolt():
    needed = ["neo4j"] if os.environ.get("TEST_NEO4J_URL") else ["neo4j", "arcadedb_embedded"]
    if missing := [module for module in needed if not find_spec(module)]:
        message = f"{missing[0]} is not installed: {HINT}"
        if os.environ.get("CI"):
            pytest.fail(message, pytrace=False)
        pytest.skip(message)
    with bolt_server() as database:
        yield database


@pytest.fixture
def graph_db(bolt):
    """The server's database, emptied after the test."""
    yield bolt
    bolt.empty()
