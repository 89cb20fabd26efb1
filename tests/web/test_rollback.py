"""The pages that lead to a revert, for those who may not make one, and when its preview is stopped."""

from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs.models import Batch

URL = "/stores/portal/rollback/"
ASKED = {"q": "author:deploy", "as_of": "2025-01-03"}


def test_the_suggested_time_is_just_before_the_querys(portal, operator):
    page = operator.get(URL, {"q": "after:1h", "now": "2025-01-03 10:00"})
    assert page.context["as_of"] == "2025-01-03 08:59:59.999999 UTC"


def test_a_viewer_is_offered_no_rollback_and_starts_none(portal, viewer):
    assert "Roll back" not in viewer.get("/stores/portal/query/", {"q": "author:deploy"}).text
    assert viewer.post(URL, ASKED).status_code == 403
    assert not Job.objects.exists()


def test_a_stopped_selection_makes_no_batch_and_keeps_what_was_typed(portal, operator):
    url = operator.post(URL, ASKED | {"revive": "on"}).url
    queue.stop(Job.objects.get(), "ann")
    page = operator.get(url).context
    assert (page["terms"], page["revives"], "did not finish" in page["problem"]) == ("author:deploy", True, True)
    assert not Batch.objects.exists()


def test_a_secret_among_the_terms_is_shown_to_nobody_else(portal, operator, viewer):
    url = operator.post(URL, ASKED | {"q": "content.password=hunter2"}).url
    assert "hunter2" in operator.get(url).text
    assert "hunter2" not in viewer.get(url).text
