"""memQL's id conventions: which rule a stored id breaks, and the canonical id that follows from it."""

import re
from functools import lru_cache
from typing import NamedTuple

# What Go trims. Python's bare strip() would also take U+001C to U+001F.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u2028\u2029\u202f\u205f\u3000"
BUILT_IN_PARTITIONS = ("default", "_system")
FORBIDDEN_PREFIXES = (
    *("agent-", "user-", "session-", "role-", "space-", "plan-", "task-", "delegation-", "partition-"),
    *("ga-", "specialist-", "pat-", "wkr-", "wpc-", "sess-", "ml-", "ar-", "ac-"),
)
ENGINE_PREFIXES = ("accountEntitlement-", "secret-global-", "var-global-", "train-", "proactive-", "trainerAgent-")
EXEMPT_CONCEPT, EXEMPT_ID = "system.migration", "system.timescaledb.status"
# A cluster node is named after its type, as in `agent-1`, and a readiness row after its module and node.
NAMED_BY_CLUSTER = ("v1:cluster:", "v1:platform:moduleReadiness")
USER_CONCEPT = "v1:identity:user"
UUID = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
GENERATED = f"^(?:{UUID}|[0-9a-f]{{32,}})$"

# Most severe first: an id with several faults is reported under the first of them.
ERRORS = (
    *("empty-short-id", "wrong-concept", "glued-id", "entity-prefix"),
    *("doubled-concept", "legacy-partition", "unqualified", "padded-id"),
)

_ANY_SHORT_ID = "#"
_CONCEPT = r"v[0-9]+(?::[A-Za-z][\w-]*){2}"
_TENANT = "[a-z0-9-]+"
_BUILT_IN = "|".join(BUILT_IN_PARTITIONS)
_PARTITION = re.compile(rf"(_system|{_TENANT}):[{WHITE_SPACE}]*")
_LEGACY_FULL_ID = re.compile(rf"(?:(?:_system|{_TENANT}):)?{_CONCEPT}(?::|\Z)")
_FULL_ID = re.compile(rf"(?:(?:{_BUILT_IN}):)?{_CONCEPT}(?::|\Z)")
# A tenant's name can hold dashes, so only after a known prefix is it clear where that name starts.
_AFTER_ENGINE_PREFIX = "|".join(f"(?<={prefix})" for prefix in ENGINE_PREFIXES)
_GLUE = re.compile(
    rf"(?<=[-_.])(?:({_BUILT_IN}):|(?:{_AFTER_ENGINE_PREFIX})({_TENANT}):)??(?:{_CONCEPT}:[{WHITE_SPACE}]*)+"
)
_PARSED = re.compile(r"(?:(.*?):)??(v[0-9]+:[^:]*:[^:]*)(?::(.*))?", re.DOTALL)


class IdFlaw(NamedTuple):
    """The rule that one stored id breaks."""

    rule: str
    target: str | None  # the canonical id, if one follows
    span: tuple[int, int]  # the offending part of the stored id
    partition: str | None = None  # the prefix that the target drops

    @property
    def is_error(self) -> bool:
        return self.rule in ERRORS

    @property
    def drops_tenant(self) -> bool:
        """Whether the target drops a tenant's prefix. Two tenants can own one short id for different things."""
        return self.partition is not None and self.partition not in BUILT_IN_PARTITIONS


class ParsedId(NamedTuple):
    partition: str | None
    concept: str | None
    short_id: str


def find_flaw(concept: str, stored_id: str, kind: str | None = None) -> IdFlaw | None:
    """Return the flaw in a row's id, or None if it is healthy. `kind` is the row's `payload.kind`."""
    if stored_id == EXEMPT_ID and concept == EXEMPT_CONCEPT:
        return None
    head, _, short = stored_id.rpartition(":")
    if head == concept and short and short == short.strip(WHITE_SPACE):
        return _check_prefixes(concept, short, kind)
    return _check_irregular(concept, stored_id)


@lru_cache(maxsize=4096)
def _check_irregular(concept: str, stored_id: str) -> IdFlaw:
    """Faulty ids come by the thousand with the same front, so each front is parsed once."""
    head, _, short = stored_id.rpartition(":")
    if short and short == short.strip(WHITE_SPACE) and short != concept and (front := _check_front(concept, head)):
        return IdFlaw(front.rule, f"{concept}:{short}", front.span, front.partition)
    return _IdParser(concept, stored_id).flaw()


@lru_cache(maxsize=1024)
def _check_front(concept: str, head: str) -> IdFlaw | None:
    """Return the flaw of the ids with this head, if it ends in the concept and no short id can change the flaw."""
    if not head.endswith(f":{concept}"):
        return None
    flaw = _IdParser(concept, f"{head}:{_ANY_SHORT_ID}").flaw()
    return flaw if flaw.target == f"{concept}:{_ANY_SHORT_ID}" and flaw.span[1] <= len(head) + 1 else None


def canonical_id(concept: str, stored_id: str) -> str:
    """Return the id that `stored_id` misspells, or else `stored_id`. A mere warning never makes two ids one."""
    flaw = find_flaw(concept, stored_id)
    return flaw.target if flaw and flaw.is_error and flaw.target else stored_id


def entity_of(concept: str) -> str:
    return concept.rpartition(":")[2]


def short_id(concept: str, stored_id: str) -> str:
    """Return the trimmed part of an id after its concept, or the whole id if it lacks the concept."""
    text = stored_id.strip(WHITE_SPACE)
    partition = _PARTITION.match(text)
    for start in (0, partition.end() if partition else 0):
        if f"{text}:".startswith(f"{concept}:", start):
            return text[start + len(concept) + 1 :].strip(WHITE_SPACE)
    return text


def parse(text: str) -> ParsedId:
    """Split an id that has no row as memQL does: the first `v<digits>` segment and the next two are the concept."""
    trimmed = text.strip(WHITE_SPACE)
    if match := _PARSED.fullmatch(trimmed):
        return ParsedId(match[1], match[2], match[3] or "")
    return ParsedId(None, None, trimmed)


def spellings(text: str, concept: str | None = None) -> list[str]:
    """List the usual spellings of an id for index lookups, verbatim first. Only a scan finds every one."""
    concept = concept or parse(text).concept
    if concept is None:
        return list(dict.fromkeys([text, text.strip(WHITE_SPACE)]))
    short = short_id(concept, canonical_id(concept, text))
    partitions = ["", *(f"{name}:" for name in BUILT_IN_PARTITIONS)]
    full = f"{concept}:{short}"
    shorts = [short, f"{entity_of(concept)}:{short}", *(partition + full for partition in partitions)]
    for prefix in ENGINE_PREFIXES:
        if short.startswith(prefix):
            shorts += [f"{prefix}{partition}{USER_CONCEPT}:{short[len(prefix) :]}" for partition in partitions]
    qualified = [f"{partition}{concept}:{each}" for each in shorts for partition in partitions]
    padded = [form for pad in (" ", "\n", "\r\n", "\t") for form in (full + pad, pad + full, f"{concept}:{pad}{short}")]
    return list(dict.fromkeys([text, *qualified, *shorts, *padded]))


def common_spellings(short: str, concept: str) -> list[str]:
    """List the few spellings that are worth a lookup in every concept."""
    full = f"{concept}:{short}"
    fronts = ("", *(f"{name}:" for name in BUILT_IN_PARTITIONS), f"{concept}:")
    return [*(front + full for front in fronts), f"{entity_of(concept)}:{short}"]


def _check_prefixes(concept: str, short: str, kind: str | None) -> IdFlaw | None:
    if concept.startswith(NAMED_BY_CLUSTER):
        return None
    conventional = (f"{entity_of(concept)}-", *FORBIDDEN_PREFIXES)
    prefixes = (*conventional, f"{kind}-") if kind and not re.fullmatch(UUID, short) else conventional
    rest = short
    while rest.startswith(prefixes) and not rest.startswith(ENGINE_PREFIXES):
        rest = rest.removeprefix(next(filter(rest.startswith, prefixes))).lstrip(WHITE_SPACE)
    if rest == short:
        return None
    rule = "concept-prefix" if short.startswith(conventional) else "kind-prefix"
    start = len(concept) + 1
    span = (start, start + len(short) - len(rest))
    return IdFlaw(rule, f"{concept}:{rest}" if rest else None, span)


class _IdParser:
    """Strips padding and prefixes from a stored id, one at a time, until `text[start:end]` is its short id."""

    def __init__(self, concept: str, text: str) -> None:
        self.concept, self.text = concept, text
        self.start, self.end = 0, len(text.rstrip(WHITE_SPACE))
        self.qualified = False
        self.partition: str | None = None
        self.faults: dict[str, tuple[int, int]] = {}

    def flaw(self) -> IdFlaw:
        while self._rest and (self._strip_padding() or self._strip_concept() or self._strip_entity()):
            pass
        if self.end < len(self.text):
            self.faults.setdefault("padded-id", (self.end, len(self.text)))
        short = self._short_id()
        rule = next((rule for rule in ERRORS if rule in self.faults), None)
        if rule is None:
            colons = (self.text.index(":", self.start), self.text.rindex(":") + 1)
            return IdFlaw("colon-in-short-id", None, colons)
        target = None if short is None else f"{self.concept}:{short}"
        return IdFlaw(rule, target, self.faults[rule], self.partition)

    @property
    def _rest(self) -> str:
        return self.text[self.start : self.end]

    def _take(self, length: int, fault: str | None) -> bool:
        if fault:
            self.faults.setdefault(fault, (self.start, self.start + length))
        self.start += length
        return length > 0

    def _drop(self, partition: str | None) -> None:
        """Record a dropped partition. A tenant's name wins over a built-in one: dropping it needs a decision."""
        if partition and self.partition in (None, *BUILT_IN_PARTITIONS):
            self.partition = partition

    def _strip_padding(self) -> bool:
        length = len(self._rest) - len(self._rest.lstrip(WHITE_SPACE))
        return length > 0 and self._take(length, "padded-id")

    def _strip_concept(self) -> bool:
        rest, length = f"{self._rest}:", 0
        names: list[str] = []
        while not rest.startswith(f"{self.concept}:", length):
            partition = _PARTITION.match(rest, length)
            if partition is None or (names and partition[1] not in BUILT_IN_PARTITIONS):
                return False
            names.append(partition[1])
            length = partition.end()
        for name in names:
            self._drop(name)
        if names and not self.qualified:
            self.faults["legacy-partition"] = (self.start, self.start + length)
        self._take(length + len(self.concept) + 1, "doubled-concept" if self.qualified else None)
        self.qualified = True
        return True

    def _strip_entity(self) -> bool:
        prefix = f"{entity_of(self.concept)}:"
        if not self._rest.startswith(prefix):
            return False
        self.qualified = True
        return self._take(len(prefix), "entity-prefix")

    def _short_id(self) -> str | None:
        """Return the canonical short id in the remaining text, or None if none can be derived."""
        rest = self._rest
        if not rest:
            self.faults["empty-short-id"] = (0, len(self.text))
            return None
        if foreign := (_FULL_ID if self.qualified else _LEGACY_FULL_ID).match(rest):
            self.faults["wrong-concept"] = (self.start, self.start + foreign.end())
            return None
        if glues := list(_GLUE.finditer(rest)):
            self.faults["glued-id"] = (self.start + glues[0].start(), self.start + glues[-1].end())
            for glue in glues:
                self._drop(glue[1] or glue[2])
            # A colon that is left may belong to a concept of four segments or to the short id.
            unglued = _GLUE.sub("", rest)
            return None if ":" in unglued or glues[-1].end() == len(rest) else unglued
        if self.qualified:
            return rest
        if ":" in rest:
            return None
        self.faults["unqualified"] = (self.start, self.end)
        return rest
