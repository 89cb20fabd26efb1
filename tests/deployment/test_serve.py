import signal
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from idadmin.cli.hosting import find_listener
from idadmin.demo.postgres import free_port
from tests.support.incidents import duplicate
from tests.support.processes import PATIENCE, eventually
from tests.support.servers import is_listening


def test_a_url_is_all_the_set_up_that_it_takes(start, run, mesh_db):
    path = duplicate(mesh_db)
    server = start("serve", mesh_db.url, "--port", 0, env={"IDADMIN_AUDIT_EVERY": "1h"})
    assert f"{server.link}\n" == server.stdout
    assert requests.get(server.address).url == f"{server.address}/login/?next=/"
    assert requests.get(f"{server.address}/static/idadmin.css").status_code == 200

    browser = server.signed_in()
    assert "read-only" in browser.get(f"{server.address}/stores/{mesh_db.name}/node/", params={"path": path}).text
    eventually(lambda: "duplicate-path" in browser.get(f"{server.address}/findings/export/?format=csv").text)
    assert run("login-link", "oncall").stdout.startswith(f"{server.address}/login/link/")

    busy = run("serve", "--port", urlsplit(server.address).port)
    assert (busy.returncode, "Address already in use" in busy.stderr) == (2, True)

    title = Path(f"/proc/{server.process.pid}/cmdline")
    assert not title.exists() or mesh_db.url not in title.read_text()
    assert server.stop() == 0
    assert mesh_db.url not in server.stderr
    assert "Traceback" not in server.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGHUP, 0), (signal.SIGKILL, -9)])
def test_the_port_is_free_however_the_server_ends(start, number, status):
    server = start("serve", "--port", 0)
    port = urlsplit(server.link).port
    with socket.create_connection(("127.0.0.1", port)) as kept_alive:
        kept_alive.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b" 200 " in kept_alive.recv(100)
        assert server.stop(number) == status
    eventually(lambda: not is_listening(port))
    assert "ERROR" not in server.stderr


@pytest.mark.slow
def test_behind_a_proxy_an_admin_signs_in_with_a_password_and_no_link_is_printed(start, run):
    env = {"IDADMIN_URL": "https://ids.example.com", "DJANGO_SUPERUSER_PASSWORD": "correct horse"}
    assert run("createsuperuser", "--noinput", "--username=lead", "--email=lead@example.com", env=env).returncode == 0
    port = free_port()
    server = start("serve", "--port", port, env=env)
    server.awaits("Serving no stores at https://ids.example.com")

    def send(method, headers, **options):
        url = f"http://127.0.0.1:{port}/login/"
        return requests.request(method, url, headers=headers, allow_redirects=False, **options)

    assert send("GET", {}).headers["Location"] == "https://ids.example.com/login/"
    proxied = {"Host": "ids.example.com", "X-Forwarded-Proto": "https", "Origin": "https://ids.example.com"}
    token = send("GET", proxied).cookies["csrftoken"]
    form = {"username": "lead", "password": "correct horse", "csrfmiddlewaretoken": token}
    done = send("POST", proxied, data=form, cookies={"csrftoken": token})
    assert {cookie.name: cookie.secure for cookie in done.cookies} == {"csrftoken": True, "sessionid": True}
    assert (server.stop(), server.stdout) == (0, "")


def test_an_argument_that_is_no_url_is_refused_without_being_repeated(run):
    done = run("serve", "mysql://me:hunter2@db/portal", "--port", 0)
    assert (done.returncode, "postgresql://" in done.stderr, "hunter2" in done.stderr) == (2, True, False)


def test_a_port_is_taken_from_the_moment_that_it_is_chosen():
    listener = find_listener("127.0.0.1", 0)
    with listener.bound, pytest.raises(OSError, match="in use"):
        socket.create_server((listener.ip, listener.port), reuse_port=True)


@pytest.mark.slow
def test_of_two_servers_that_start_together_one_gets_the_port(start):
    port = free_port()
    servers = [start("serve", "--port", port) for _ in range(2)]
    [loser] = eventually(lambda: [server for server in servers if server.process.poll() is not None])
    assert (loser.process.returncode, "Address already in use" in loser.stderr) == (2, True)
    assert requests.get(f"http://127.0.0.1:{port}/health").text == "ok\n"
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("127.0.0.1", port), reuse_port=True)


@pytest.mark.slow
@pytest.mark.parametrize("impatient", [False, True])
def test_a_running_request_finishes_unless_ctrl_c_follows(start, impatient):
    server = start("serve", "--port", 0)
    port, token = urlsplit(server.link).port, "a" * 32
    body = f"csrfmiddlewaretoken={token}&username=nobody&password=wrong"
    head = (
        f"POST /login/ HTTP/1.1\r\nHost: localhost\r\nCookie: csrftoken={token}\r\nContent-Length: {len(body)}\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", port)) as visitor:
        visitor.sendall(head.encode())
        assert requests.get(f"{server.address}/health").ok
        server.process.terminate()
        if impatient:
            time.sleep(1)
            assert server.stop(signal.SIGINT) == 0
        else:
            time.sleep(12)
            visitor.sendall(body.encode())
            assert b" 200 " in visitor.recv(100)
            assert server.process.wait(PATIENCE) == 0
    assert "ERROR" not in server.stderr
