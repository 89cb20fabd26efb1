"""One repair, and perhaps its undo, among writers and crashes that a seed chooses."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from idadmin.stores.errors import Interrupted, LaterWrites, Refused
from idadmin.stores.types.plans import Stale, Undo
from tests.stores.engine.helpers import listening
from tests.stores.engine.proxy import PATIENCE, cut, is_commit, is_work, kill_backend, lose_answer, meanwhile
from tests.stores.engine.writers import Deleter, cast

WRITERS = 2
TRIES = 8
STATEMENTS = 24  # About as many as an apply has.


def inserts_node(entry):
    return entry.action == "restore" or (entry.action == "revert" and entry.undo_data["writes"][-1]["old"] is None)


class Trials:
    """Runs trials on one rig, and counts what happened in `tally`."""

    def __init__(self, rig, stack: ExitStack, tally: Counter):
        self.rig, self.tally = rig, tally
        self.connections = [stack.enter_context(rig.db.connect(autocommit=True)) for _ in range(WRITERS)]
        self.heard = stack.enter_context(listening(rig.db))
        self.pool = stack.enter_context(ThreadPoolExecutor(WRITERS))

    def run(self, scenario, seed):
        self.random, self.scenario, self.writes = random.Random(seed), scenario, []
        rig = self.rig
        rig.plant(scenario)
        planted, recorded = rig.marks(), rig.recorded_marks()
        entry = self._amid_trouble(lambda: rig.preview(scenario.repair))
        self.tally["repairs" if entry else "repairs refused"] += 1
        entries = [entry.id] if entry else []
        if entry and not self.writes:
            assert rig.errors_at(entry) == []
        if entry and self.random.random() < 0.3:
            undo = self._amid_trouble(lambda: self._preview_undo(entry), deletes=inserts_node(entry))
            self.tally["undos" if undo else "undos refused"] += 1
            entries += [undo.id] if undo else []
            assert self.writes or rig.rows() == rig.planted
        assert rig.entries() == entries
        lasting = recorded.union(*(write.lasting for write in self.writes)) if self.writes else planted
        lost = lasting.difference(rig.marks(), *(write.pruned for write in self.writes))
        assert not lost, f"{lost} lost after {self.writes}"
        self.tally["writes"] += len(self.writes)

    def _preview_undo(self, entry):
        try:
            return self.rig.preview(Undo(entry.id))
        except LaterWrites:
            return self.rig.preview(Undo(entry.id, keep_later=True))

    def _amid_trouble(self, preview, deletes=False):
        """Preview and apply as a patient operator does. Returns the entry, or None after a refusal."""
        self.heard()
        staged, writes = preview(), len(self.writes)
        traps = self._set_crash()
        writers = self.random.sample(cast(self.rig.db, self.scenario), self.random.choice([0, 1, 1, 2, 2]))
        running = [self._set_writer(*pair) for pair in zip(writers, self.connections, strict=False)]
        try:
            entry = self._apply(staged, preview)
        finally:
            for go, _ in running:
                go.set()
            self.writes += [write for _, future in running for write in future.result(PATIENCE) if write.changed]
        self.tally["crashes"] += sum(trap.sprung_at is not None for trap in traps)
        self.rig.proxy.reset()
        assert entry or len(self.writes) > writes, "a refusal without any write"
        # After a rightful delete, a writer may create the path again.
        if not (writers and deletes) and not any(isinstance(writer, Deleter) for writer in writers):
            assert not self.rig.falsely_deleted(self.heard())
        return entry

    def _apply(self, staged, preview):
        failures = []
        while len(failures) < TRIES:
            try:
                staged = staged or preview()
                return self.rig.apply(staged).entry
            except (Stale, LaterWrites) as error:
                failures.append(error)
                self.tally["stale previews"] += 1
                staged = None
            except Interrupted as error:
                failures.append(error)
                self.tally["interrupted"] += 1
            except Refused:
                return None
        raise AssertionError(f"never applied: {failures}")

    def _set_crash(self):
        if self.random.random() > 0.25:
            return []
        crash = self.random.choice([cut, kill_backend, lose_answer])
        if crash is lose_answer or self.random.random() < 0.2:
            return [self.rig.proxy.trap(crash, is_commit)]
        return [self.rig.proxy.trap(crash, is_work, self.random.randrange(STATEMENTS))]

    def _set_writer(self, writer, connection):
        """It starts at some statement, then runs freely. Any error of its own, such as a deadlock, fails the trial."""
        go, pauses = threading.Event(), [self.random.uniform(0, 0.004) for _ in range(self.random.randint(1, 3))]

        def write():
            go.wait(PATIENCE)
            writes = []
            for pause in pauses:
                with connection.transaction():
                    writes.append(writer.write(connection))
                    time.sleep(pause)
            return writes

        self.rig.proxy.trap(meanwhile(go.set), is_work, self.random.randrange(STATEMENTS))
        return go, self.pool.submit(write)
