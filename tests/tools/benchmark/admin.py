"""The baseline for pages: a stock Django admin over "MemoryNodes", on the web server that idadmin uses."""

import os
import secrets
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import requests

from idadmin.demo.postgres import free_port
from tests.support.processes import Running, eventually
from tests.support.servers import is_listening
from tests.tools.benchmark.product import Site

LIST = "/admin/benchmark/memorynode/"


@contextmanager
def stock_admin(url):
    port, password = free_port(), secrets.token_hex(12)
    command = [
        sys.executable,
        "-m",
        "granian",
        "--interface=wsgi",
        f"--port={port}",
        "tests.tools.benchmark.admin_site:site",
    ]
    with tempfile.TemporaryDirectory(prefix="idadmin-benchmark-") as folder:
        given = {"STORE": url, "FOLDER": folder, "PASSWORD": password, "PYTHONPATH": str(Path(__file__).parents[3])}
        with closing(Running(command, os.environ | given, Path(folder, "server"))):
            eventually(lambda: is_listening(port))
            address, session = f"http://127.0.0.1:{port}", requests.Session()
            session.get(f"{address}/admin/login/")
            login = {"username": "admin", "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
            session.post(f"{address}/admin/login/", login, allow_redirects=False)
            yield Site(address, session.cookies.get_dict())
