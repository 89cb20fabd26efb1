import pytest
from django.db import connection
from prometheus_client.parser import text_string_to_metric_families

from idadmin.stores.config import StoreConfig
from tests.support.incidents import audit, duplicate, repair, stray, undo

pytestmark = pytest.mark.django_db


def scrape(client):
    text = client.get("/metrics", headers={"Authorization": "Bearer token", "Host": "10.0.0.7:8000"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert {sample.labels.pop("store") for sample in samples} == {"portal"}
    return {" ".join([each.name.removeprefix("idadmin_"), *each.labels.values()]): each.value for each in samples}


def test_health_needs_no_sign_in_store_or_known_host(client, settings):
    settings.STORES = {"down": StoreConfig("down", "host=/nowhere")}
    assert client.get("/health", headers={"Host": "10.0.0.7"}).text == "ok\n"
    refused = client.get("/login/", headers={"Host": "10.0.0.7"})
    assert (refused.status_code, "IDADMIN_URL" in refused.text) == (400, True)


def test_health_fails_with_the_state(client):
    connection.cursor().execute("ALTER TABLE auth_user RENAME TO lost")
    assert client.get("/health").status_code == 503


@pytest.mark.parametrize(
    ("token", "sent", "status"),
    [("", "Bearer ", 404), ("token", "", 401), ("token", "Bearer tök", 401), ("token", "bearer token", 200)],
)
def test_metrics_need_the_token_even_from_an_admin(admin, settings, token, sent, status):
    settings.METRICS_TOKEN = token
    assert admin.get("/metrics", headers={"Authorization": sent}).status_code == status


@pytest.mark.django_db(transaction=True)
def test_metrics_follow_audits_and_repairs(client, settings, add_store, mesh_db):
    settings.METRICS_TOKEN = "token"
    store = add_store("portal", mesh_db)
    paths = [duplicate(mesh_db, name) for name in "abc"]
    assert scrape(client)["audit_age_seconds"] == float("inf")

    audit(store)
    repair(store, paths[0])
    undo(store, repair(store, paths[1]).entry)
    stray(mesh_db, "a", version=5000)
    repair(store, paths[2])
    audit(store)
    found = scrape(client)
    assert 0 <= found.pop("audit_age_seconds") < 3600
    assert found == {
        "open_findings error": 2,
        "open_findings warning": 0,
        "regressed_findings": 1,
        "audit_complete": 1,
        "repairs_total": 3,
        "undos_total": 1,
    }
