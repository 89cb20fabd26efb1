"""Stores of other shapes, each beside the ordinary store of the same size. All have a tenth of the nodes or fewer."""

from typing import NamedTuple

from tests.tools.benchmark.addresses import PAGES, settle
from tests.tools.benchmark.audits import by_hand
from tests.tools.benchmark.databases import PARTITIONS, Shape
from tests.tools.benchmark.product import Finished, installation, medians
from tests.tools.benchmark.repairs import batch_rate, repairable
from tests.tools.benchmark.report import duration

HEADER = ("Store", "`audit`", "by_hand.sql", "Peak memory", "Median page", "Slowest page", "Repairs a second")
MOST_REPAIRS = 200
NOT_IN_EVERY_SHAPE = ("a deep page", "a page of legacy ids")


class Survey(NamedTuple):
    audit: Finished
    by_hand: float
    pages: dict[str, float]
    rate: float

    def row(self, title):
        slowest = max(self.pages, key=self.pages.get)
        median = sorted(self.pages.values())[len(self.pages) // 2]
        times = duration(median), f"{duration(self.pages[slowest])} ({slowest})"
        return (
            title,
            duration(self.audit.seconds),
            duration(self.by_hand),
            self.audit.megabytes,
            *times,
            f"{self.rate:.0f}",
        )


def measure(databases, nodes):
    nodes //= 10
    shapes = {
        f"Mesh of {nodes:,} nodes": Shape("mesh", nodes),
        f"… with {10 * PARTITIONS:,} partitions": Shape("mesh", nodes, partitions=10 * PARTITIONS),
        "… all ids with slashes": Shape("mesh", nodes, "slashes"),
        f"… with a satellite table of {3 * nodes:,} rows": Shape("mesh", nodes, "satellite"),
        f"memQL of {nodes:,} nodes": Shape("memql", nodes),
        "… without the concept index": Shape("memql", nodes, "unindexed"),
        f"memQL of {nodes // 5:,} nodes, every id legacy": Shape("memql", nodes // 5, "legacy"),
        f"memQL of {nodes // 20:,} nodes": Shape("memql", nodes // 20),
        "… with payloads of 50 KB": Shape("memql", nodes // 20, "payloads"),
    }
    for title, shape in shapes.items():
        yield survey(databases, shape).row(title)


def survey(databases, shape):
    with installation(**{shape.kind: databases.url(shape)}) as installed:
        audit = installed.audit(shape.kind, shape.faults)
        baseline = by_hand(databases, shape)
        with installed.serve() as site:
            settle(site, shape.kind)
            pages = {work: page for work, page in PAGES[shape.kind](site).items() if work not in NOT_IN_EVERY_SHAPE}
            times = {work: medians(page, requests=5)[0] for work, page in pages.items()}
    with repairable(databases, shape) as (url, installed):
        rate, _ = batch_rate(installed, url, min(shape.faults, MOST_REPAIRS))
    return Survey(audit, baseline, times, rate)
