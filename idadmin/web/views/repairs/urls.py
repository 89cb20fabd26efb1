from django.urls import path

from idadmin.web.views.repairs import batch, index, journal_entry, preview, undo

urlpatterns = [
    path("repairs/", index.show, name="repairs"),
    path("repairs/approvals/<subject>/", index.answer, name="answer"),
    path("repairs/batches/", batch.prepare, name="prepare"),
    path("repairs/batches/<id>/", batch.show, name="batch"),
    path("stores/<name>/repair/", preview.preview, name="repair"),
    path("stores/<name>/journal/<id>/", journal_entry.show, name="entry"),
    path("stores/<name>/journal/<id>/references/", journal_entry.follow_references, name="follow_references"),
    path("stores/<name>/journal/<id>/undo/", undo.undo_repair, name="undo"),
    path("stores/<name>/batches/<id>/undo/", undo.undo_batch, name="undo_batch"),
]
