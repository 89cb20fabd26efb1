import re
import shlex
from importlib import import_module

import pytest
import typer

from idadmin.cli.main import COMMANDS
from idadmin.demo.stores import load_store
from idadmin.stores.types.faults import NEEDS
from tests.support.incidents import duplicate, store_variables
from tests.tools.docs import rules_page
from tests.tools.docs.rules_page import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PLACEHOLDER = "postgresql://user@host/database"


def shell_lines(page):
    return [
        line for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL) for line in block.splitlines()
    ]


def test_the_rule_reference_is_what_the_rules_say():
    assert rules_page.PAGE.read_text() == rules_page.page(), "Run python -m tests.tools.docs.rules_page"


def test_every_need_is_documented():
    assert re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/repairs.md").read_text(), re.MULTILINE)[: len(NEEDS)] == [
        *NEEDS
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    module = name.replace("-", "_")
    program = typer.Typer(add_completion=False)
    program.command()(getattr(import_module(f"idadmin.cli.{module}"), module))
    options = [option for parameter in typer.main.get_command(program).params for option in parameter.opts]
    documented = set(re.findall(r"idadmin [\w-]+|--[\w-]+", (ROOT / "docs/commands.md").read_text()))
    assert {f"idadmin {name}", *(option for option in options if option.startswith("--"))} <= documented


@pytest.mark.parametrize("document", PAGES, ids=lambda document: document.name)
def test_every_link_leads_somewhere(document):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", document.read_text()):
        target = document.parent / file if file else document
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_serves_and_audits_a_url(mesh_db, run, start):
    """Its first two lines are run in tests/deployment/test_demo.py."""
    path = duplicate(mesh_db)
    _, _, serve, audit = (shlex.split(line.replace(PLACEHOLDER, mesh_db.url))[1:] for line in shell_lines(PAGES[0]))
    assert path in run(*audit).stdout
    server = start(*serve, "--port", 0)
    assert "duplicate-path" in server.signed_in().get(f"{server.address}/findings/").text


@pytest.mark.slow
def test_the_commands_of_the_incident_work(empty_db, run):
    load_store(empty_db.connection, "portal")
    lines = ["idadmin enable-repairs portal", *shell_lines(ROOT / "docs/incident.md")]
    results = [run(*shlex.split(line)[1:], env=store_variables("portal", empty_db)) for line in lines]
    assert [result.returncode for result in results] == [0, 1, 0, 0, 0, 0]
    assert "edits vanish" in results[-1].stdout
    assert "the same writer" in results[-1].stdout
