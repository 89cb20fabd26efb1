"""The census of a graph, beside the orphan check in hand-written Cypher."""

from tests.stores.graph import census
from tests.stores.graph.bolt import bolt_server
from tests.tools.benchmark.product import installation, timed
from tests.tools.benchmark.report import Row, beside, say


def measure(databases, nodes):
    events = nodes // 10
    orphans = events * census.ORPHANS // census.EVENTS
    with bolt_server() as database:
        say(f"Building a graph of {events:,} events")
        census.build(database, events, orphans)
        census.index(database)
        baseline, found = min(timed(lambda: census.orphans_by_hand(database)) for _ in range(3))
        assert len(found) == orphans
        for work, rules in (("`audit --rule orphan-event`", ["--rule=orphan-event"]), ("`audit`, all rules", [])):
            with installation(events=database.url) as installed:
                done = installed.run("audit", "--format=jsonl", *rules)
            assert done.output.count('"orphan-event"') == orphans
            yield beside(f"{work}: {events:,} events, {orphans:,} orphans", done.seconds, baseline, "Cypher by hand")
            yield Row("… its peak memory", done.megabytes)
        database.empty()
