"""idadmin as its users run it: commands as whole processes, and pages over HTTP."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support.dashboard import MANAGE, environment
from tests.support.processes import Running

PEAK = [sys.executable, "-S", Path(__file__).with_name("peak.py")]
REQUESTS = 15
AUDIT_ROW = '"severity": "error"'


class Finished(NamedTuple):
    seconds: float
    peak: int  # Bytes.
    output: str

    @property
    def errors(self):
        return self.output.count(AUDIT_ROW)

    @property
    def megabytes(self):
        return f"{self.peak / 1e6:.0f} MB"


class Installation:
    """A state folder and its stores."""

    def __init__(self, folder, stores, writable):
        variables = {
            f"IDADMIN_STORE_{name.upper()}_{setting}": url
            for name, url in stores.items()
            for setting in (["URL", "REPAIR_URL"] if writable else ["URL"])
        }
        self._folder = folder
        self._env = environment(folder / "home", variables)
        for unusual in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
            self._env.pop(unusual, None)

    def run(self, *arguments, status=0):
        figures = self._folder / "figures"
        done = subprocess.run([*PEAK, figures, *MANAGE, *arguments], env=self._env, capture_output=True, text=True)
        assert done.returncode == status, f"idadmin {' '.join(arguments)}: {done.returncode}\n{done.stderr[-2000:]}"
        seconds, peak = figures.read_text().split()
        return Finished(float(seconds), int(peak), done.stdout)

    def audit(self, store, errors, rules=()):
        """An audit, which has to find so many errors."""
        done = self.run("audit", store, "--format=jsonl", *(f"--rule={rule}" for rule in rules), status=1)
        assert done.errors == errors, f"The audit of {store} found {done.errors} errors instead of {errors}."
        return done

    @contextmanager
    def serve(self):
        with closing(Running([*MANAGE, "serve", "--port=0"], self._env, self._folder / "serve")) as server:
            yield Site(server.address, server.signed_in().cookies.get_dict())


@contextmanager
def installation(writable=False, **stores):
    with tempfile.TemporaryDirectory(prefix="idadmin-benchmark-") as folder:
        installed = Installation(Path(folder), stores, writable)
        installed.run("--help")  # Creates the state, as only an installation's first command does.
        yield installed


class Site:
    """A signed-in visitor, on a connection that stays open."""

    def __init__(self, address, cookies):
        self.address, self.cookies = address, cookies
        self._connection = HTTPConnection(urlsplit(address).netloc, timeout=120)

    def get(self, path):
        """Like a browser, it asks again for the answer of a store that a search did not wait for."""
        text = self._ask("GET", path, None, 200)
        pending = map(unescape, re.findall(r'hx-get="(/search/[^"]*)"', text))
        return text + "".join(self._ask("GET", url, None, 200, {"HX-Request": "true"}) for url in pending)

    def post(self, path, **fields):
        self._ask("POST", path, urlencode(fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]}), 302)

    def link(self, path, pattern):
        """The first link on a page that matches."""
        links = map(unescape, re.findall(r'href="([^"]*)"', self.get(path)))
        return next(link for link in links if re.search(pattern, link))

    def _ask(self, method, path, body, status, more_headers=None):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"} | (more_headers or {})
        try:
            self._connection.request(method, path, body, headers)
            response = self._connection.getresponse()
        except ConnectionError:  # The server has closed an idle connection.
            self._connection.close()
            self._connection.request(method, path, body, headers)
            response = self._connection.getresponse()
        text = response.read().decode()
        assert response.status == status, f"{path} answered {response.status}:\n{text[-2000:]}"
        return text


@dataclass
class Page:
    """A page that is right if it `shows` a text at least so many `times`."""

    site: Site
    path: str
    shows: str
    times: int = 1

    def load(self):
        started = time.perf_counter()
        text = self.site.get(self.path)
        seconds = time.perf_counter() - started
        assert text.count(self.shows) >= self.times, f"{self.path} shows {self.shows} {text.count(self.shows)} times."
        return seconds


def medians(*pages, requests=REQUESTS, before=lambda page: None):
    """The pages take turns, so that a busy moment slows them alike. Their first loads are not counted."""

    def load(page):
        before(page)
        return page.load()

    rounds = [[load(page) for page in pages] for _ in range(requests + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def timed(work):
    """The seconds that a function takes, and its result."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result
