"""memQL on production's layout of weekly chunks, beside the same rows in a plain table."""

from contextlib import ExitStack

from idadmin.stores.limits import PAGE_SIZE
from idadmin.web.render.links import node_url
from tests.tools.benchmark import admin, footprint
from tests.tools.benchmark.addresses import CONCEPT, ROW, SHORT_ID, memql_pages
from tests.tools.benchmark.audits import by_hand, first_audit
from tests.tools.benchmark.databases import Shape, run
from tests.tools.benchmark.pages import ADMIN_ROW
from tests.tools.benchmark.product import Page, installation, medians
from tests.tools.benchmark.repairs import APPLY, batch_rate, repairable, reverts
from tests.tools.benchmark.report import Row, beside, duration, faster, verdict, within

BATCH = 100
LONGEST_WAIT = 0.1
MOST_LOCKS = 500
PAGES = {"one concept": 3, "a node": 3, "a diff": 3, "find a short id": 3, "a repair's preview": 3}
OTHER_PAGES = ("a page of legacy ids", "a node with many versions")


def measure(databases, nodes, weeks=100, timescale=True):
    """The targets are those for a hypertable of 100 chunks. Only a writer's wait has one on every layout."""
    plain, shape = Shape("memql", nodes // 10), Shape("memql", nodes // 10, weeks=weeks, timescale=timescale)
    has_targets = (weeks, timescale) == (100, True)

    def compared(work, chunked, baseline, times):
        if times and has_targets:
            return within(work, chunked, baseline, "plain", times)
        return beside(work, chunked, baseline, "plain")

    first, times, beside_admin = page_times(databases, shape, plain)
    for work, pair in times.items():
        yield compared(work.capitalize(), *pair, PAGES.get(work))
    concept = "One concept", *beside_admin, "admin"
    yield faster(*concept, 5) if has_targets else beside(*concept)
    yield beside("… its first load on a new connection", *first, "plain")

    audits = [first_audit(databases, each).seconds for each in (shape, plain)]
    yield compared("`audit`, all rules", *audits, 1.5)
    yield beside("`audit`, all rules", audits[0], min(by_hand(databases, shape) for _ in range(3)), "by_hand.sql")
    batches, undos = zip(*(batch_and_undo(databases, each) for each in (shape, plain)), strict=True)
    yield compared(f"`repair --all --apply`, {BATCH} repairs", *batches, 2)
    yield beside("… its `undo`", *undos, "plain")
    if has_targets:
        yield from reverts(databases, shape, "the hypertable")

    with repairable(databases, shape) as (url, installed):
        wait, (locks, memory) = footprint.longest_wait(installed, url), footprint.locks_and_memory(url)
    yield Row("A writer's wait for one repair", duration(wait), "", "< 100 ms", verdict(wait < LONGEST_WAIT))
    target = (f"< {MOST_LOCKS}", verdict(locks < MOST_LOCKS)) if has_targets else ()
    yield Row("Locks of one transaction, after its statements' first use", f"{locks:,}", "", *target)
    yield Row("A backend's memory", f"{memory / 1e6:.0f} MB")


def page_times(databases, *shapes):
    """Each time is a pair, in the order of the shapes."""
    with ExitStack() as stack:
        installed = [stack.enter_context(installation(memql=databases.url(shape))) for shape in shapes]
        sites = [stack.enter_context(each.serve()) for each in installed]
        first = [Page(site, f"/stores/memql/browse/?path={CONCEPT}", ROW, PAGE_SIZE).load() for site in sites]
        pages = [memql_pages(site) | ordinary_node(site) for site in sites]
        times = {work: medians(*(each[work] for each in pages)) for work in (*PAGES, *OTHER_PAGES)}
        stock = stack.enter_context(admin.stock_admin(databases.url(shapes[0])))
        listing = Page(stock, f"{admin.LIST}?concept={CONCEPT}", ADMIN_ROW, PAGE_SIZE)
        return first, times, medians(pages[0]["one concept"], listing)


def ordinary_node(site):
    node = node_url("memql", f"{CONCEPT}:{SHORT_ID}")
    return {"a node": Page(site, node, ROW, 3), "a diff": Page(site, site.link(node, "/diff/"), "revision")}


def batch_and_undo(databases, shape):
    with repairable(databases, shape) as (url, installed):
        _, batch = batch_rate(installed, url, BATCH)
        [(id,)] = run(url, "SELECT DISTINCT batch FROM idadmin_journal.entries")
        return batch.seconds, installed.run("undo", "store", id, *APPLY).seconds
