"""Nodes that the large stores are known to hold, and the pages that show them."""

from hashlib import md5
from uuid import UUID

from idadmin.stores import cursors
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.mesh.browse import folder_queries
from idadmin.web.render.links import browse_url, node_url, repair_url, store_url
from tests.support.processes import eventually
from tests.tools.benchmark.product import Page

ROW = "data-row"
CONCEPT = "v1:domain1:entity1"
LEGACY_CONCEPT = "v1:domain7:entity7"  # Its first pages hold only legacy ids.
BUSY_ID = "v1:platform:moduleReadiness:module1"
FLAT = "Big/Flat"


def digest(number):
    return md5(str(number).encode()).hexdigest()


SHORT_ID = str(UUID(digest(41)))
LEGACY_ID = f"default:{LEGACY_CONCEPT}:{UUID(digest(7))}"
NAME = digest(2)[:16]
DUPLICATE_PATH = f"Big/Models/vendor/{digest(7)[:16]}"


def memql_pages(site, store="memql"):
    middle = cursors.pack("MemoryNodes", f"{CONCEPT}:8")
    busy = node_url(store, BUSY_ID)
    return {
        "first page": Page(site, browse_url(store), "path=v1"),
        "one concept": Page(site, browse_url(store, CONCEPT), ROW, PAGE_SIZE),
        "a deep page": Page(site, store_url(store, "browse", path=CONCEPT, after=middle), ROW, PAGE_SIZE),
        "find a short id": Page(site, f"/search/?q={SHORT_ID}", f"{CONCEPT}:{SHORT_ID}"),
        "a page of legacy ids": Page(site, browse_url(store, LEGACY_CONCEPT), "legacy-partition", PAGE_SIZE),
        "a node with many versions": Page(site, busy, ROW, PAGE_SIZE),
        "a diff": Page(site, site.link(busy, "/diff/"), "checked"),
        "a repair's preview": Page(site, repair_url(store, LEGACY_ID), "plan-"),
    }


def mesh_pages(site, store="mesh"):
    middle = cursors.pack(f"{FLAT}/8", "", *folder_queries.START)
    hot = node_url(store, "Big/Hot")
    return {
        "the root": Page(site, browse_url(store), ROW, PAGE_SIZE),
        "a folder with half the nodes": Page(site, browse_url(store, FLAT), ROW, PAGE_SIZE),
        "deep in that folder": Page(site, store_url(store, "browse", path=FLAT, after=middle), ROW, PAGE_SIZE),
        "a folder of folders": Page(site, browse_url(store, "Big/Tree"), ROW, PAGE_SIZE),
        "a folder of duplicates": Page(site, browse_url(store, "Big/Models/vendor"), "duplicate-path", PAGE_SIZE),
        "find a path": Page(site, f"/search/?q={FLAT}/{NAME}", "exact match"),
        "a node with a version for each node": Page(site, hot, ROW, PAGE_SIZE),
        "a diff": Page(site, site.link(hot, "/diff/"), "Hot"),
        "a repair's preview": Page(site, repair_url(store, DUPLICATE_PATH), "plan-"),
    }


def settle(site, store="mesh"):
    """Wait until a server that has just started has looked at every table of a mesh."""
    eventually(lambda: "Reload in a moment" not in site.get(browse_url(store)))


PAGES = {"memql": memql_pages, "mesh": mesh_pages}
