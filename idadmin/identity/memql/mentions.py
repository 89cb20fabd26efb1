"""Search of a payload's JSON text for thousands of ids, in time that does not grow with their number."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from idadmin.identity.memql.ids import find_flaw, short_id

WHOLE, KEY, LONGER, BARE = "whole string", "object key", "longer string", "bare short id"
MOST_PATTERNS = 4
_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"(:?)')


def could_name_another(concept: str, id: str) -> bool:
    """Whether a string equal to this id may mean something else: a word, another concept's node, or the concept."""
    flaw = find_flaw(concept, id)
    return ":" not in id or (flaw is not None and flaw.rule in ("wrong-concept", "empty-short-id"))


def like_escaped(text: str) -> str:
    return re.sub(r"([\\%_])", r"\\\1", text)


class Mentions:
    """Matches strings as PostgreSQL writes them in JSON. `concepts` maps each id to find to its concept."""

    def __init__(self, concepts: Mapping[str, str]) -> None:
        self._whole = {_escaped(id): id for id in concepts if id}
        self._bare: dict[str, list[str]] = defaultdict(list)
        # Ids by the prefix of their last segment. One without a colon or a short id would match countless strings.
        self._inner: dict[str, list[str]] = defaultdict(list)
        for text, id in self._whole.items():
            short = short_id(concepts[id], id)
            if short and short != id:
                self._bare[_escaped(short)].append(id)
            if short and ":" in id:
                self._inner[_word_prefix(text)].append(text)
        self._widths = sorted({len(prefix) for prefix in self._inner})

    @property
    def word_prefixes(self) -> set[str]:
        """Word prefixes. A text with a mention, split at colons and quotes, has a word that starts with one."""
        return {_word_prefix(text) for text in (*self._whole, *self._bare)}

    @property
    def patterns(self) -> list[str]:
        """A few LIKE patterns. A text with a mention matches at least one."""
        inner = {text for texts in self._inner.values() for text in texts}
        alike: dict[str | int, list[str]] = defaultdict(list)
        for text in inner:
            alike[text.partition(":")[0]].append(text)
        for text in {*self._whole, *self._bare} - inner:
            alike[len(text)].append(f'"{text}"')
        return [_pattern(texts) for texts in alike.values()] if len(alike) <= MOST_PATTERNS else ["%"]

    def in_json(self, text: str) -> list[tuple[str, str]]:
        """List each id that the text mentions, with the kind of mention."""
        strings = _STRING.findall(text)
        return list(dict.fromkeys(found for string, colon in strings for found in self._in_string(string, bool(colon))))

    def _in_string(self, string: str, is_key: bool) -> Iterator[tuple[str, str]]:
        if string in self._whole:
            yield self._whole[string], KEY if is_key else WHOLE
        for id in self._bare.get(string, ()):
            yield id, BARE
        for word in re.split('[:"]', string)[1:] if ":" in string else ():
            for text in (text for width in self._widths for text in self._inner.get(word[:width], ())):
                if text != string and text in string:
                    yield self._whole[text], LONGER


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _word_prefix(text: str) -> str:
    """Return a prefix of the last word. Its length is a power of two, so that few lengths have to be tried."""
    word = re.split('[:"]', text)[-1][:32]
    return word[: 1 << len(word).bit_length() >> 1]


def _pattern(texts: Collection[str]) -> str:
    columns = (set(column) for column in zip(*texts, strict=False))
    return "%" + "".join(like_escaped(column.pop()) if len(column) == 1 else "_" for column in columns) + "%"
