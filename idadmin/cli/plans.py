"""Prints a plan, and what came of applying it."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from idadmin.cli import results
from idadmin.cli.output import say, section, show, table
from idadmin.content import Diff, DiffRow, diff
from idadmin.content.word_diff import Hunk
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores import Refused
from idadmin.stores.types import CONTENT_FROM, NEEDS, TO, Choice, Plan, Reference, Row, Snapshot
from idadmin.text.escape import visible
from idadmin.text.phrases import counted, instant, write_key

LISTED = 20
DANGLING, HARMLESS = "Dangling references", "Harmless matches, left alone"


def show_plan(plan: Plan) -> None:
    results.record(plan=results.of_plan(plan))
    show(f"Plan {plan.id}: {plan.action} {plan.address} in {plan.place}, {counted(plan.rows, 'row')}")
    print()
    show(plan.summary.sentence)
    for choice in plan.choices:
        if not (choice.parameter == TO and plan.summary.reverted):  # A revert keeps the key.
            section(choice.parameter.label, _options(choice))
    section("Your judgement is needed", (f"{need}: {NEEDS[need]}" for need in plan.needs))
    section("Warnings", plan.summary.warnings)
    _rows("Before", plan.summary.before)
    _rows("After", plan.summary.after)
    section("Content that differs from the one kept", _differences(plan))
    section("What changes", _reverted(*plan.summary.reverted) if plan.summary.reverted else ())
    section("Other columns that differ", _columns(plan))
    moves = ([write_key(move.key), move.old, move.new or "set aside"] for move in plan.summary.moves)
    table(["key", "old", "new"], moves, "Versions")
    _references(f"{DANGLING} afterwards", plan.references.dangling, most=None)
    _references("References that are rewritten", plan.references.rewritten)
    _references(HARMLESS, plan.references.harmless)
    section("Later references", [WILL_FOLLOW] if plan.references.searched else [])
    if results.with_sql():
        print("\nSQL")
        for step in plan.steps:
            show(f"-- {step.title}" + ("" if step.rows is None else f" ({counted(step.rows, 'row')})"), 2)
            print(indent("\n".join(map(_keeping_indent, f"{step.sql};".split("\n"))), "  "))
        section("In short", [plan.summary.sentence])  # The SQL has pushed it off the screen.
    section("Afterwards", plan.summary.follow_up)


def show_leftovers(left: Leftovers) -> None:
    results.record(references=results.of_leftovers(left))
    _references(DANGLING, left.dangling, most=None)
    if left.followed:
        print()
        show(f"The references in {counted(left.followed, 'more row')} followed afterwards. The journal has them.")
    _references(HARMLESS, left.harmless, left.harmless_count)


def _references(title: str, found: Sequence[Reference], total: int | None = None, most: int | None = LISTED) -> None:
    total = total or len(found)
    lines = [f"{each.address} ({each.table}, {each.version}) names {each.old}: {each.how}" for each in found[:most]]
    section(f"{title}: {total:,}", lines + ([f"… and {total - len(lines):,} more"] if total > len(lines) else []))


def end_preview(fresh: str, previewed: str | None, reason: str | None, also: str = "") -> None:
    """Refuse a plan other than the `previewed` one. Without a reason, say how to apply it."""
    if previewed and previewed != fresh:
        raise Refused(
            f"{previewed} is stale, or was made with other choices. Nothing was applied. The plan is now {fresh}."
        )
    if not reason:
        results.record(status="previewed")
        say(f"Nothing was changed. To apply this plan, add: {also}--plan {fresh} --apply --reason TEXT")


def _options(choice: Choice) -> Iterator[str]:
    for option in choice.options if len(choice.options) > 1 or choice.parameter == TO else ():
        yield write_key(option.key) + "  <- chosen" * (option.key == choice.value)
        yield from (f"- {evidence}" for evidence in option.evidence)
    if choice.parameter.type in ("text", "time"):
        yield str(choice.value)


def _rows(title: str, rows: Sequence[Row]) -> None:
    cells = ([write_key(r.key), r.version, instant(r.written), r.author, _state(r)] for r in rows)
    table(["key", "version", "written", "by", ""], cells, title)


def _state(row: Row) -> str:
    return "deleted" * row.deleted if row.live else "deleted: history only"


def _differences(plan: Plan) -> Iterator[str]:
    kept = next((row.content for row in plan.summary.before if row.key == plan.key(CONTENT_FROM)), None)
    for row in plan.summary.before:
        if kept and row.content and row.key != plan.key(CONTENT_FROM):
            yield from _changes(diff(row.content, kept), f"{write_key(row.key)} ")


def _reverted(now: Snapshot, then: Snapshot) -> Iterator[str]:
    for compared in filter(None, (now.columns.diff(then.columns), diff(now.content, then.content))):
        yield from _changes(compared)


def _changes(compared: Diff, lead: str = "") -> Iterator[str]:
    for change in [change for run in compared.runs if not run.equal for change in run.rows][:LISTED]:
        yield from (f"{lead}{change.path}: {line}" for line in _edits(change))
    if compared.changes > LISTED:
        yield f"… and {compared.changes - LISTED:,} more"


def _edits(change: DiffRow) -> Iterator[str]:
    """Yield both values or, of a long text, each passage that was edited."""
    if len(change.passages) < 2:
        yield " -> ".join(side.text if side else "nothing" for side in (change.left, change.right))
        return
    hunks = [passage.sides for passage in change.passages if isinstance(passage, Hunk)]
    yield from (f"…{old}… -> …{new}…" for old, new in hunks[:LISTED])
    if len(hunks) > LISTED:
        yield f"… and {len(hunks) - LISTED:,} more passages"
    yield from change.notes


def _columns(plan: Plan) -> Iterator[str]:
    for difference in plan.summary.differences:
        yield difference.column + (": a conflict" if difference.conflict else "")
        for key, value in difference.values:
            yield f"- {write_key(key)}: {value or 'no value'}" + ("  <- kept" if key == difference.kept else "")


def _keeping_indent(line: str) -> str:
    text = line.lstrip(" ")
    return " " * (len(line) - len(text)) + visible(text.rstrip(" "))
