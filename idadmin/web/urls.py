"""The dashboard's pages. An address travels in the query string, where no proxy tidies its slashes."""

from django.urls import path

from idadmin.web import browse, content, diff, node, scans, search

urlpatterns = [
    path("search/", search.search, name="search"),
    path("stores/<name>/browse/", browse.browse, name="browse"),
    path("stores/<name>/node/", node.show, name="node"),
    path("stores/<name>/content/", content.show, name="content"),
    path("stores/<name>/download/", content.download, name="download"),
    path("stores/<name>/diff/", diff.compare, name="diff"),
    path("stores/<name>/scan/", scans.scan, name="scan"),
    path("stores/<name>/referrers/", scans.referrers, name="referrers"),
]
