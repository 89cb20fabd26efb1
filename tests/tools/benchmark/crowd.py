"""Many people browse, without a pause, while the dashboard's worker audits the same store."""

import statistics
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle, islice

from psycopg.conninfo import make_conninfo

from idadmin.stores.pool_limit import POOL_SIZE
from tests.tools.benchmark.addresses import PAGES, settle
from tests.tools.benchmark.databases import Shape, run
from tests.tools.benchmark.product import Site, installation
from tests.tools.benchmark.report import Row, duration, say, verdict

PEOPLE = 20
MOST_LOADS = 1000  # Of each person.
BOUND = 2 * POOL_SIZE  # The web server and the worker have a pool each.
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'crowd' AND leader_pid IS NULL"


def measure(databases, nodes):
    for kind, name in (("memql", "memQL"), ("mesh", "a mesh")):
        shape = Shape(kind, nodes)
        url = databases.url(shape)
        with (
            installation(**{kind: make_conninfo(url, application_name="crowd")}) as installed,
            installed.serve() as site,
        ):
            settle(site, kind)
            pages = [page for work, page in PAGES[kind](site).items() if "repair" not in work]
            times, connections = during_audit(site, shape, url, pages)
        errors = times.count(None)
        median = duration(statistics.median(filter(None, times)))
        measured = f"{errors} errors in {len(times):,} pages (median {median}), {connections} connections"
        met = verdict(not errors and connections <= BOUND)
        yield Row(
            f"{PEOPLE} people browse {name} during an audit", measured, "", f"no errors, ≤ {BOUND} connections", met
        )


def during_audit(site, shape, url, pages):
    """Each page's seconds, or None for an error; and the most connections that the store had at once."""
    audited, connections = threading.Event(), 0
    site.post(f"/stores/{shape.kind}/audit/")
    with ThreadPoolExecutor(PEOPLE) as people:
        visits = [people.submit(browse, site, pages, person, audited) for person in range(PEOPLE)]
        try:
            while "/jobs/" in site.get("/") and not audited.wait(0.2):
                connections = max(connections, run(url, CONNECTIONS)[0][0])
        finally:
            audited.set()
    assert f"{shape.faults:,}" in site.get("/findings/?severity=error")
    return [seconds for visit in visits for seconds in visit.result()], connections


def browse(site, pages, person, audited):
    own, times = Site(site.address, site.cookies), []
    for page in islice(cycle(pages), person, person + MOST_LOADS):
        try:
            times.append(replace(page, site=own).load())
        except (AssertionError, OSError) as error:
            say(str(error).partition("\n")[0])
            times.append(None)
        if audited.is_set():
            break
    return times
