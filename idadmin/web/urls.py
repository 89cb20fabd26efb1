"""The dashboard's pages. An address travels in the query string, where no proxy tidies its slashes."""

from django.urls import path

from idadmin.web.views import jobs, overview
from idadmin.web.views.browse import content, diff, folder, node
from idadmin.web.views.findings import detail, inbox, triage
from idadmin.web.views.repairs import batch, index, journal_entry, preview, undo
from idadmin.web.views.search import scan, search

urlpatterns = [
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
    path("repairs/", index.show, name="repairs"),
    path("repairs/approvals/<subject>/", index.answer, name="answer"),
    path("repairs/batches/", batch.prepare, name="prepare"),
    path("repairs/batches/<id>/", batch.show, name="batch"),
    path("stores/<name>/status/", overview.status, name="status"),
    path("stores/<name>/audit/", overview.audit, name="audit"),
    path("stores/<name>/repair/", preview.preview, name="repair"),
    path("stores/<name>/journal/<id>/", journal_entry.show, name="entry"),
    path("stores/<name>/journal/<id>/references/", journal_entry.follow_references, name="follow_references"),
    path("stores/<name>/journal/<id>/undo/", undo.undo_repair, name="undo"),
    path("stores/<name>/batches/<id>/undo/", undo.undo_batch, name="undo_batch"),
    path("search/", search.search, name="search"),
    path("stores/<name>/browse/", folder.browse, name="browse"),
    path("stores/<name>/node/", node.show, name="node"),
    path("stores/<name>/content/", content.show, name="content"),
    path("stores/<name>/download/", content.download, name="download"),
    path("stores/<name>/diff/", diff.compare, name="diff"),
    path("stores/<name>/scan/", scan.scan, name="scan"),
    path("stores/<name>/referrers/", scan.referrers, name="referrers"),
]
