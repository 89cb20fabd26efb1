"""Pages through a folder in both directions."""

from idadmin.stores.types.nodes import Browse


def assert_pages_back(store, path, **options):
    """Going back from the last page gives the earlier entries in order, and each page leads on again."""
    forwards = [store.browse(Browse(path, **options))]
    while forwards[-1].next:
        forwards.append(store.browse(Browse(path, forwards[-1].next, **options)))
    expected = _entries(forwards)
    later = [forwards[-1]]
    while later[0].previous:
        later.insert(0, store.browse(Browse(path, before=later[0].previous, **options)))
        if later[0].previous:
            onwards = _entries([store.browse(Browse(path, later[0].previous, **options))])
            assert onwards == _entries(later)[: len(onwards)]
    assert _entries(later) == expected
    return later


def _entries(pages):
    entries = (child for page in pages for child in page.children)
    return [(child.path, ref) for child in entries for ref in sorted(row.ref for row in child.rows) or [None]]
