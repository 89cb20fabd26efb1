"""Recording many findings, and the pages that count them. Every id of the store is legacy."""

from contextlib import ExitStack
from urllib.parse import urlencode

from idadmin.stores.limits import PAGE_SIZE
from idadmin.web.render.links import browse_url
from tests.tools.benchmark.addresses import CONCEPT, ROW, SHORT_ID
from tests.tools.benchmark.databases import Shape
from tests.tools.benchmark.product import Page, installation, medians
from tests.tools.benchmark.report import Row, beside, within

AFTER_A_CHANGE = (
    *("the inbox", "one rule", "a prefix", "a prefix that all match", "a prefix that one has"),
    *("a date that all match", "a finding", "the overview", "the tree's counts"),
)


def measure(databases, nodes):
    shapes = [Shape("memql", nodes // share, "legacy") for share in (5, 50)]
    with ExitStack() as stack:
        both = [stack.enter_context(installation(memql=databases.url(shape))) for shape in shapes]
        for work in (f"`audit` that records {shapes[0].faults:,} findings", "`audit` that finds them again"):
            whole, tenth = (each.audit("memql", shape.faults) for each, shape in zip(both, shapes, strict=True))
            yield beside(work, whole.seconds, tenth.seconds, "a tenth")
            yield Row("… its peak memory", whole.megabytes, f"a tenth: {tenth.megabytes}")
        large, small = (
            pages_of(stack.enter_context(each.serve()), shape.faults) for each, shape in zip(both, shapes, strict=True)
        )
        for work in large:
            yield within(work.capitalize(), *medians(large[work], small[work]), "a tenth", 1.5)
        for work in AFTER_A_CHANGE:
            times = medians(large[work], small[work], before=change_a_finding, requests=7)
            yield beside(f"{work.capitalize()}, right after a change", *times, "a tenth")


def pages_of(site, findings):
    def inbox(shows=ROW, times=PAGE_SIZE, **filters):
        return Page(site, f"/findings/?{urlencode(filters)}", shows, times)

    return {
        "the inbox": inbox(f"{findings:,}", 1),
        "a deep page": inbox(page_after="error legacy-partition default:v1:domain4"),
        "one rule": inbox(rule="legacy-partition", safe="yes"),
        "one folder": inbox(folder=CONCEPT),
        "a prefix": inbox(prefix=f"{CONCEPT}:"),
        "a prefix that all match": inbox(prefix="v1:"),
        "a prefix that one has": inbox(times=1, prefix=f"{CONCEPT}:{SHORT_ID[:8]}"),
        "a status that none has": inbox("<h1", 1, status="regressed"),
        "a date that all match": inbox(since="2020-01-01"),
        "a finding": Page(site, site.link("/findings/", "/finding-"), "legacy-partition"),
        "the overview": Page(site, "/", "legacy-partition"),
        "the tree's counts": Page(site, browse_url("memql", "v1"), "badge below", 8),
    }


def change_a_finding(page):
    """There and back, so that the counts stay as they were."""
    finding = page.site.link("/findings/", "/finding-")
    for act in ("ignore", "open"):
        page.site.post(f"{finding}act/", act=act, reason="benchmark")
