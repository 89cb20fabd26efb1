"""The dashboard's pages. An address travels in the query string, where no proxy tidies its slashes."""

from django.urls import path

from idadmin.web.views import jobs, overview
from idadmin.web.views.browse import content, diff, folder, node
from idadmin.web.views.findings import detail, inbox, triage
from idadmin.web.views.query import chart, details, results
from idadmin.web.views.repairs import batch, batch_parts, index, journal_entry, preview, report, rollback, undo
from idadmin.web.views.search import scan, search

urlpatterns = [
    path("", overview.show_overview, name="overview"),
    path("findings/", inbox.show_inbox, name="inbox"),
    path("findings/export/", inbox.export_findings, name="export"),
    path("findings/triage/", triage.triage_ticked, name="triage"),
    path("findings/mutes/", triage.mute_folder, name="mute"),
    path("findings/mutes/<int:id>/", triage.unmute_folder, name="unmute"),
    path("findings/<id>/", detail.show_finding, name="finding"),
    path("findings/<id>/act/", triage.triage_finding, name="act"),
    path("jobs/<int:id>/", jobs.show_progress, name="job"),
    path("jobs/<int:id>/stop/", jobs.stop_job, name="stop"),
    path("stores/<name>/status/", overview.show_status, name="status"),
    path("stores/<name>/audit/", overview.start_audit, name="audit"),
    path("search/", search.search_stores, name="search"),
    path("stores/<name>/browse/", folder.show_folder, name="browse"),
    path("stores/<name>/node/", node.show_node, name="node"),
    path("stores/<name>/content/", content.show_content, name="content"),
    path("stores/<name>/download/", content.download_content, name="download"),
    path("stores/<name>/diff/", diff.show_diff, name="diff"),
    path("stores/<name>/scan/", scan.scan_store, name="scan"),
    path("stores/<name>/referrers/", scan.find_referrers, name="referrers"),
    path("stores/<name>/query/", results.show_query, name="query"),
    path("stores/<name>/query/chart/", chart.show_chart, name="query_chart"),
    path("stores/<name>/query/content/", details.show_match_content, name="query_content"),
    path("stores/<name>/query/statements/", details.show_statements, name="query_statements"),
    path("stores/<name>/query/export/", details.export_matches, name="query_export"),
    path("repairs/", index.show_repairs, name="repairs"),
    path("repairs/approvals/<subject>/", index.answer_request, name="answer"),
    path("repairs/batches/", batch.prepare_batch, name="prepare"),
    path("repairs/batches/<id>/", batch.show_batch, name="batch"),
    path("repairs/batches/<id>/changes/", batch_parts.show_changes, name="batch_changes"),
    path("repairs/batches/<id>/again/", batch.prepare_again, name="prepare_again"),
    path("repairs/rollbacks/<int:id>/", rollback.show_selection, name="rollback_job"),
    path("stores/<name>/rollback/", rollback.show_rollback, name="rollback"),
    path("stores/<name>/repair/", preview.show_repair, name="repair"),
    path("stores/<name>/journal/<id>/", journal_entry.show_entry, name="entry"),
    path("stores/<name>/journal/<id>/references/", journal_entry.follow_references, name="follow_references"),
    path("stores/<name>/journal/<id>/undo/", preview.show_undo, name="undo"),
    path("stores/<name>/batches/<id>/undo/", undo.show_batch_undo, name="undo_batch"),
    path("stores/<name>/batches/<id>/report/", report.show_report, name="report"),
]
