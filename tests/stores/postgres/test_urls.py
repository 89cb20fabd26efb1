import random
from urllib.parse import quote_plus, urlsplit

import pytest

from idadmin.config.parsers import store_url
from idadmin.stores.errors import Unavailable
from idadmin.stores.postgres.urls import parameters
from idadmin.stores.registry import locate_store
from tests.support.incidents import duplicate

LOGIN = {"host": "h", "dbname": "d", "user": "u", "password": "p"}


@pytest.mark.parametrize(
    "typed",
    [
        "user=u;password=p;host=h;database=d",
        "password=p;user=u;database=d;host=h;",
        "Server = h ; DB=d;; User ID='u'; PWD=\"p\" ; ",
        "USER NAME=u;PSW=old;Password=p;HOST=h;Database=d;Passfile=",
        "Host=h;Database=d;Username=u;Password=p;Maximum Pool Size=100;Timeout=0;Application Name=portal",
        "jdbc:postgresql://h/d?user=u&password=p&ApplicationName=portal&ssl=false",
        "JDBC:PostgreSQL://u:p@h/d",
        "postgresql+psycopg://u:p@h/d",
        "Postgres+Psycopg2://u:p@h/d",
        "host=h dbname=d user=u password=p",
    ],
)
def test_every_form_gives_the_same_login(typed):
    assert parameters(typed) == parameters(store_url(typed)) == LOGIN


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Host=h", {"host": "h"}),
        ("Host=a:1, b,[::1]:3;Port=2", {"host": "a,b,::1", "port": "1,2,3"}),
        ("Host=::1;", {"host": "::1"}),
        ("Host=/run/a:b;", {"host": "/run/a:b"}),
        ("Host=h;SSL Mode=VerifyFull;Root Certificate=/c", {"sslmode": "verify-full", "sslrootcert": "/c"}),
        ("Host=h;SslMode=Require;Trust Server Certificate=true", {"sslmode": "require"}),
        ("Host=h;Target Session Attributes=PreferStandby", {"target_session_attrs": "prefer-standby"}),
        ("Host=h;Search Path=a, b;Options=-c x=1", {"options": r"-c x=1 -c search_path=a,\ b"}),
        ("Host=h;Username=me@corp.test;Password=a=b c'd", {"user": "me@corp.test", "password": "a=b c'd"}),
        ("jdbc:postgresql://h/d?ssl", {"sslmode": "verify-full"}),
        ("jdbc:postgresql://h/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", {"sslmode": "require"}),
        ("jdbc:postgresql:d?currentSchema=s", {"host": "localhost", "dbname": "d", "options": "-c search_path=s"}),
        ("postgresql+psycopg://u:a+b@h/d?options=-c+x%3D1", {"password": "a+b", "options": "-c x=1"}),
        ("host=h password=a;b dbname=d", {"password": "a;b", "dbname": "d"}),
        ("password='a;host=b' host=h user='CN=me'", {"password": "a;host=b", "host": "h", "user": "CN=me"}),
        ("postgresql://u:a;host=b@h/a%3Db", {"password": "a;host=b", "dbname": "a=b"}),
    ],
)
def test_values_mean_what_they_mean_to_their_own_driver(typed, meant):
    assert parameters(typed).items() >= meant.items()


def test_any_password_survives_quoting():
    chance = random.Random(1)
    for _ in range(500):
        password = "".join(chance.choices([*"a é;='\"\\@/?&+%#", "Host=", "://"], k=chance.randint(1, 8)))
        forms = [f"Host=h;Password={mark}{password.replace(mark, mark * 2)}{mark};Database=d" for mark in "'\""]
        for form in (*forms, f"jdbc:postgresql://h/d?password={quote_plus(password)}"):
            assert parameters(form) == {"host": "h", "dbname": "d", "password": password}


@pytest.mark.parametrize(
    "typed",
    [
        "user=u;password=hunter;database=d",
        "Host=h;Password=a;hunter=2",
        "Host=h;Password=a;hunter;Database=d",
        'Host=h;Password="hunter',
        "Host=h;Password='a'hunter",
        "Host=h;Username=u Password=hunter",
        "Host=h;Database=d,Password:hunter",
        "Host=u:hunter@h;",
        "Host=h:hunter;",
        "host=h,password=hunter",
        "user=u;secret=hunter",
        "user= password=hunter",
        "host=h sslmode=require&pass=hunter",
        "dbname=postgresql://u:hunter@h/d",
        "postgresql://h/d;password=hunter",
        "postgresql://h/d&pass=hunter",
        "postgresql://u:a@hunter@h/d",
        "postgresql+psycopg://u:1/hunter@h/d",
        "postgresql+psycopg:u:hunter@h/d",
        "jdbc:postgresql://h;user=u;password=hunter",
        "jdbc:postgresql://h/d?user=u;password=hunter",
        "jdbc:postgresql://h/d?password=a&hunter",
        "jdbc:postgresql://h/d?password=hunter%ff",
        "jdbc:mysql://h/d?password=hunter",
        "bolt://h;user=u;password=hunter",
        "neo4j://h/d;password=hunter",
        "neo4j://h?user=u&password=hunter",
    ],
)
def test_what_cannot_be_parsed_is_refused_and_not_repeated(typed):
    with pytest.raises(Unavailable) as raised:
        locate_store(typed)
    assert "hunter" not in str(raised.value)


def dotnet(db):
    url = urlsplit(db.url)
    return f"user={url.username};password={url.password};host={url.hostname};port={url.port};database={db.name}"


def test_a_store_its_repairs_and_the_state_take_the_foreign_forms(mesh_db, empty_db, run, tmp_path):
    path, url = duplicate(mesh_db), urlsplit(mesh_db.url)
    jdbc = f"jdbc:postgresql://{url.hostname}:{url.port}{url.path}?user={url.username}&password={url.password}"
    (tmp_path / "state").write_bytes(f"{dotnet(empty_db)}\r\n".encode())
    env = {
        "IDADMIN_DATABASE_URL_FILE": str(tmp_path / "state"),
        "IDADMIN_STORE_A_URL": mesh_db.url.replace("postgresql:", "postgresql+psycopg:"),
        "IDADMIN_STORE_A_REPAIR_URL": jdbc,
    }
    assert run("enable-repairs", "a", env=env).returncode == 0
    assert path in run("audit", dotnet(mesh_db), env=env).stdout
    assert empty_db.sql("SELECT DISTINCT store FROM findings_finding") == [(mesh_db.name,)]
    assert mesh_db.sql("SELECT count(*) FROM idadmin_journal.entries") == [(0,)]
