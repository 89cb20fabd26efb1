"""The writes of a query's matches, counted by time and author. The tally is small enough to travel in a URL."""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from idadmin.content import MASK
from idadmin.content.texts import masked
from idadmin.stores import UNSTORABLE, DamagedLink
from idadmin.stores.types import BAR_ORIGIN, BAR_SECONDS, MOST_BARS, Writes

MOST_AUTHORS = 40  # The first who turn up. Any others are counted together, after these.
LONGEST_AUTHOR = 200
_LONGEST_JSON = 100_000
_LAST_START = 2**33


@dataclass
class Tally:
    nodes: int = 0
    seconds: int = BAR_SECONDS[0]
    authors: list[str] = field(default_factory=list)
    bars: dict[int, list[int]] = field(default_factory=dict)  # By start: the count of each author.
    undated: list[int] = field(default_factory=lambda: [0] * (MOST_AUTHORS + 1))

    @property
    def totals(self) -> list[int]:
        return [sum(counts) for counts in zip(self.undated, *self.bars.values(), strict=True)]

    def add(self, nodes: int, writes: Iterable[Writes]) -> None:
        self.nodes += nodes
        writes = [each._replace(author=masked(each.author)) for each in writes]
        self._name_authors(writes)
        for author, start, seconds, versions in writes:
            counts = self.undated if start is None else self.bars.setdefault(start, [0] * len(self.undated))
            counts[self.authors.index(author) if author in self.authors else MOST_AUTHORS] += versions
            self.seconds = max(self.seconds, 0 if start is None else seconds)
        self._widen()

    def pack(self) -> str:
        return urlsafe_b64encode(zlib.compress(json.dumps(asdict(self)).encode())).decode()

    @classmethod
    def unpack(cls, text: str) -> "Tally":
        if not text:
            return cls()
        try:
            tally = cls(**json.loads(zlib.decompressobj().decompress(urlsafe_b64decode(text), _LONGEST_JSON)))
            tally.bars = {int(start): counts for start, counts in tally.bars.items()}
            numbers = [tally.nodes, *tally.bars, *tally.undated, *(n for each in tally.bars.values() for n in each)]
            if (
                all(type(number) is int and 0 <= number < _LAST_START for number in numbers)
                and type(tally.seconds) is int
                and tally.seconds in BAR_SECONDS
                and len(tally.totals) == MOST_AUTHORS + 1 > len(tally.authors)
                and isinstance(tally.authors, list)
                and not UNSTORABLE.search("".join(tally.authors))
            ):
                tally._widen()
                return tally
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            pass
        raise DamagedLink

    def _name_authors(self, writes: list[Writes]) -> None:
        new: Counter[str] = Counter()
        for each in writes:
            if each.author not in self.authors and len(each.author) <= LONGEST_AUTHOR and MASK not in each.author:
                new[each.author] += each.versions
        self.authors += [author for author, _ in new.most_common(MOST_AUTHORS - len(self.authors))]

    def _widen(self) -> None:
        """Join the bars into the narrowest that are few enough."""
        narrow, self.bars = self.bars, {}
        for seconds in BAR_SECONDS[BAR_SECONDS.index(self.seconds) :]:
            self.seconds = seconds
            if not narrow or self._start(max(narrow)) - self._start(min(narrow)) < MOST_BARS * self.seconds:
                break
        for start, counts in narrow.items():
            wide = self.bars.get(self._start(start), [0] * len(counts))
            self.bars[self._start(start)] = [one + other for one, other in zip(wide, counts, strict=True)]

    def _start(self, instant: int) -> int:
        return instant - (instant - BAR_ORIGIN) % self.seconds
