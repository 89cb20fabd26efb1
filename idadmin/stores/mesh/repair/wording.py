"""The texts of a merge's preview: its summary, its warnings and its follow-up steps."""

from collections.abc import Iterator

from idadmin.stores.mesh.judge.columns import conflicts
from idadmin.stores.mesh.repair.merge import CREATION, SET_BY_THE_MERGE, Merge
from idadmin.stores.mesh.repair.statements import DescribedPlace
from idadmin.stores.mesh.schema.doctor import KNOWN_TRIGGERS
from idadmin.text.phrases import counted, write_key


def sentence(merge: Merge) -> str:
    node, winner = merge.node, merge.winner
    kept = "its last content"
    if len(node.keys) > 1:
        kept = f"the content of {write_key(winner.key)} (version {winner.version})"
    if "version" in merge.described.table.columns:
        kept += f" as version {merge.version}"
    parts = [f"{merge.action.capitalize()} {node.path} under the key {write_key(merge.target)}, keeping {kept}."]
    if moved := merge.count(merge.moves):
        renumbered = merge.count(lambda span: span.renumbered)
        numbers = f"{renumbered:,} of them with a new number" if renumbered else "with no number changed"
        parts.append(f"Move {counted(moved, 'version')} of its history, {numbers}.")
    if aside := merge.count(lambda span: span.set_aside):
        parts.append(f"Set {counted(aside, 'colliding version')} aside in the journal.")
    if merge.added:
        parts.append(f"Add {counted(len(merge.added), 'live row')} to history, which lacks that content.")
    if merge.losers:
        noun = "row" if len(merge.losers) == 1 else "rows"
        parts.append(f"Remove the {noun} under {', '.join(map(write_key, merge.losers))}.")
    return " ".join(parts)


def warnings(merge: Merge) -> Iterator[str]:
    node, winner = merge.node, merge.winner
    if node.live and merge.replaces(node.latest.key):
        yield (
            f"The current content changes: what was last written, under {write_key(node.latest.key)}, "
            f"gives way to version {winner.version} of {write_key(winner.key)}."
        )
    if winner.named_key and winner.named_key != merge.target:
        yield f"The kept content names the key {write_key(winner.named_key)}, so the node will count as wrongly split."
    if renumbers_kept(merge):
        yield (
            "Versions of the kept key get new numbers, and comments and activity logs may cite the old ones. "
            "Keeping the numbers sets the colliding versions aside instead."
        )
    for key in merge.unsaved:
        yield f"History will not have the content of {write_key(key)}. The journal keeps it, and never prunes it."
    if not node.live:
        table = merge.described.table
        lost = [name for name in table.written if name in CREATION or name not in {*SET_BY_THE_MERGE, *merge.carried}]
        if lost:
            yield f"History cannot bring back {', '.join(lost)}: they get their defaults."
    if names := conflicts(merge.columns):
        yield (
            f"The rows hold different values in {', '.join(names)}, and only one of each stays in the live row. "
            "Where history lacks the other, the journal keeps it, and never prunes it."
        )
    yield from surprises(merge.described)


def surprises(described: DescribedPlace) -> list[str]:
    return [warning for table in (described.table, *described.histories) for warning in table.surprises(KNOWN_TRIGGERS)]


def follow_up(merge: Merge) -> Iterator[str]:
    why = "a hub that still holds an old key writes the duplicate again on its next save"
    if merge.action == "restore":
        why = "a cached “not found” can outlive the restore"
    yield recycle(merge.node.path, why)
    if any(key != merge.target for key in merge.node.live):
        namespace = merge.target[0] or "the root"
        yield f"The application now lists the node under {namespace} only. References by path are unaffected."


def recycle(path: str, why: str) -> str:
    return f"Recycle {path} in the application, or restart the portal: {why}."


def renumbers_kept(merge: Merge) -> bool:
    return bool(merge.count(lambda span: span.renumbered and span.key == merge.target))
