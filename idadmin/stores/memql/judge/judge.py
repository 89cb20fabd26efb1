"""The judge, which finds the faults at an address for pages, audits, rechecks and plans alike."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from idadmin.identity.memql.ids import ERRORS, canonical_id, judge, spellings
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.judge.stored import State, Trail, read_states, read_trails, read_twins
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema.id_lookup import CENSUS_SECONDS, Index, Spellers, worth_looking_up
from idadmin.stores.memql.schema.tables import Layout, Place
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.types.faults import Fault


class Depth(NamedTuple):
    """How much the judge may read. A page has to stay quick on any store; everything else has to be exact."""

    versions: int | None  # Of one id.
    twins: int | None  # A concept with this many rows is not checked for `same-entity`.
    guesses: bool  # Also try the usual spellings, in case one is new.
    reuse_seconds: float = CENSUS_SECONDS  # How long a large concept's spellings may be cached.

    @property
    def thorough(self) -> bool:
        return self.versions is None


FOLDER = Depth(100, 5000, guesses=False)
NODE = Depth(10_000, 50_000, guesses=True)
AUDIT = Depth(None, None, guesses=False)
EXACT = Depth(None, None, guesses=False, reuse_seconds=0)
BATCH_ITEM = Depth(None, None, guesses=True, reuse_seconds=1)  # A batch's rechecks refresh the cache more often still.


class Problem(NamedTuple):
    rule: str
    address: str
    ids: Sequence[str]  # Its stored keys.
    target: str | None

    @property
    def derived(self) -> bool:
        """Whether the target follows from the ids alone."""
        return self.target is not None and self.rule in ("duplicate-key", *ERRORS)


@dataclass
class Case:
    """The stored ids that share one canonical id, in the store's collation order. Usually one healthy id."""

    canonical: str
    members: list[State] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    faults: tuple[Fault, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [member.id for member in self.members]

    @property
    def address(self) -> str:
        return self.canonical if len(self.members) > 1 else self.members[0].id


class Judge:
    """Judges addresses of one place within one transaction."""

    def __init__(self, tx: Transaction, index: Index, layout: Layout, place: Place, depth: Depth) -> None:
        self.tx, self.layout, self.place, self.depth = tx, layout, place, depth
        self._index = index
        self._spellers: Spellers | None = None
        self.states: dict[str, State] = {}
        self.trails: dict[str, Trail] = {}

    @property
    def spellers(self) -> Spellers:
        # Not a cached_property: in Python 3.11 all threads would wait for one another's query.
        depth = self.depth
        self._spellers = self._spellers or self._index.spellers(
            self.tx, self.place, depth.thorough, depth.reuse_seconds
        )
        return self._spellers

    def cases(self, addresses: Collection[str]) -> list[Case]:
        """Return what is stored at these addresses or under another spelling of them, with its faults."""
        return self.weigh(self.gather(addresses))

    def weigh(self, cases: list[Case]) -> list[Case]:
        """Read the histories that the groups' violations need, and fill in their faults."""
        self.read(id for case in cases for problem in case.problems for id in (*problem.ids, problem.target))
        for case in cases:
            case.faults = tuple(self._fault(problem) for problem in case.problems)
        return cases

    def gather(self, addresses: Collection[str]) -> list[Case]:
        """Read the groups at these addresses afresh, with their violations but not yet their faults."""
        if not addresses or self.spellers.no_rows:
            return []
        concept = self.place.concept
        wanted = {address: canonical_id(concept, address) for address in addresses}
        canonicals = set(wanted.values())
        candidates = {*wanted, *canonicals, *(form for id in canonicals for form in self._spellings(id))}
        likely = worth_looking_up(self.tx, self.place, candidates)
        self.states = read_states(self.tx, self.place, likely, self.depth.versions)
        self.trails = {}
        cases: dict[str, Case] = {}
        for state in self.states.values():
            if (canonical := canonical_id(concept, state.id)) in canonicals:
                cases.setdefault(canonical, Case(canonical)).members.append(state)
        twins = self._twins([case.canonical for case in cases.values() if case.ids == [case.canonical]])
        for case in cases.values():
            case.problems = self._problems(case, twins.get(case.canonical))
        return list(cases.values())

    def read(self, ids: Iterable[str | None]) -> None:
        """Load the histories and current rows that `merge_inputs` needs for these ids."""
        new = {id for id in ids if id is not None and id not in self.trails}
        self.trails |= read_trails(self.tx, self.layout, self.place, new, self.depth.versions)
        self._read_states([id for id in new if self.trails[id].first])

    def terms(self, ids: Sequence[str], target: str | None, derived: bool) -> Terms:
        sources = [self.states[id] for id in ids if id != target]
        return Terms(self.place, sources, target, self.states.get(target) if target else None, self.trails, derived)

    def _spellings(self, canonical: str) -> list[str]:
        known = self.spellers.spell(canonical)
        guess = self.depth.guesses and not self.spellers.exact
        return known + spellings(canonical, self.place.concept) if guess else known

    def _read_states(self, ids: Iterable[str]) -> None:
        self.states |= read_states(self.tx, self.place, set(ids) - self.states.keys(), self.depth.versions)

    def _twins(self, ids: list[str]) -> dict[str, list[str]]:
        def is_valid(id: str) -> bool:
            verdict = judge(self.place.concept, id)
            return id in self.states and not (verdict and verdict.is_error)

        found = read_twins(self.tx, self.place, ids, self.depth.twins)
        self._read_states(id for group in found for id in group)
        groups = [list(filter(is_valid, group)) for group in found]
        return {id: group for group in groups if len(group) > 1 for id in group}

    def _problems(self, case: Case, twins: list[str] | None) -> list[Problem]:
        if len(case.members) > 1:
            return [Problem("duplicate-key", case.canonical, case.ids, case.canonical)]
        state = case.members[0]
        problems = []
        if twins:
            problems.append(Problem("same-entity", twins[0], twins, self.states[twins[0]].daily_id or twins[0]))
        verdict = state.verdict
        # An old-style daily space that has a twin is one problem, with one repair.
        if verdict and not (problems and verdict.target == problems[0].target):
            problems.append(Problem(verdict.rule, state.id, [state.id], verdict.target))
        return problems

    def _fault(self, problem: Problem) -> Fault:
        rule = RULES["shared-id" if self._is_shared(problem) else problem.rule]
        terms = self.terms(problem.ids, problem.target, problem.derived)
        trails = [self.trails[source.id] for source in terms.sources]
        members = [self.states[id] for id in sorted(problem.ids)]
        return Fault(
            rule=rule,
            scope=self.place.nodes.name,
            place=str(self.place),
            address=problem.address,
            canonical=problem.target if problem.derived and problem.target else problem.address,
            folder=self.place.concept,
            keys=tuple((member.id,) for member in members),
            evidence=evidence.explain(rule.name, terms, members),
            target=(problem.target,) if problem.target else None,
            content_from=(terms.kept.id,),
            content_stamp=terms.content_stamp,
            needs=terms.needs,
            refusal=terms.refusal,
            authors=tuple(sorted({author for trail in trails for author in trail.authors})),
            first_written=min((trail.first for trail in trails if trail.first), default=None),
            last_written=max(source.written for source in terms.sources),
        )

    def _is_shared(self, problem: Problem) -> bool:
        """Whether the id also has rows of other concepts, and does not name this concept as its own."""
        if problem.rule in ("duplicate-key", "same-entity", "concept-prefix", "kind-prefix"):
            return False
        names_concept = problem.target is not None and problem.rule != "unqualified"
        return bool(self.trails[problem.address].others) and not names_concept
