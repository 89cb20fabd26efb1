"""The judge, which finds the faults at an address for pages, audits, rechecks and plans alike."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from idadmin.content.masking import Masker
from idadmin.identity.memql.ids import ERRORS, canonical_id, spellings
from idadmin.stores import Interrupted
from idadmin.stores.memql.judge import evidence, stored
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema.id_lookup import SPELLINGS_SECONDS, IdLookup, SpellingSet, worth_looking_up
from idadmin.stores.memql.schema.tables import Layout, Place
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import Fault


class ReadLimits(NamedTuple):
    """Limits on the judge's reads. A page has to stay quick on any store; everything else has to be exact."""

    versions: int | None  # Of one id. None also has every id of the concept read for its spellings.
    same_entity: int | None  # A concept with this many rows is not checked for `same-entity`.
    guesses: bool  # Also try the usual spellings, in case one is new.
    reuse_seconds: float = SPELLINGS_SECONDS  # How long a large concept's spellings may be cached.


FOLDER = ReadLimits(100, 5000, guesses=False)
NODE = ReadLimits(10_000, 50_000, guesses=True)
AUDIT = ReadLimits(None, None, guesses=False)
EXACT = ReadLimits(None, None, guesses=False, reuse_seconds=0)
BATCH_ITEM = ReadLimits(None, None, guesses=True, reuse_seconds=1)  # A batch's rechecks refresh it more often.


class Violation(NamedTuple):
    rule: str
    address: str
    ids: Sequence[str]  # Its stored keys.
    target: str | None

    @property
    def derived(self) -> bool:
        """Whether the target follows from the ids alone."""
        return self.target is not None and self.rule in ("duplicate-key", *ERRORS)


@dataclass
class IdGroup:
    """The stored ids that share one canonical id, in the store's collation order. Usually one healthy id."""

    canonical: str
    members: list[stored.CurrentRow] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    faults: tuple[Fault, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [member.id for member in self.members]

    @property
    def address(self) -> str:
        return self.canonical if len(self.members) > 1 else self.members[0].id


class Judge:
    """Judges addresses of one place within one transaction."""

    def __init__(self, tx: Transaction, lookup: IdLookup, layout: Layout, place: Place, limits: ReadLimits) -> None:
        self.tx, self.layout, self.place, self.limits = tx, layout, place, limits
        self.lookup = lookup
        self._spelling_set: SpellingSet | None = None
        self.current_rows: dict[str, stored.CurrentRow] = {}
        self.histories: dict[str, stored.IdHistory] = {}
        self.maskers: dict[str | None, Masker] = {}  # By stored schema, for the names of the current rows.

    @property
    def spelling_set(self) -> SpellingSet:
        # Not a cached_property: in Python 3.11 all threads would wait for one another's query.
        if self._spelling_set is None:
            versions, _, guesses, reuse_seconds = self.limits
            self._spelling_set = self.lookup.spelling_set(self.tx, self.place, versions is None, reuse_seconds, guesses)
        return self._spelling_set

    def groups(self, addresses: Collection[str]) -> list[IdGroup]:
        """Return what is stored at these addresses or under another spelling of them, with its faults."""
        return self.add_faults(self.read_groups(addresses))

    def add_faults(self, groups: list[IdGroup]) -> list[IdGroup]:
        """Read the histories that the groups' violations need, and fill in their faults."""
        self.read(id for group in groups for violation in group.violations for id in (*violation.ids, violation.target))
        for group in groups:
            group.faults = tuple(self._fault(violation) for violation in group.violations)
        return groups

    def read_groups(self, addresses: Collection[str]) -> list[IdGroup]:
        """Read the groups at these addresses afresh, with their violations but not yet their faults."""
        if not addresses or self.spelling_set.no_rows:
            return []
        concept = self.place.concept
        wanted = {address: canonical_id(concept, address) for address in addresses}
        canonicals = set(wanted.values())
        candidates = {*wanted, *canonicals, *(form for id in canonicals for form in self._spellings(id))}
        likely = worth_looking_up(self.tx, self.place, candidates)
        self.current_rows, self.histories = {}, {}
        self._read_current_rows(likely)
        groups: dict[str, IdGroup] = {}
        for current in self.current_rows.values():
            if (canonical := canonical_id(concept, current.id)) in canonicals:
                groups.setdefault(canonical, IdGroup(canonical)).members.append(current)
        same_entity = self._same_entities([id for id, group in groups.items() if group.ids == [id]])
        for group in groups.values():
            group.violations = self._violations(group, same_entity.get(group.canonical))
        return list(groups.values())

    def read_as_stored(self, ids: Collection[str]) -> list[stored.CurrentRow]:
        """Read the current rows of just these ids, without their other spellings or their faults."""
        if ids and not self.spelling_set.no_rows:  # It also samples the concept's schemas, which mask the names.
            self._read_current_rows(ids)
        return list(self.current_rows.values())

    def read_group(self, address: str) -> IdGroup | None:
        """Read the group in which this address is a stored id or the canonical one."""
        return next((group for group in self.read_groups([address]) if address in (group.canonical, *group.ids)), None)

    def read(self, ids: Iterable[str | None]) -> None:
        """Load the histories and current rows that `inputs` needs for these ids."""
        new = {id for id in ids if id is not None and id not in self.histories}
        self.histories |= stored.read_histories(self.tx, self.layout, self.place, new, self.limits.versions)
        self._read_current_rows([id for id in new if self.histories[id].first])
        # Only a repair's transaction sees later commits, and retention does not take the node's lock.
        if any(id in self.current_rows and not self.histories[id].first for id in new):
            raise Interrupted("The node's last version was deleted while it was being read. Nothing was changed.")

    def inputs(self, ids: Sequence[str], target: str | None, derived: bool) -> MergeInputs:
        sources = [self.current_rows[id] for id in ids if id != target]
        existing = self.current_rows.get(target) if target else None
        return MergeInputs(self.place, sources, target, existing, self.histories, derived)

    def _spellings(self, canonical: str) -> list[str]:
        known = self.spelling_set.spell(canonical)
        guess = self.limits.guesses and not self.spelling_set.exact
        return known + spellings(canonical, self.place.concept) if guess else known

    def _read_current_rows(self, ids: Iterable[str]) -> None:
        new = set(ids) - self.current_rows.keys()
        self.current_rows |= stored.read_current_rows(self.tx, self.place, new, self.limits.versions)

    def _same_entities(self, ids: list[str]) -> dict[str, list[str]]:
        found = stored.read_same_entities(self.tx, self.place, ids, self.limits.same_entity)
        self._read_current_rows(id for group in found for id in group)
        rows = filter(None, (self.current_rows.get(id) for group in found for id in group))
        valid = {row.id for row in rows if not (row.flaw and row.flaw.is_error)}
        groups = [[id for id in group if id in valid] for group in found]
        return {id: group for group in groups if len(group) > 1 for id in group}

    def _violations(self, group: IdGroup, same_entity: list[str] | None) -> list[Violation]:
        if len(group.members) > 1:
            return [Violation("duplicate-key", group.canonical, group.ids, group.canonical)]
        current = group.members[0]
        violations = []
        if same_entity:
            oldest = self.current_rows[same_entity[0]]
            violations.append(Violation("same-entity", oldest.id, same_entity, oldest.daily_id or oldest.id))
        flaw = current.flaw
        # An old-style daily space that also breaks `same-entity` has one violation, with one repair.
        if flaw and not (violations and flaw.target == violations[0].target):
            violations.append(Violation(flaw.rule, current.id, [current.id], flaw.target))
        return violations

    def _fault(self, violation: Violation) -> Fault:
        rule = RULES["shared-id" if self._is_shared(violation) else violation.rule]
        inputs = self.inputs(violation.ids, violation.target, violation.derived)
        histories = [self.histories[source.id] for source in inputs.sources]
        members = [self.current_rows[id] for id in sorted(violation.ids)]
        return Fault(
            rule=rule,
            scope=self.place.nodes.name,
            place=str(self.place),
            address=violation.address,
            canonical=violation.target if violation.derived and violation.target else violation.address,
            folder=self.place.concept,
            keys=tuple((member.id,) for member in members),
            evidence=evidence.explain(rule.name, inputs, members),
            target=(violation.target,) if violation.target else None,
            content_from=(inputs.kept.id,),
            content_stamp=inputs.content_stamp,
            needs=(needs := inputs.needs),
            disputed=tuple(need for need in inputs.disputed(violation.ids) if need in needs) if needs else (),
            refusal=inputs.refusal,
            authors=tuple(sorted({author for history in histories for author in history.authors})),
            first_written=min((history.first for history in histories if history.first), default=None),
            last_written=max(source.written for source in inputs.sources),
        )

    def _is_shared(self, violation: Violation) -> bool:
        """Whether the id also has rows of other concepts, and does not name this concept as its own."""
        if violation.rule in ("duplicate-key", "same-entity", "concept-prefix", "kind-prefix"):
            return False
        names_concept = violation.target is not None and violation.rule != "unqualified"
        return bool(self.histories[violation.address].others) and not names_concept
