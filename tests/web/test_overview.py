from idadmin.findings import audits
from idadmin.jobs.models import Job
from idadmin.stores.config import StoreConfig
from idadmin.web.render import trend_chart
from tests.support.forms import post, work
from tests.support.incidents import audit, duplicate
from tests.support.reading import fragment, visit


def test_an_audit_is_started_followed_and_summed_up(portal, mesh_db, operator):
    duplicate(mesh_db)
    assert "no errors" not in visit(operator, "/").text
    page = post(operator, "/stores/portal/audit/", gently="")
    job = Job.objects.get()
    assert f"/jobs/{job.id}/" in page.values("hx-get")
    assert (job.by, job.params["throttle"]) == ("operator", 25)
    assert "HX-Refresh" not in operator.get(f"/jobs/{job.id}/").headers
    work()
    assert operator.get(f"/jobs/{job.id}/").headers["HX-Refresh"] == "true"
    text = visit(operator, "/").text
    assert "1 error 0 warnings 0 regressed 1 safe to repair" in text
    assert "catalog-sync duplicate-path in portal 1 finding 2025-02-01" in text


def test_a_stopped_audit_does_not_make_a_store_look_healthy(portal, operator):
    job = audits.start("portal", "operator")
    operator.post(f"/jobs/{job.id}/stop/")
    text = visit(operator, "/").text
    assert "Stopped by operator" in text
    assert "no errors" not in text
    audit(portal)
    assert "no errors" in visit(operator, "/").text


def test_an_audit_of_some_rules_does_not_make_a_store_look_healthy(portal, viewer):
    audit(portal, "case-twin")
    assert "no errors" not in visit(viewer, "/").text


def test_a_store_that_is_down_says_so_beside_one_that_works(portal, viewer, settings, tmp_path):
    settings.STORES = {**settings.STORES, "down": StoreConfig("down", f"host={tmp_path} password=hush")}
    assert "down" in visit(viewer, "/").text
    assert "Connected to a mesh store" in fragment(viewer, "/stores/portal/status/").text
    for text in (fragment(viewer, "/stores/down/status/").text, visit(viewer, "/repairs/").text):
        assert "Cannot connect to the store" in text
        assert "hush" not in text


def test_one_finding_among_many_is_still_drawn():
    few, many, none = trend_chart.bars([(None, 1, 0), (None, 100_000, 100_000), (None, 0, 0)])
    assert (few.error_height, many.error_height + many.warning_height, none.error_height) == (2, 96, 0)
