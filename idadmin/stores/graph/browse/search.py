"""Searches ids: by their start at once, and by any part with a scan."""

from collections.abc import Sequence

from idadmin.identity.graph import PLACEHOLDER
from idadmin.stores import PAGE_SIZE, check_text, pack
from idadmin.stores.graph.browse.folder import judged_rows, read_cursor
from idadmin.stores.graph.judge.stored import BATCH_SIZE, START, Event, EventReader, unique
from idadmin.stores.graph.schema.tables import Layout
from idadmin.stores.types import Fact, Hits, Row, Scan


def search_ids(layout: Layout, readings: Sequence[str]) -> Hits:
    """Return exact matches in the order of the readings, and then the ids that start with one."""
    texts = [check_text(reading, "search") for reading in readings if reading]

    def rank(match: Event | Row) -> int:
        return texts.index(match.address) if match.address in texts else len(texts)

    found: list[Row] = []
    for label in layout.labels.values():
        reader = EventReader(label)
        longer = [event for text in texts for event in reader.starting_with(text, PAGE_SIZE + 1)]
        found += judged_rows(label, unique(sorted(reader.at(texts), key=rank) + longer)[: PAGE_SIZE + 1])
    return Hits(tuple(sorted(found, key=rank)[:PAGE_SIZE]), more=len(found) > PAGE_SIZE)


def scan_ids(layout: Layout, readings: Sequence[str], cursor: str) -> Scan:
    """Look through one batch of one label's ids for any of the readings, in any case."""
    texts = [check_text(reading, "search").casefold() for reading in readings if reading]
    label, after = read_cursor(cursor, list(layout.labels.values()))
    events = EventReader(label, inputs=False).page(after, BATCH_SIZE)
    hits = [event for event in events if any(text in event.address.casefold() for text in texts)]
    found = tuple(judged_rows(label, EventReader(label).at_elements([event.element for event in hits[:PAGE_SIZE]])))
    if len(hits) > PAGE_SIZE or len(events) == BATCH_SIZE:
        last = hits[PAGE_SIZE - 1] if len(hits) > PAGE_SIZE else events[-1]
        cursor = pack(label.name, last.id, last.element)
        return Scan(found, cursor, f"Looked at the ids of {label.name} up to {last.address}.")
    names = list(layout.labels)
    done = names.index(label.name) + 1
    cursor = pack(names[done], *START) if done < len(names) else ""
    return Scan(found, cursor, f"Looked at every id of {', '.join(names[:done])}.")


def parse_id(layout: Layout, text: str) -> list[Fact]:
    recipes = [recipe for label in layout.labels.values() for recipe in label.recipes]
    # An input may hold colons, so a decision's id fits an artifact's pattern too. Prefer the most fixed text.
    for recipe in sorted(recipes, key=lambda recipe: -len(PLACEHOLDER.sub("", recipe.pattern))):
        if span := recipe.digest_span(text):
            return [Fact("Label", recipe.label), Fact("Form", recipe.pattern), Fact("Digest", text[slice(*span)])]
    return []
