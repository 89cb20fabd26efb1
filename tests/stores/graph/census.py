"""A large graph for the benchmark, and the hand-written check that an audit is timed beside.

with bolt_server() as database:
    build(database)
    index(database)
    orphans_by_hand(database)  # and `idadmin audit` on database.url
    database.empty()
"""

from tests.stores.graph.helpers import artifact, decision

EVENTS = 100_000
ORPHANS = 14_000
VOLKS = 50
BATCH = 1000
ORPHANS_BY_HAND = "MATCH (n) WHERE (n:Artifact OR n:Decision) AND NOT EXISTS { (n)--() } RETURN n.id, n.volk"
PROSE = "The cache is keyed by content, so a second run of the stage reads what the first one wrote. " * 10


def build(database, events=EVENTS, orphans=ORPHANS):
    """Half artifacts and half decisions, each with the right id and about 1 KB of text. The orphans are decisions."""
    decisions = events // 2
    for label, numbers in (
        ("Decision", range(orphans)),
        ("Decision", range(orphans, decisions)),
        ("Artifact", range(decisions, events)),
    ):
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            database.add(label, *(_event(label, number) for number in batch), linked=batch[0] >= orphans)


def index(database):
    """The indexes that a pipeline which merges on id would have."""
    for label in ("Artifact", "Decision"):
        database.run(f"CREATE INDEX {label}_id IF NOT EXISTS FOR (n:{label}) ON (n.id)")


def orphans_by_hand(database):
    return database.run(ORPHANS_BY_HAND)


def _event(label, number):
    text = f"{number}. {PROSE}"
    if label == "Artifact":
        return artifact(text, thread=f"thread-{number // 20}")
    return decision(text, volk=f"U:A{number % VOLKS}")
