import logging
import resource
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import requests
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import IntegrityError, connection
from django.http import HttpResponse

from idadmin.config import log_filters, state_errors
from idadmin.stores.config import StoreConfig
from idadmin.web import state_errors as web_errors
from tests.support.processes import eventually


@pytest.fixture(autouse=True)
def _forget_a_full_disk(monkeypatch):
    monkeypatch.setattr(web_errors, "_full_until", 0)


@contextmanager
def no_room():
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size.
        try:
            yield
        finally:
            cursor.execute("PRAGMA max_page_count = 1000000000")


def test_a_full_state_gives_a_page_with_the_cause_and_fails_health(transactional_db, signed_in, settings):
    settings.STORES = {"n" * 9000: StoreConfig("n" * 9000, "")}  # Its job needs pages of its own.
    operator = signed_in("operator", "operator", raise_request_exception=False)
    assert operator.get("/health").status_code == 200
    with no_room():
        page = operator.post(f"/stores/{'n' * 9000}/audit/")
    assert (page.status_code, "own state is full" in page.text) == (503, True)
    health = operator.get("/health")
    assert (health.status_code, "is full" in health.text) == (503, True)


def test_a_session_that_cannot_be_saved_is_a_state_error(transactional_db, rf, operator):
    request = rf.get("/")
    request.session = operator.session
    request.session["large"] = [str(hash(str(number))) for number in range(5000)]
    save = web_errors.StrictSessionMiddleware(HttpResponse).process_response
    with no_room(), pytest.raises(Exception, match="disk is full") as raised:
        save(request, HttpResponse())
    assert state_errors.is_disk_full(raised.value)
    Session.objects.all().delete()
    with pytest.raises(web_errors.SessionInterrupted):
        save(request, HttpResponse())


def test_health_does_not_wait_for_another_writer(transactional_db, client):
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        assert client.get("/health").text == "ok\n"
    assert connection.cursor().execute("PRAGMA busy_timeout").fetchone() == (60_000,)


def test_a_bug_keeps_its_traceback():
    record = logging.makeLogRecord({"exc_info": (IntegrityError, IntegrityError("twice"), None)})
    log_filters.shorten_state_error(record)
    assert record.exc_info


def test_a_connection_is_closed_when_its_thread_ends(transactional_db):
    opened = []  # The reference keeps the garbage collector from doing it.
    thread = threading.Thread(target=lambda: opened.extend([User.objects.count(), connection.connection]))
    thread.start()
    thread.join()

    def refusal():
        try:
            opened[1].cursor()
        except sqlite3.ProgrammingError as error:
            return str(error)

    assert "closed database" in eventually(refusal)


@pytest.mark.slow
def test_files_that_cannot_grow_give_no_traceback_and_the_server_recovers(run, start):
    server = start("serve", "--port", 0)
    link, browser = server.link, requests.Session()
    browser.headers["Connection"] = "close"
    pid = server.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def limit(size, process=0):
        resource.prlimit(process, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    size = (run.home / "state.sqlite3-wal").stat().st_size
    for child in children:
        limit(size, int(child))
    page = browser.get(link)
    assert (page.status_code, "cannot be read or written" in page.text) == (503, True)
    assert browser.get(f"{server.address}/health").status_code == 503
    for command in (["login-link", "someone"], ["serve", "--port", 0]):
        done = run(*command, preexec_fn=lambda: limit(0))
        assert (done.returncode, "Cannot use the state" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    for child in children:
        limit(resource.RLIM_INFINITY, int(child))
    assert browser.get(f"{server.address}/health").text == "ok\n"
    assert browser.get(run("login-link", "someone").stdout.strip()).status_code == 200
    assert ("disk I/O error" in server.stderr, "Traceback" in server.stderr) == (True, False)
    assert link.rpartition("/")[2] not in server.stderr


@pytest.mark.slow
def test_a_burst_of_visitors_leaves_no_connections_behind(start, empty_db):
    def connections():
        ours = "datname = current_database() AND application_name = 'idadmin'"
        return empty_db.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {ours}")[0][0]

    on_sqlite = start("serve", "--port", 0)
    burst(on_sqlite, on_sqlite.signed_in().cookies)
    server = start("serve", "--port", 0, env={"IDADMIN_DATABASE_URL": empty_db.url})
    cookies, before = server.signed_in().cookies, connections()
    burst(server, cookies)
    assert connections() > before + 2
    eventually(lambda: connections() <= before + 2)  # The server ends a thread that was idle for 30 s.
    assert [requests.get(f"{each.address}/health").text for each in (on_sqlite, server)] == ["ok\n", "ok\n"]


def burst(server, cookies):
    with ThreadPoolExecutor(30) as pool:
        pages = pool.map(lambda url: requests.get(url, cookies=cookies), [f"{server.address}/findings/"] * 90)
        assert {page.status_code for page in pages} == {200}
