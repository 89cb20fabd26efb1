"""Repairs by the thousand, among writers and crashes. It stops at the first broken promise."""

import argparse
import multiprocessing
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from itertools import count

from tests.stores.engine.helpers import STORES, rig_on
from tests.stores.engine.scenarios import SCENARIOS
from tests.support.databases import Databases
from tests.support.servers import chosen_server, front_of
from tests.tools.soak import waits
from tests.tools.soak.trial import Trials

PROCESSES = 4
LONGEST_WAIT = 1
VACUUM_EVERY = 200


def open_rigs(stack, server, front):
    databases = stack.enter_context(closing(Databases(server, front)))
    return [stack.enter_context(rig_on(kind, stack.enter_context(databases.new(kind)))) for kind in STORES]


def soak(server, front, options, process):
    """One process's share, on databases of its own. A trial's seed also picks its scenario."""
    share, tally = len(range(process, options.repairs, PROCESSES)), Counter()
    deadline = time.monotonic() + 60 * options.minutes
    with ExitStack() as stack:
        trials = {rig.kind: Trials(rig, stack, tally) for rig in open_rigs(stack, server, front)}
        for number, seed in enumerate(count(options.seed + process, PROCESSES), 1):
            if tally["repairs"] >= share or time.monotonic() > deadline:
                break
            name, scenario = list(SCENARIOS.items())[seed % len(SCENARIOS)]
            try:
                trials[scenario.kind].run(scenario, seed)
            except Exception as error:
                raise AssertionError(f"A trial of “{name}” failed. --seed {seed} starts with it.") from error
            if number % VACUUM_EVERY == 0:
                print(f"Process {process + 1}: {tally['repairs']:,} of {share:,} repairs", file=sys.stderr)
                for each in trials.values():
                    each.rig.db.sql("VACUUM")
    return tally


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.tools.soak", description=__doc__)
    parser.add_argument("--repairs", type=int, default=10_000, help="how many to apply (10,000)")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial (0)")
    parser.add_argument("--minutes", type=float, default=45, help="give up after this long (45)")
    options = parser.parse_args()
    with chosen_server() as server, front_of(server) as front, ExitStack() as stack:
        started = time.monotonic()
        with multiprocessing.get_context("fork").Pool(PROCESSES) as pool:
            tally = sum(pool.imap_unordered(partial(soak, server, front, options), range(PROCESSES)), Counter())
        counts = ", ".join(f"{number:,} {what}" for what, number in tally.most_common())
        print(f"Every promise held, in {time.monotonic() - started:.0f} s: {counts or 'no repairs'}.", flush=True)
        measured = [(rig.kind, *wait) for rig in open_rigs(stack, server, front) for wait in waits.measure(rig)]
    for kind, action, rows, seconds in measured:
        print(f"A writer waited {seconds:.2f} s at most for a {kind} {action} of {rows:,} rows.")
    if tally["repairs"] < options.repairs:
        sys.exit(f"Out of time after {options.minutes:g} minutes.")
    if any(seconds > LONGEST_WAIT for *_, seconds in measured):
        sys.exit(f"A writer waited over {LONGEST_WAIT} s.")


main()
