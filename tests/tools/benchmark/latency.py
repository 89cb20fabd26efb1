"""A store that is 5 ms away, where round trips count. It has a tenth of the nodes."""

from tests.tools.benchmark.addresses import PAGES, settle
from tests.tools.benchmark.databases import Shape
from tests.tools.benchmark.product import installation, medians
from tests.tools.benchmark.proxy import distant
from tests.tools.benchmark.repairs import APPLY
from tests.tools.benchmark.report import duration

HEADER = ("Work", "Time", "Round trips")
LATENCY = 0.005


def measure(databases, nodes):
    for kind, name in (("memql", "memQL"), ("mesh", "Mesh")):
        shape = Shape(kind, nodes // 10)
        with (
            databases.copy(shape) as url,
            distant(url, LATENCY) as proxy,
            installation(writable=True, **{kind: proxy.url}) as installed,
        ):
            installed.run("enable-repairs", kind)
            for work, seconds, trips in (*pages(installed, proxy, shape), *commands(installed, proxy, shape)):
                yield f"{name}: {work}", duration(seconds), f"{trips:,}"


def pages(installed, proxy, shape):
    with installed.serve() as site:
        settle(site, shape.kind)
        for work, page in PAGES[shape.kind](site).items():
            [seconds] = medians(page, requests=5)
            # The fewest, because the worker shares the proxy.
            yield work, seconds, min(counted(proxy, page.load)[1] for _ in range(3))


def commands(installed, proxy, shape):
    done, trips = counted(proxy, lambda: installed.audit(shape.kind, shape.faults))
    yield "`audit`", done.seconds, trips
    done, trips = counted(proxy, lambda: installed.run("repair", shape.kind, "--all", *APPLY))
    assert f"{shape.faults:,} repaired" in done.output
    yield f"`repair --all --apply`, {shape.faults:,} repairs", done.seconds, trips


def counted(proxy, work):
    before = proxy.round_trips
    return work(), proxy.round_trips - before
