"""Plans the repairs of a mesh."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import MIRROR_SCHEMA, NODE_TABLE, Key, gives_path, keys_of, schema_of, table_of
from idadmin.stores.engine import pruning
from idadmin.stores.errors import BadInput, NeedsPlace, NothingStored, NothingToDo, Refused
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.stores.mesh.judge import columns, warning_rules
from idadmin.stores.mesh.judge import stored as sighting
from idadmin.stores.mesh.judge.key_rules import MIRROR_COPY, Verdict, content_stamp, doubts, judge, refusal
from idadmin.stores.mesh.judge.release import QUESTIONS, Release
from idadmin.stores.mesh.judge.stored import Chain, Depth, Sighting, State
from idadmin.stores.mesh.repair import side_effects, statements, wording
from idadmin.stores.mesh.repair.merge import Merge
from idadmin.stores.mesh.repair.statements import BY_KEY, Site
from idadmin.stores.mesh.repair.version_collisions import Numbering, number
from idadmin.stores.mesh.rules import VERSION_BEHIND_HISTORY
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.tables import (
    SHARED_SCHEMA,
    Layout,
    Place,
    Relation,
    history_views,
    read_layout,
    split_place,
)
from idadmin.stores.mesh.undo import planner
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import compose
from idadmin.stores.types.faults import Fault, in_order
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Option, Plan, Repair, Undo
from idadmin.text.phrases import write_key


class MeshPlanner:
    only_copies: sql.Composable = compose("({} OR {})", pruning.MARKED, columns.DROPPED)

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def lock(self, tx: Transaction, repair: Repair) -> None:
        tx.queue(BY_KEY, statements.lock(self._place(tx, repair), repair.address))

    def plan(self, tx: Transaction, repair: Repair) -> Plan:
        site = statements.read_site(tx, self._place(tx, repair), repair.address)
        seen, release = _sight(tx, site, repair.address, Depth.SHOWN if repair.shown else Depth.COMPARED)
        if site.place.mirrors(seen.path):
            raise Refused(self._explain(tx, site.place, repair) or MIRROR_COPY)
        [verdict] = judge(tx, site.layout, [seen], release, texts=True)
        target, winner = _target(seen, verdict, repair), _winner(seen, repair)
        action = _action(seen, verdict.fault, target)
        if action is None:
            if explanation := self._explain(tx, site.place, repair):
                raise Refused(explanation)
            raise NothingToDo(
                f"{seen.path} has one row and one history under {write_key(target)}, so there is nothing to repair."
            )
        if reason := refusal(seen, [*seen.current, winner], lift=action == "lift"):
            raise Refused(reason)
        if action == "lift":
            before, after = side_effects.permission_guard(tx, site, winner)
            merge = Merge(
                action, site, seen, target, winner, Numbering(), mirror=side_effects.read_mirror(tx, site, winner)
            )
            plan = _plan(merge, verdict, repair, release)
            warnings = (*plan.warnings, *([side_effects.REBUILD] if after else ()))
            return replace(plan, steps=(*before, *plan.steps, *after), warnings=warnings)
        if action == "restore":
            # History does not say which table a node was in. It goes where the application will look.
            site = replace(site, place=site.layout.find(site.place.schema, table_of(seen.path)) or site.place)
        differing = verdict.columns
        if seen.live and isinstance(winner, Chain):
            differing = columns.compare_with(tx, seen, winner)
        numbering = number(tx, seen, target, keep_numbers=repair.keep_numbers, large=repair.large)
        return _plan(Merge(action, site, seen, target, winner, numbering, differing), verdict, repair, release)

    def lock_undo(self, tx: Transaction, entry: Entry) -> None:
        tx.queue(BY_KEY, statements.lock(entry.place, entry.address))

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        tx.queue(BY_KEY)
        return planner.plan(tx, entry, request.keep_later)

    def _place(self, tx: Transaction, repair: Repair) -> str:
        path = check_text(repair.address)
        if repair.place:
            return check_text(repair.place, "place")
        hosts = self._directory.atlas(fresh=True, complete=True).places_for(path)
        layout = read_layout(tx, {schema_of(path), SHARED_SCHEMA, *(host.schema for host in hosts)})
        places = [
            place for place in layout.places if place in hosts or place.schema in (schema_of(path), SHARED_SCHEMA)
        ]
        found = _sight_all(tx, layout, places, path)
        found = [seen for seen in found if not seen.place.mirrors(path)] or found
        names = [str(seen.place) for seen in [seen for seen in found if seen.live] or found]
        if not names and (flaws := [flaw for name, flaw in layout.flaws if split_place(name)[0] == schema_of(path)]):
            raise Refused(f"{path} was not found, but not every table could be searched. {' '.join(flaws)}")
        if not names:
            raise NothingStored(path)
        if len(names) > 1:
            raise NeedsPlace(path, names)
        return names[0]

    def _explain(self, tx: Transaction, place: Place, repair: Repair) -> str:
        """What the rules that have no repair say about this path. Unless a place was named, also in the mirror."""
        path = repair.address
        layout = read_layout(tx, {place.schema, schema_of(path), MIRROR_SCHEMA})
        places, mirror = [layout.place(str(place))], layout.find(MIRROR_SCHEMA)
        if mirror and mirror.table.readable and not repair.place:
            places.append(mirror)
        faults: list[Fault] = []
        for each in dict.fromkeys(replace(each, histories=()) for each in places):
            found = sighting.sight(tx, layout, each, [path], Depth.LISTED)
            faults += warning_rules.misplaced_rows(tx, layout, each, found)
            faults += warning_rules.case_twins(
                each, found, tx.each(*warning_rules.twin_questions(each, [path]))
            ).values()
            faults += warning_rules.stale_mirrors(tx, layout, partial(self._directory.atlas, complete=True), found)
        return " ".join(map(wording.no_repair, faults))


def _sight_all(tx: Transaction, layout: Layout, places: Sequence[Place], path: str) -> list[Sighting]:
    """All places are asked in one round trip."""
    asked = [sighting.questions(place, [path], Depth.LISTED) for place in places]
    answers = iter(tx.each(*chain.from_iterable(asked)))
    found = [sighting.collect(place, [next(answers) for _ in each]) for place, each in zip(places, asked, strict=True)]
    return [seen for in_place in found for seen in sighting.with_own_history(tx, layout, in_place)]


def _sight(tx: Transaction, site: Site, path: str, depth: Depth) -> tuple[Sighting, Release]:
    tx.queue(BY_KEY)
    asked = sighting.questions(site.place, [path], depth)
    views, *answers = tx.each(history_views(site.place.schema), *asked, *QUESTIONS)
    left_out = [Relation(view.schema, view.name, frozenset(), kind=view.kind) for view in views]
    layout = Layout([*site.layout.inventory.values(), *left_out])
    if flaw := layout.flaw_of(f"{site.place.schema}.{NODE_TABLE}"):
        raise Refused(f"{flaw} A repair would leave that history behind.")
    for seen in sighting.with_own_history(tx, site.layout, sighting.collect(site.place, answers[: len(asked)])):
        return seen, Release.of(answers)
    raise NothingStored(path, str(site.place))


def _target(seen: Sighting, verdict: Verdict, repair: Repair) -> Key:
    if repair.to is None:
        return verdict.weighed.target
    if not gives_path(repair.to, seen.path):
        raise BadInput(
            f"{write_key(repair.to)} is no key for {seen.path}. A repair never changes a path: give a namespace "
            f"and an id that join to it, such as {write_key(keys_of(seen.path)[-1])}."
        )
    return repair.to[0], repair.to[1]


def _winner(seen: Sighting, repair: Repair) -> State:
    if repair.content_from is None:
        return seen.latest
    for key in seen.keys:
        if key == tuple(repair.content_from):
            return seen.state(key)
    stored = ", ".join(map(write_key, seen.keys))
    raise Refused(f"Nothing is stored under {write_key(repair.content_from)}. The content can come from {stored}.")


def _action(seen: Sighting, fault: Fault | None, target: Key) -> str | None:
    if not seen.live:
        return "restore"
    if len(seen.keys) > 1:
        return "merge"
    if target not in seen.live:
        return "rekey"
    return "lift" if fault and fault.rule is VERSION_BEHIND_HISTORY else None


def _plan(merge: Merge, verdict: Verdict, repair: Repair, release: Release) -> Plan:
    seen, faults = merge.seen, (verdict.fault,) if verdict.fault else ()
    doubted = doubts(seen, merge.target, merge.columns, release)
    compared = sorted({*seen.live, merge.winner.key})
    after = replace(
        seen.row(merge.winner.key, shown=repair.shown),
        place=str(merge.site.place),
        key=merge.target,
        version=str(merge.version) if "version" in merge.site.table.columns else "",
        written=None,
        live=True,
    )
    return Plan(
        action=merge.action,
        place=str(merge.site.place),
        address=seen.path,
        addresses=(seen.path,),
        fingerprint=_fingerprint(merge, doubted),
        sentence=wording.sentence(merge),
        steps=tuple(merge.steps()),
        rows=merge.rows,
        target=merge.target,
        content_from=merge.winner.key,
        content_stamp=content_stamp(merge.winner, merge.target),
        keep_numbers=repair.keep_numbers,
        needs=_needs(merge, verdict.fault, doubted),
        faults=faults,
        options=_options(seen, verdict.weighed.options, merge.target),
        numbers_collide=merge.numbering.collide,
        before=tuple(seen.row(key, faults, shown=repair.shown) for key in seen.keys),
        after=(after,),
        differences=tuple(column.difference(compared, merge.kept[column.name]) for column in merge.columns),
        moves=tuple(stretch.move for stretch in merge.numbering.stretches),
        warnings=tuple(wording.warnings(merge)),
        aftercare=tuple(wording.aftercare(merge)),
        memo=dict(merge.memo),
    )


def _needs(merge: Merge, fault: Fault | None, doubted: Collection[str]) -> tuple[str, ...]:
    added = {
        "key": fault is None or merge.target != fault.target,
        "content": merge.winner.key != merge.seen.latest.key,
        "numbers": len(merge.seen.keys) > 1 and wording.renumbers_kept(merge),
    }
    # Another key than the finding's may have no slash in its id.
    found = set(fault.needs if fault else ()) - {"old-release"}
    return in_order({*found, *doubted, *(need for need, open_ in added.items() if open_)})


def _options(seen: Sighting, weighed: Sequence[Option], target: Key) -> tuple[Option, ...]:
    """The keys with a claim. A node with a single key can move to any other split of its path."""
    others = keys_of(seen.path)[::-1][:PAGE_SIZE] if len(weighed) == 1 else []
    claimed = {option.key for option in weighed}
    return (*weighed, *(Option(key, ()) for key in dict.fromkeys([target, *others]) if key not in claimed))


def _fingerprint(merge: Merge, doubted: Collection[str]) -> str:
    """It leaves out what the live row with the kept content gains, and all of history but the top of a dead chain."""
    seen = merge.seen
    live = [[key, "" if key == merge.winner.key else seen.live[key].state] for key in sorted(seen.live)]
    dead = [[key, seen.chains[key].version] for key in sorted(seen.chains) if key not in seen.live]
    decisions = [wording.renumbers_kept(merge), sorted(doubted), columns.conflicts(merge.columns)]
    return digest_id("mesh", live, dead, decisions, wording.surprises(merge.site))
