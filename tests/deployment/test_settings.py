import re
from datetime import timedelta
from pathlib import Path
from runpy import run_path
from unittest.mock import patch

import pytest

from idadmin.config.env import NAMES, STORE_PARTS
from idadmin.stores.config import StoreConfig

ROOT = Path(__file__).parents[2]
URL = "postgresql://reader:hunter2@127.0.0.1:1/portal"
OIDC = {"IDADMIN_OIDC_ISSUER": "https://id.test/", "IDADMIN_OIDC_CLIENT_ID": "a", "IDADMIN_OIDC_CLIENT_SECRET": "b"}


@pytest.fixture
def load(tmp_path):
    def load(env):
        with patch.dict("os.environ", {"IDADMIN_HOME": str(tmp_path / "home")} | env):
            return run_path(ROOT / "idadmin/settings.py")

    return load


def test_the_defaults_are_safe(load):
    found = load({})
    assert (found["STORES"], found["AUDIT_EVERY"], found["AUDIT_THROTTLE"]) == ({}, None, 100)
    assert found["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]"]
    assert "DEBUG" not in found


def test_a_store_is_read_from_its_four_variables(load):
    stem = "IDADMIN_STORE_EU_PORTAL"
    env = {
        f"{stem}_URL": URL,
        f"{stem}_REPAIR_URL": "service=eu",
        f"{stem}_APPROVAL": "1",
        f"{stem}_RECIPES": "/r.toml",
    }
    assert load(env)["STORES"] == {"eu_portal": StoreConfig("eu_portal", URL, "service=eu", True, "/r.toml")}


@pytest.mark.parametrize("typed", [f" {URL}\r", f'"{URL}"', f"'{URL}' ", URL.replace("postgresql", "PostgreSQL")])
def test_a_url_may_be_typed_as_in_an_env_file(load, typed):
    assert load({"idadmin_store_Portal_url": typed})["STORES"] == {"portal": StoreConfig("portal", URL)}


@pytest.mark.parametrize(("typed", "meant"), [("Yes", True), ('"ON"', True), ("TRUE\r", True), ("off", False)])
def test_a_flag_takes_the_usual_words(load, typed, meant):
    assert load({"IDADMIN_STORE_A_URL": URL, "IDADMIN_STORE_A_APPROVAL": typed})["STORES"]["a"].approval is meant


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90s", 90), ("30 M", 1800), ("1.5h", 5400), ("1h30m", 5400), ("2 days", 172800)]
)
def test_an_interval_has_a_unit(load, typed, seconds):
    assert load({"IDADMIN_AUDIT_EVERY": typed})["AUDIT_EVERY"] == timedelta(seconds=seconds)


def test_empty_values_and_the_variables_of_kubernetes_are_no_settings(load):
    links = {"IDADMIN_PORT": "tcp://x:80", "IDADMIN_SERVICE_HOST": "x", "IDADMIN_DB_PORT_5432_TCP_PROTO": "tcp"}
    found = load(links | {"IDADMIN_AUDIT_EVERY": " ", "IDADMIN_STORE_A_REPAIR_URL": '""'})
    assert (found["STORES"], found["AUDIT_EVERY"]) == ({}, None)


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"IDADMIN_AUDIT_EVRY": "1h"}, "IDADMIN_AUDIT_EVRY is not a setting. Did you mean IDADMIN_AUDIT_EVERY?"),
        ({"IDADMIN_STORE_A_B_APROVAL": "1"}, "Did you mean IDADMIN_STORE_A_B_APPROVAL?"),
        ({"IDADMIN_STORE_A": URL}, "IDADMIN_STORE_A is not a setting"),
        ({"IDADMIN_STORE_URL": URL}, "IDADMIN_STORE_<NAME>_URL"),
        ({"IDADMIN_PORT": "8000"}, "IDADMIN_PORT is not a setting"),
        ({"IDADMIN_STORE_A_REPAIR_URL": URL}, "IDADMIN_STORE_A_REPAIR_URL is set, but IDADMIN_STORE_A_URL"),
        ({"IDADMIN_STORE_A_URL": URL, "IDADMIN_STORE_B_APPROVAL": "true"}, "IDADMIN_STORE_B_APPROVAL is set, but"),
        ({"IDADMIN_STORE_A_URL": URL, "IDADMIN_STORE_A_REPIAR_URL": URL}, "Did you mean IDADMIN_STORE_A_REPAIR_URL?"),
        ({"IDADMIN_STORE_A_URL": URL, "IDADMIN_STORE_a_URL": "host=b"}, "IDADMIN_STORE_A_URL is set twice"),
        ({"IDADMIN_STORE_A_URL": URL, "IDADMIN_STORE_A_APPROVAL": "ture"}, "IDADMIN_STORE_A_APPROVAL must be"),
        ({"IDADMIN_STORE_A_URL": URL.replace("postgresql", "mysql")}, "IDADMIN_STORE_A_URL must be"),
        ({"IDADMIN_DATABASE_URL": "postgresql://me:p@hunter2/x@db/state"}, "IDADMIN_DATABASE_URL must be"),
        *[({"IDADMIN_AUDIT_EVERY": bad}, "IDADMIN_AUDIT_EVERY must be") for bad in ("30", "-1h", "0s", "1w", "999d")],
        *[({"IDADMIN_AUDIT_THROTTLE": bad}, "IDADMIN_AUDIT_THROTTLE must be") for bad in ("0", "101", "half")],
        *[
            ({"IDADMIN_URL": bad}, "IDADMIN_URL must be")
            for bad in ("a.test", "https://a.test/ids", "https://me:hunter2@a.test", "https://a.test:port")
        ],
        ({"IDADMIN_OIDC_ISSUER": "https://id.test"}, "IDADMIN_OIDC_CLIENT_ID and IDADMIN_OIDC_CLIENT_SECRET"),
        ({"IDADMIN_HOME": "/dev/null/home"}, "Set IDADMIN_HOME"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_setting(load, capsys, env, named):
    with pytest.raises(SystemExit, match="2"):
        load(env)
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert "hunter2" not in line


def test_a_command_reports_a_mistake_without_a_traceback(run):
    done = run("audit", env={"IDADMIN_AUDIT_EVERY": "often"})
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_hosts_origins_and_cookies_follow_the_public_address(load):
    found = load({"IDADMIN_URL": "HTTPS://Ids.Example.com:443/"})
    assert found["ALLOWED_HOSTS"][-1] == "ids.example.com"
    assert found["CSRF_TRUSTED_ORIGINS"] == ["https://ids.example.com"]
    assert found["SESSION_COOKIE_SECURE"] is found["CSRF_COOKIE_SECURE"] is True


def test_the_deployment_check_is_clean_with_a_public_address(run):
    done = run("check", "--deploy", "--fail-level", "WARNING", env={"IDADMIN_URL": "https://ids.example.com"})
    assert done.returncode == 0, done.stderr


def test_the_provider_has_lists_of_groups(load):
    provider = load(OIDC | {"IDADMIN_OIDC_OPERATOR_GROUPS": "On call, sre,", "IDADMIN_OIDC_SCOPES": "groups"})[
        "PROVIDER"
    ]
    assert (provider.issuer, provider.operators) == ("https://id.test", {"On call", "sre"})
    assert provider.scopes == "openid groups"


def test_the_manual_lists_every_setting_and_no_other():
    manual = (ROOT / "docs/deployment.md").read_text()
    listed = set(re.findall(r"^\| `IDADMIN_(\S+)`", manual, re.MULTILINE))
    assert listed == {*NAMES, *(f"STORE_<NAME>_{part}" for part in STORE_PARTS)}


@pytest.mark.parametrize("form", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n", '"{}"\n'])
def test_each_secret_may_come_from_a_file(load, tmp_path, form):
    (tmp_path / "secret").write_bytes(form.format(URL).encode())
    names = ("STORE_A_URL", "STORE_A_REPAIR_URL", "DATABASE_URL", "METRICS_TOKEN", "OIDC_CLIENT_SECRET")
    files = {f"IDADMIN_{name}_FILE": str(tmp_path / "secret") for name in names}
    found = load(OIDC | files | {"IDADMIN_OIDC_CLIENT_SECRET": ""})
    assert found["STORES"] == {"a": StoreConfig("a", URL, URL)}
    assert (found["METRICS_TOKEN"], found["PROVIDER"].client_secret) == (URL, URL)
    assert found["DATABASES"]["default"]["PASSWORD"] == "hunter2"


@pytest.mark.parametrize(
    ("content", "env", "named"),
    [
        (b"hunter2", {}, "The text in IDADMIN_DATABASE_URL_FILE must be"),
        (b"\n", {}, "must hold one line"),
        (b"hunter2\nmore", {}, "must hold one line"),
        (URL.encode("utf-16"), {}, "must hold one line of UTF-8"),
        (URL.encode(), {"IDADMIN_DATABASE_URL": URL}, "are both set"),
        (b"", {"IDADMIN_DATABASE_URL_FILE": URL}, "IDADMIN_DATABASE_URL_FILE names: No such file"),
        (b"", {"IDADMIN_DATABASE_URL_FILE": str(ROOT)}, "must name a regular file"),
        (b"", {"IDADMIN_URL_FILE": "x"}, "Only a setting that holds a secret"),
        (b"", {"IDADMIN_METRICS_TOKEN_FIEL": "x"}, "Did you mean IDADMIN_METRICS_TOKEN_FILE?"),
    ],
)
def test_a_mistake_with_a_file_is_named(load, capsys, tmp_path, content, env, named):
    (tmp_path / "secret").write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        load({"IDADMIN_DATABASE_URL_FILE": str(tmp_path / "secret")} | env)
    (line,) = capsys.readouterr().err.splitlines()
    assert (named in line, "hunter2" in line) == (True, False)
