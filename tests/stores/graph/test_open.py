import socket
import subprocess
import sys
import traceback
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import Refused, Unavailable
from idadmin.stores.graph.schema.bolt.urls import read_url
from idadmin.stores.graph.store import GraphStore
from tests.stores.graph.helpers import decision
from tests.stores.graph.test_recipes import SAMPLE


def refusal(url):
    with pytest.raises(Unavailable) as raised:
        GraphStore(StoreConfig("events", url))
    assert "hunter" not in "".join(traceback.format_exception(raised.value, limit=0))
    return str(raised.value)


def test_bolt_and_neo4j_urls_are_accepted_and_no_others():
    for scheme in ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "NEO4J+SSC"):
        assert GraphStore.accepts(f"{scheme}://graph.example")
    for url in ("postgresql://neo4j@graph.example/bolt", "host=bolt", "bolt+x://graph.example"):
        assert not GraphStore.accepts(url)


def test_the_login_and_database_are_percent_decoded():
    location = read_url("neo4j+s://a%40b:p%2F%40+%25@graph.example/my%2Dgraph?region=eu")
    assert (location.user, location.password, location.database) == ("a@b", "p/@+%", "my-graph")
    assert location.uri == "neo4j+s://graph.example:7687?region=eu"
    assert GraphStore.locate("bolt://me:hunter2@[::1]:7000") == ("[::1]:7000", "neo4j")


@pytest.mark.parametrize("password", ["hunter/2", "12/hunter", "12?hunter", "12#hunter", "[hunter", "hunter%ff"])
def test_a_password_that_breaks_the_url_is_not_repeated(password):
    with pytest.raises(Unavailable, match="percent-encoded") as raised:
        GraphStore.locate(f"bolt://me:{password}@graph.example/events")
    assert "hunter" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down_is_named_with_the_cause(scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        message = refusal(f"{scheme}://me:hunter2@{server}")
    assert server in message
    assert "refused" in message


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr("idadmin.stores.graph.schema.bolt.connection.CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timed out" in refusal(f"bolt://me:hunter2@127.0.0.1:{silent.getsockname()[1]}")


def test_a_wrong_password_or_database_is_named(bolt):
    parts, location = urlsplit(bolt.url), read_url(bolt.url)
    wrong_login = parts._replace(netloc=f"{location.user}:hunter2@{location.server}")
    assert "refused the user name or password" in refusal(wrong_login.geturl())
    assert "absent" in refusal(parts._replace(path="/absent").geturl())


def test_a_routing_url_opens(bolt):
    with closing(GraphStore(StoreConfig("events", bolt.url.replace("bolt", "neo4j", 1)))) as store:
        assert store.search(["nothing"]).rows == ()


def test_without_the_driver_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "neo4j", None)
    assert "pip install neo4j" in refusal("bolt://graph.example")


def test_the_driver_is_not_imported_before_a_graph_is_opened():
    script = "import sys, idadmin.stores.graph.store; print('neo4j' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_graph_has_no_repairs(store):
    assert not store.has_repairs
    with pytest.raises(Refused, match="does not repair"):
        _ = store.engine


def test_the_diagnosis_notices_recipes_that_fit_nothing_and_a_missing_index(graph_db, store_with):
    # A label of its own, because the stand-in makes every later id of an indexed label a string.
    store = store_with(SAMPLE.replace('"Decision"', '"Choice"'))
    graph_db.add("Decision", decision("a"))
    [problem] = store.diagnose().problems
    assert "_RECIPES" in problem
    graph_db.add("Choice", decision("a"))
    diagnosis = store.diagnose()
    assert diagnosis.problems == ()
    assert "Decision" in dict(diagnosis.facts)["Labels without a recipe"]
    graph_db.run(diagnosis.advice[0].partition("To add one: ")[2].replace("INDEX", "INDEX choices"))
    try:
        assert store.diagnose().advice == ()
    finally:
        graph_db.run("DROP INDEX choices")
