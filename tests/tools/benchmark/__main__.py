"""Times idadmin's pages and commands on large stores, each beside its baseline, and prints Markdown tables."""

import argparse
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import django

from idadmin.demo.postgres import run_postgres
from tests.support.servers import ExistingServer, chosen_binaries, scratch_folder
from tests.tools.benchmark import (
    audits,
    crowd,
    graph,
    inbox,
    latency,
    pages,
    production,
    queries,
    repairs,
    report,
    shapes,
)
from tests.tools.benchmark.databases import Databases, run

PARTS = {
    "pages": ("Pages", pages.measure, report.HEADER),
    "audits": ("Audits", audits.measure, report.HEADER),
    "query": ("Queries", queries.measure, report.HEADER),
    "inbox": ("Findings", inbox.measure, report.HEADER),
    "repairs": ("Repairs", repairs.measure, report.HEADER),
    "crowd": ("Many people at once", crowd.measure, report.HEADER),
    "shapes": ("Other shapes", shapes.measure, shapes.HEADER),
    "latency": ("A store 5 ms away", latency.measure, latency.HEADER),
    "hypertable": ("A hypertable of 100 chunks", production.measure, report.HEADER),
    "hypertable40": ("… of 40 chunks", partial(production.measure, weeks=40), report.HEADER),
    "hypertable365": ("… of 365 chunks", partial(production.measure, weeks=365), report.HEADER),
    "hypertable-query": ("Queries on 100 chunks", queries.measure_hypertable, report.HEADER),
    "partitions": ("100 range partitions", partial(production.measure, timescale=False), report.HEADER),
    "graph": ("A graph", graph.measure, report.HEADER),
}
HYPERTABLES = {part for part in PARTS if part.startswith("hypertable")}
SMALLEST = 500_000  # With fewer nodes, the smallest stores would not fill the pages that are checked.
# Durability stays as it is by default.
SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "8GB", "max_locks_per_transaction": "512"}


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.tools.benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of: {', '.join(PARTS)}")
    parser.add_argument("--nodes", type=int, default=1_000_000, help="the largest stores' size (default %(default)s)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the server and its stores for the next run")
    where.add_argument("--server", metavar="URL", help="a superuser's URL of a server to build and keep the stores on")
    parser.add_argument("--timescale", metavar="URL", help="likewise, with TimescaleDB, for the hypertables")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if options.nodes < SMALLEST or options.nodes % SMALLEST:
        parser.error(f"--nodes takes a multiple of {SMALLEST}")
    if HYPERTABLES & set(options.parts) and not options.timescale:
        parser.error("a hypertable needs --timescale")
    options.parts = options.parts or [part for part in PARTS if options.timescale or part not in HYPERTABLES]
    return options


def open_databases(stack, options):
    if options.server:
        return Databases(ExistingServer(options.server))
    folder = options.keep or stack.enter_context(scratch_folder())
    server = stack.enter_context(run_postgres(folder, bin_folder=chosen_binaries(), settings=SETTINGS))
    return Databases(server, server.bin_folder / "psql")


def main():
    with patch.dict(os.environ, DJANGO_SETTINGS_MODULE="tests.settings"):
        django.setup()  # For the URLs of the pages.
    options = read_options()
    with ExitStack() as stack:
        databases = open_databases(stack, options)
        [(version,)] = run(databases.server.url(), "SHOW server_version")
        print(f"{options.nodes:,} nodes, {os.cpu_count()} cores, PostgreSQL {version}")
        for part in options.parts:
            title, measure, header = PARTS[part]
            stores = Databases(ExistingServer(options.timescale)) if part in HYPERTABLES else databases
            report.print_table(title, measure(stores, options.nodes), header)


if __name__ == "__main__":
    main()
