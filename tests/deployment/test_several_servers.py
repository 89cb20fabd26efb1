import re

import pytest

from tests.support.incidents import duplicate, legacy, store_variables
from tests.support.processes import eventually


@pytest.mark.slow
def test_two_servers_and_two_workers_share_sessions_and_work(start, tmp_path, empty_db, mesh_db, memql_db):
    path, old_id = duplicate(mesh_db), legacy(memql_db)
    mesh, memql = store_variables("portal", mesh_db), store_variables("memql", memql_db)

    def on_own_machine(name, stores, *args):
        state = {"IDADMIN_DATABASE_URL": empty_db.url, "IDADMIN_HOME": str(tmp_path / name)}
        return start(*args, env=state | stores)

    def audits():
        return empty_db.sql("SELECT store, status, pid FROM jobs_job WHERE kind = 'audit' ORDER BY store, id")

    # Each worker schedules both stores at once, and only one audit of each may come of it.
    hourly = mesh | memql | {"IDADMIN_AUDIT_EVERY": "1h"}
    workers = [on_own_machine(f"worker-{number}", hourly, "worker") for number in (1, 2)]
    for worker in workers:
        worker.awaits("Working on memql, portal")
    eventually(lambda: [job[:2] for job in audits()] == [("memql", "done"), ("portal", "done")])
    assert {pid for *_, pid in audits()} <= {worker.process.pid for worker in workers}

    first, second = (on_own_machine(f"server-{number}", mesh | memql, "serve", "--port", 0) for number in (1, 2))
    browser = first.signed_in()
    for server in (first, second):
        exported = browser.get(f"{server.address}/findings/export/?format=jsonl").text
        assert (len(exported.splitlines()), path in exported, old_id in exported) == (2, True, True)

    # A form from one server is good on the other, and whoever is left does the work.
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(first.address).text)[1]
    assert (first.stop(), workers[0].stop()) == (0, 0)
    browser.post(f"{second.address}/stores/portal/audit/", {"csrfmiddlewaretoken": token}).raise_for_status()
    eventually(lambda: [status for _, status, _ in audits()] == ["done"] * 3)

    empty_db.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'idadmin'"
    )
    assert browser.get(f"{second.address}/health").text == "ok\n"
    assert (second.stop(), workers[1].stop()) == (0, 0)
