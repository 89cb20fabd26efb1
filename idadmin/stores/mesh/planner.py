"""Plans the repairs of a mesh."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from psycopg import sql

from idadmin.content.phrases import write_key
from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import Key, gives_path, keys_of, schema_of, table_of
from idadmin.stores.errors import BadInput, NeedsPlace, NothingStored, NothingToDo, Refused
from idadmin.stores.faults import Fault, in_order
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.stores.mesh import sighting, steps, undo, wording
from idadmin.stores.mesh.directory import Directory
from idadmin.stores.mesh.layout import SHARED_SCHEMA, Layout, Place, read_layout
from idadmin.stores.mesh.merge import Merge
from idadmin.stores.mesh.numbering import Numbering, number
from idadmin.stores.mesh.rules import VERSION_BEHIND_HISTORY
from idadmin.stores.mesh.sighting import Depth, Sighting, State
from idadmin.stores.mesh.steps import BY_KEY, Site
from idadmin.stores.mesh.verdict import Verdict, content_stamp, judge, refusal
from idadmin.stores.plans import Entry, Option, Plan, Repair, Undo
from idadmin.stores.postgres import pruning
from idadmin.stores.postgres.connection import Transaction


class MeshPlanner:
    only_copies: sql.Composable = pruning.MARKED

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def lock(self, tx: Transaction, repair: Repair) -> None:
        tx.queue(BY_KEY, steps.lock(self._place(tx, repair), repair.address))

    def plan(self, tx: Transaction, repair: Repair) -> Plan:
        site = steps.read_site(tx, self._place(tx, repair), repair.address)
        seen = _sight(tx, site, repair.address, Depth.SHOWN if repair.shown else Depth.COMPARED)
        if reason := refusal(seen, seen.current):
            raise Refused(reason)
        [verdict] = judge(tx, site.layout, [seen])
        target, winner = _target(seen, verdict, repair), _winner(seen, repair)
        if reason := refusal(seen, [winner]):
            raise Refused(reason)
        action = _action(seen, verdict.fault, target)
        if action == "restore":
            # History does not say which table a node was in. It goes where the application will look.
            picked = site.layout.find(site.place.schema, table_of(seen.path, winner.type))
            site = replace(site, place=picked or site.place)
        numbering = Numbering()
        if action != "lift":
            numbering = number(tx, seen, target, keep_numbers=repair.keep_numbers, large=repair.large)
        return _plan(Merge(action, site, seen, target, winner, numbering), verdict, repair)

    def lock_undo(self, tx: Transaction, entry: Entry) -> None:
        tx.queue(BY_KEY, steps.lock(entry.place, entry.address))

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        tx.queue(BY_KEY)
        return undo.plan(tx, entry, request.keep_later)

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
        if not names:
            raise NothingStored(path)
        if len(names) > 1:
            raise NeedsPlace(path, names)
        return names[0]


def _sight_all(tx: Transaction, layout: Layout, places: Sequence[Place], path: str) -> list[Sighting]:
    """All places are asked in one round trip."""
    asked = [sighting.questions(place, [path], Depth.LISTED) for place in places]
    answers = iter(tx.each(*chain.from_iterable(asked)))
    found = [sighting.collect(place, [next(answers) for _ in each]) for place, each in zip(places, asked, strict=True)]
    return [seen for in_place in found for seen in sighting.with_own_history(tx, layout, in_place)]


def _sight(tx: Transaction, site: Site, path: str, depth: Depth) -> Sighting:
    tx.queue(BY_KEY)
    answers = tx.each(*sighting.questions(site.place, [path], depth))
    for seen in sighting.with_own_history(tx, site.layout, sighting.collect(site.place, answers)):
        return seen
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


def _action(seen: Sighting, fault: Fault | None, target: Key) -> str:
    if not seen.live:
        return "restore"
    if len(seen.keys) > 1:
        return "merge"
    if target not in seen.live:
        return "rekey"
    if fault and fault.rule is VERSION_BEHIND_HISTORY:
        return "lift"
    raise NothingToDo(
        f"{seen.path} has one row and one history under {write_key(target)}, so there is nothing to repair."
    )


def _plan(merge: Merge, verdict: Verdict, repair: Repair) -> Plan:
    seen, faults = merge.seen, (verdict.fault,) if verdict.fault else ()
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
        fingerprint=_fingerprint(merge),
        sentence=wording.sentence(merge),
        steps=tuple(merge.steps()),
        rows=merge.rows,
        target=merge.target,
        content_from=merge.winner.key,
        content_stamp=content_stamp(merge.winner, merge.target),
        keep_numbers=repair.keep_numbers,
        needs=_needs(merge, verdict.fault),
        faults=faults,
        options=_options(seen, verdict.weighed.options, merge.target),
        numbers_collide=merge.numbering.collide,
        before=tuple(seen.row(key, faults, shown=repair.shown) for key in seen.keys),
        after=(after,),
        moves=tuple(stretch.move for stretch in merge.numbering.stretches),
        warnings=tuple(wording.warnings(merge)),
        aftercare=tuple(wording.aftercare(merge)),
        memo=dict(merge.memo),
    )


def _needs(merge: Merge, fault: Fault | None) -> tuple[str, ...]:
    added = {
        "key": fault is None or merge.target != fault.target,
        "content": merge.winner.key != merge.seen.latest.key,
        "numbers": len(merge.seen.keys) > 1 and wording.renumbers_kept(merge),
    }
    return in_order({*(fault.needs if fault else ()), *(need for need, open_ in added.items() if open_)})


def _options(seen: Sighting, weighed: Sequence[Option], target: Key) -> tuple[Option, ...]:
    """The keys with a claim. A node with a single key can move to any other split of its path."""
    others = keys_of(seen.path)[::-1][:PAGE_SIZE] if len(weighed) == 1 else []
    claimed = {option.key for option in weighed}
    return (*weighed, *(Option(key, ()) for key in dict.fromkeys([target, *others]) if key not in claimed))


def _fingerprint(merge: Merge) -> str:
    """It leaves out what the live row with the kept content gains, and all of history but the top of a dead chain."""
    seen = merge.seen
    live = [[key, "" if key == merge.winner.key else seen.live[key].state] for key in sorted(seen.live)]
    dead = [[key, seen.chains[key].version] for key in sorted(seen.chains) if key not in seen.live]
    return digest_id("mesh", live, dead, wording.renumbers_kept(merge), wording.surprises(merge.site))
