"""Pages beside the stock admin, and beside themselves on a tenth of the data."""

from contextlib import contextmanager
from functools import cache

from idadmin.stores.limits import PAGE_SIZE
from tests.tools.benchmark import addresses, admin
from tests.tools.benchmark.addresses import CONCEPT, PAGES, SHORT_ID
from tests.tools.benchmark.databases import Shape
from tests.tools.benchmark.product import Page, installation, medians
from tests.tools.benchmark.report import faster, within

ADMIN_ROW = 'class="field-id"'
TIMES_FASTER = {"first page": 10, "one concept": 10, "a deep page": 10, "find a short id": 100}


def measure(databases, nodes):
    baselines = admin_times(databases, nodes)
    for kind, name in (("memql", "memQL"), ("mesh", "Mesh")):
        with served(databases, Shape(kind, nodes)) as large, served(databases, Shape(kind, nodes // 10)) as small:
            for work in large:
                whole, tenth = medians(large[work], small[work])
                if kind == "memql" and work in baselines:
                    yield faster(f"{name}: {work}", whole, baselines[work], "admin", TIMES_FASTER[work])
                else:
                    yield stays_flat(f"{name}: {work}", whole, tenth, baselines)


def stays_flat(work, whole, tenth, baselines):
    return within(work, whole, tenth, "a tenth", 1.5, ceiling=baselines["first page"] / 5)


@contextmanager
def served(databases, shape):
    with installation(**{shape.kind: databases.url(shape)}) as installed, installed.serve() as site:
        addresses.settle(site, shape.kind)
        yield PAGES[shape.kind](site)


@cache
def admin_times(databases, nodes):
    middle = 5 * nodes // PAGE_SIZE // 2
    with admin.stock_admin(databases.url(Shape("memql", nodes))) as site:
        pages = {
            "first page": Page(site, admin.LIST, ADMIN_ROW, PAGE_SIZE),
            "one concept": Page(site, f"{admin.LIST}?concept={CONCEPT}", ADMIN_ROW, PAGE_SIZE),
            "a deep page": Page(site, f"{admin.LIST}?p={middle}", ADMIN_ROW, PAGE_SIZE),
            "find a short id": Page(site, f"{admin.LIST}?q={SHORT_ID}", ADMIN_ROW, 3),
        }
        return {work: medians(page, requests=3)[0] for work, page in pages.items()}
