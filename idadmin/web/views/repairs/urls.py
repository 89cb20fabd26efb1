from django.urls import path

from idadmin.web.views.repairs import batch, index, journal_entry, preview, undo

urlpatterns = [
    path("repairs/", index.show_repairs, name="repairs"),
    path("repairs/approvals/<subject>/", index.answer_request, name="answer"),
    path("repairs/batches/", batch.prepare_batch, name="prepare"),
    path("repairs/batches/<id>/", batch.show_batch, name="batch"),
    path("stores/<name>/repair/", preview.show_repair, name="repair"),
    path("stores/<name>/journal/<id>/", journal_entry.show_entry, name="entry"),
    path("stores/<name>/journal/<id>/references/", journal_entry.follow_references, name="follow_references"),
    path("stores/<name>/journal/<id>/undo/", preview.show_undo, name="undo"),
    path("stores/<name>/batches/<id>/undo/", undo.show_batch_undo, name="undo_batch"),
]
