"""The demo as a command: from the checkout, and from an installed wheel or git URL."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from idadmin.demo.account import erase_workspace
from idadmin.demo.samples.production import MODELS, RELAY
from tests.support.dashboard import MANAGE, environment
from tests.support.planted import GLM, PLANTED
from tests.support.processes import eventually
from tests.support.programs import require
from tests.support.servers import is_listening

ROOT = Path(__file__).parents[2]
NEED_APPROVAL = {("production", "duplicate-path", "provider.mesh_nodes", f"{RELAY}/house/{name}") for name in MODELS}
REAL_SETTINGS = {"IDADMIN_STORE_REAL_URL": "host=/nowhere", "IDADMIN_DATABASE_URL": "host=/nowhere dbname=state"}


@pytest.fixture
def demo(start, run):
    """`demo()` is a running demo whose first audits are done. Its `shell` runs a command as the demo advises."""
    started = []

    def demo(*args, program=MANAGE):
        running = start("demo", "--port", 0, *args, env=REAL_SETTINGS, program=program)
        started.append(running)
        running.browser = running.signed_in()
        advice = running.awaits(r"(\. \S+ &&) idadmin")[1]

        def shell(*args):
            line = f"{advice} {shlex.join([*program, *args])}"
            env = environment(run.home, REAL_SETTINGS)
            return subprocess.run(["sh", "-c", line], env=env, cwd=run.home, capture_output=True, text=True)

        running.shell = shell
        for store in ("portal", "memql", "production"):
            running.awaits(f"The audit of {store} is done")
        return running

    yield demo
    for running in started:
        running.close()
    erase_workspace(run.home / "demo/postgres")


def findings(lines):
    return {tuple(map(json.loads(line).get, ("store", "rule", "place", "address"))) for line in lines.splitlines()}


def check_pages_and_audit(running):
    def get(path):
        answer = running.browser.get(running.address + path)
        answer.raise_for_status()
        return answer.text

    for asset in re.findall(r'"(/static/[^"]+)"', get("/")):
        assert get(asset)
    planted = PLANTED | NEED_APPROVAL
    assert findings(get("/findings/export/?format=jsonl")) == planted
    audited = running.shell("audit", "--format", "jsonl")
    assert (audited.returncode, findings(audited.stdout)) == (1, planted), audited.stderr


@pytest.mark.slow
def test_the_demo_stays_apart_from_real_state_and_stops_everything(demo, run):
    running = demo()
    check_pages_and_audit(running)
    assert [path.name for path in run.home.iterdir()] == ["demo"]
    assert (run.home / "demo/demo.env").stat().st_mode & 0o077 == 0
    database = urlsplit(re.search(r"postgresql://\S+", (run.home / "demo/demo.env").read_text())[0])

    second = run("demo", "--port", 0, "--reset")
    assert (second.returncode, "already running" in second.stderr) == (2, True)

    assert running.stop(signal.SIGINT) == 0
    assert not is_listening(database.port)
    eventually(lambda: not is_listening(urlsplit(re.search(r"http\S+", running.stdout)[0]).port))
    assert database.password not in running.stdout + running.stderr
    assert not re.search("Traceback|WARNING|ERROR", running.stderr), running.stderr


@pytest.mark.slow
def test_repairs_last_until_a_reset(demo, start):
    running = demo()
    assert running.shell("repair", "portal", GLM, "--apply", "--reason", "a test").returncode == 0
    running.stop()

    again = start("demo", "--port", 0)
    assert "a test" in again.signed_in().get(f"{again.address}/repairs/").text
    again.stop()

    renewed = demo("--reset")
    assert renewed.shell("journal", "portal", "--format", "jsonl").stdout == ""
    check_pages_and_audit(renewed)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_idadmin_runs_the_demo_and_an_audit_from_another_folder(demo, tmp_path, source):
    if source == "wheel":
        subprocess.run([require("uv", "pip install uv"), "build", "--quiet", "-o", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", package], check=True)
    check_pages_and_audit(demo(program=[str(tmp_path / "venv/bin/idadmin")]))


@pytest.mark.slow
def test_the_two_lines_of_the_readme_work_in_a_fresh_clone(start, run, tmp_path):
    def line(ending):
        found = re.search(rf"^.*pip install .*{ending}(?= *(#|$))", (ROOT / "README.md").read_text(), re.MULTILINE)
        return f"cd {shlex.quote(str(clone))} && {found[0]}"

    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    # The shell makes way for the demo, so that a signal reaches it.
    script = line("idadmin demo").removesuffix("idadmin demo") + "exec idadmin demo --port 0"
    running = start(program=["bash", "-c", script])
    assert GLM in running.signed_in().get(f"{running.address}/search/", params={"q": GLM}).text
    assert running.stop() == 0
    erase_workspace(run.home / "demo/postgres")

    some_tests = environment(run.home, {"PYTEST_ADDOPTS": "-k test_single_sign_on"})
    script = f". {shlex.quote(str(clone))}/.venv/bin/activate && {line('pytest')}"
    done = subprocess.run(["bash", "-c", script], env=some_tests, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
