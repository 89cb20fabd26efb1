"""The dashboard's pages. An address travels in the query string, where no proxy tidies its slashes."""

from django.urls import include, path

from idadmin.web.views import jobs, overview
from idadmin.web.views.browse import content, diff, folder, node
from idadmin.web.views.findings import detail, inbox, triage
from idadmin.web.views.search import scan, search

urlpatterns = [
    path("", include("idadmin.web.views.repairs.urls")),
    path("", overview.show, name="overview"),
    path("findings/", inbox.show, name="inbox"),
    path("findings/export/", inbox.export, name="export"),
    path("findings/triage/", triage.decide, name="triage"),
    path("findings/mutes/", triage.mute, name="mute"),
    path("findings/mutes/<int:id>/", triage.unmute, name="unmute"),
    path("findings/<id>/", detail.show, name="finding"),
    path("findings/<id>/act/", triage.act, name="act"),
    path("jobs/<int:id>/", jobs.progress, name="job"),
    path("jobs/<int:id>/stop/", jobs.stop, name="stop"),
    path("stores/<name>/status/", overview.status, name="status"),
    path("stores/<name>/audit/", overview.audit, name="audit"),
    path("search/", search.search, name="search"),
    path("stores/<name>/browse/", folder.browse, name="browse"),
    path("stores/<name>/node/", node.show, name="node"),
    path("stores/<name>/content/", content.show, name="content"),
    path("stores/<name>/download/", content.download, name="download"),
    path("stores/<name>/diff/", diff.compare, name="diff"),
    path("stores/<name>/scan/", scan.scan, name="scan"),
    path("stores/<name>/referrers/", scan.referrers, name="referrers"),
]
