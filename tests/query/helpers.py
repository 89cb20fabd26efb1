"""Runs a query as a command does, and as pages do."""

from idadmin.query.matches import matching_nodes, steps
from idadmin.query.terms import read_query
from idadmin.stores import StoreConfig
from idadmin.stores.registry import open_store


def opened(db, url=None):
    return open_store(StoreConfig(db.name, url or db.url))


def found(store, terms):
    """The addresses that match, in order."""
    return [match.row.address for match in matching_nodes(store, read_query(terms))]


def found_in_pages(store, terms, size=3):
    """The same, with a new run from the last cursor after each step or `size` nodes."""
    wanted, addresses, cursor = read_query(terms), [], ""
    while True:
        step = next(steps(store.finder(wanted), wanted, cursor, size))
        addresses += [match.row.address for match in step.matches]
        if not (cursor := step.position.cursor):
            return addresses


def shown_positions(store, terms):
    wanted = read_query(terms)
    return [step.position for step in steps(store.finder(wanted), wanted)]


def writes(store, terms):
    """The number of matching versions by author."""
    wanted, counts = read_query(terms), {}
    finder = store.finder(wanted)
    for step in steps(finder, wanted):
        for each in finder.writes([match.row for match in step.matches]):
            counts[each.author] = counts.get(each.author, 0) + each.versions
    return counts
