"""A batch's report in words. A page shows these sections, and `files` writes them as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import BATCH_JOB, UNDO_JOB
from idadmin.repairs.references import Leftovers
from idadmin.repairs.report import facts as known
from idadmin.repairs.report.facts import Check, Facts, Write
from idadmin.stores.types import Entry
from idadmin.text.phrases import counted, instant

LISTED = 20


class Code(str):
    """A name from a store, which is shown exactly."""

    __slots__ = ()


Line = Sequence[str]  # Its pieces: words, or `Code`.
Event = tuple[datetime, Line]


def written(line: Line, words: Callable[[str], str], code: Callable[[str], str]) -> str:
    """Join a line's pieces, each through its escape. The spaces around words only part them from their neighbours."""
    return "".join(
        code(piece)
        if isinstance(piece, Code)
        else " " * piece.startswith(" ") + words(piece.strip(" ")) + " " * piece.endswith(" ")
        for piece in line
    )


class Section(NamedTuple):
    title: str
    lines: list[Line]


class Report(NamedTuple):
    title: str
    lead: str
    sections: list[Section]


def report(facts: Facts, seconds: float | None = None) -> Report:
    """Check the repaired addresses for about `seconds` at most, and put everything into words."""
    writes, check = known.writes(facts.batch) if facts.batch else [], known.check(facts, seconds)
    sections = {
        "Extent": _extent(facts, writes),
        "Writer": _writers(writes),
        "Timeline": ([f"{instant(at)}: ", *line] for at, line in sorted(_events(facts, writes), key=lambda e: e[0])),
        "What was done": _done(facts),
        "The check afterwards": _checked(facts, check),
    }
    title = f"Report of {facts.id} in {facts.store.name}"
    return Report(title, _lead(facts), [Section(name, list(lines)) for name, lines in sections.items()])


def _lead(facts: Facts) -> str:
    tally = _tally(node.outcome for node in facts.nodes)
    lead = f"{counted(len(facts.nodes), 'node')}{f': {tally}' if tally else ''}."
    if facts.batch is None:
        return f"{lead} It ran from another installation, so this tells only what the store's journal has."
    if facts.batch.is_busy():
        return f"{lead} It is still running."
    return lead if facts.batch.started or facts.repairs else f"{lead} It is a preview that has not been started."


def _extent(facts: Facts, writes: list[Write]) -> Iterator[Line]:
    if facts.batch:
        yield ["Selected: ", Code(facts.batch.selection)]
    for rule, count in Counter(write.rule for write in writes).most_common():
        yield [Code(rule), f": {counted(count, 'node')}"]
    places = Counter(node.place for node in facts.nodes).most_common()
    yield from _some([["In ", Code(place), f": {counted(count, 'node')}"] for place, count in places], "place")
    for why, count in facts.batch.exceptions.items() if facts.batch else ():
        yield [f"Left out: {count:,} ({why})"]


def _writers(writes: list[Write]) -> Iterator[Line]:
    by_author: dict[str, list[Write]] = defaultdict(list)
    for write in writes:
        for author in write.authors or [""]:
            by_author[author].append(write)
    lines: list[Line] = []
    for author, own in sorted(by_author.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        # The times of a node with several writers may be another's.
        times = _times(write for write in own if len(write.authors) < 2)
        span = " to ".join(dict.fromkeys(map(instant, (min(times), max(times))))) if times else ""
        what = "the faulty writes" if own[0].found else "the version that is replaced"
        who = [Code(author), f" made {what}"] if author else [f"The store does not say who made {what}"]
        lines.append([*who, f" in {counted(len(own), 'node')}{f', {span}' if span else ''}."])
    yield from _some(lines, "writer") if lines else [["Not known."]]


def _times(writes: Iterable[Write]) -> list[datetime]:
    return [time for write in writes for time in (write.first, write.last) if time]


def _events(facts: Facts, writes: list[Write]) -> Iterator[Event]:
    found = [write.found for write in writes if write.found]
    if times := _times(writes):
        which = "faulty write" if found else "of the versions that are replaced"
        yield min(times), [f"The first {which}."]
        if max(times) > min(times):
            yield max(times), [f"The last {which}."]
    if found:
        yield min(found), ["idadmin first saw one of these faults."]
    if facts.batch and not (facts.repairs and facts.batch.created > facts.repairs[0].at):
        yield facts.batch.created, [Code(facts.batch.by), " previewed the batch."]
    for kind, name in ((BATCH_JOB, "batch"), (UNDO_JOB, "undo")):
        for number, job in enumerate(queue.jobs_of(kind, facts.store.name, facts.id).reverse()):
            yield from _job_events(job, f" {'resumed' if number and kind == BATCH_JOB else 'started'} the {name}", name)
    for entries, noun in ((facts.repairs, "repair"), (facts.undos, "undo")):
        if entries:
            yield entries[0].at, [f"The first {noun} was committed."]
        if len(entries) > 1:
            yield entries[-1].at, [f"The last of {counted(len(entries), noun)} was committed."]


def _job_events(job: Job, began: str, name: str) -> Iterator[Event]:
    rate = job.params.get("rate")
    yield job.created, [Code(job.by), began + (f", at up to {rate:g} a second." if rate else ".")]
    if job.finished and job.status != Job.Status.DONE:
        yield job.finished, [f"The {name} did not finish ({job.status}). {job.note}".strip()]


def _done(facts: Facts) -> Iterator[Line]:
    if not facts.repairs:
        yield ["Nothing has been changed."]
    for entries in (facts.repairs, facts.undos):
        signed = attrgetter("by", "reason", "approved_by", "override")
        yield from _some([_signed(list(alike)) for _, alike in groupby(entries, signed)], "step")
    if facts.repairs:
        yield [f"For example: {facts.repairs[0].sentence}"]
    missed = [node for node in facts.nodes if node.message]
    yield from _some([[f"{node.outcome.capitalize()} ", Code(node.address), f": {node.message}"] for node in missed])
    if steps := facts.batch and outcomes.follow_up(facts.store, facts.batch):
        yield [f"To do afterwards, with one node of each sort as the example: {' '.join(steps)}"]
    if facts.standing and not all(entry.pruned for entry in facts.standing):
        yield ["To take it back: ", Code(f"idadmin undo {facts.store.name} {facts.id}")]


def _signed(entries: list[Entry]) -> Line:
    first, rows = entries[0], counted(sum(entry.rows for entry in entries), "row")
    actions = ", ".join(counted(count, action) for action, count in Counter(each.action for each in entries).items())
    approval = [", approved by ", Code(first.approved_by)] if first.approved_by else []
    approval += [", without the required approval"] * first.override
    return [Code(first.by), f" applied {actions} ({rows})", *approval, f". Reason: {' '.join(first.reason.split())}"]


def _checked(facts: Facts, check: Check) -> Iterator[Line]:
    standing, faults = len(facts.standing), list(check.faults.values())
    if not standing:
        yield ["No repair of this batch stands, so there is nothing to check."]
    if check.checked:
        seen = f"{counted(len(faults), 'fault')}." if faults else "no fault."
        nodes = f"{check.checked:,} of {counted(standing, 'repaired node')}"
        yield [f"At {instant(check.at)}, the rules checked {nodes} and saw {seen}"]
    if check.checked < standing:
        yield [f"Not checked: {counted(standing - check.checked, 'node')}. {' '.join(check.problems)}"]
    yield from _some([[f"{each.rule.name} ({each.rule.severity}) at ", Code(each.address)] for each in faults], "fault")
    if standing and facts.store.has_references:
        yield from _references(facts.batch.job if facts.batch else None)


def _references(job: Job | None) -> Iterator[Line]:
    left = Leftovers.of(job)
    if not (left and job and job.status == Job.Status.DONE):
        yield ["No complete search for references is known here, so some may dangle."]
    else:
        dangling = counted(len(left.dangling), "dangling reference")
        yield [f"The search after the batch found {dangling}, and rewrote {counted(left.followed, 'more row')}."]
    if left:
        yield from _some([[Code(each.address), " still names ", Code(each.old)] for each in left.dangling], "reference")


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(names).most_common())


def _some(lines: list[Line], noun: str = "node") -> list[Line]:
    return lines[:LISTED] + [[f"And {counted(len(lines) - LISTED, f'more {noun}')}."]] * (len(lines) > LISTED)
