from random import Random

import pytest

from tests.stores.mesh import renumber
from tests.stores.mesh.helpers import FLAT, MODELS, PATH, SPLIT, THIRD
from tests.support.repairs import repair_of
from tests.support.stores import day

KEYS = [FLAT, THIRD, SPLIT]


def planned(db, store, chains, keep_numbers=False):
    """The new numbers for chains of (version, day), in the shape of the chains."""
    db.sql("DELETE FROM provider.mesh_node_history")
    for key, chain in zip(KEYS, chains, strict=False):
        for version, at in chain:
            insert = (
                "INSERT INTO provider.mesh_node_history (namespace, id, version, last_modified) VALUES (%s,%s,%s,%s)"
            )
            db.sql(insert, [*key, version, day(at)])
    plan = store.engine.preview(repair_of(PATH, MODELS, to=FLAT, keep_numbers=keep_numbers))
    changes = [move for move in plan.summary.moves if move.new != move.old]
    new = {(move.key, int(move.old)): int(move.new) if move.new else None for move in changes}
    return [
        [new.get((key, version), version) for version, _ in chain] for key, chain in zip(KEYS, chains, strict=False)
    ]


@pytest.mark.parametrize(
    ("chains", "numbers"),
    [
        pytest.param([[(1, 0), (2, 1)], [(1, 2), (3, 3), (4, 4)]], [[1, 2], [5, 6, 7]], id="the incident"),
        pytest.param([[(1, 9), (3, 9)], [(2, 0)]], [[1, 3], [2]], id="no collision"),
        pytest.param([[(1, 5)], [(1, 5)]], [[1], [2]], id="a tie"),
        pytest.param([[(1, 5), (2, 6)], [(1, 0)]], [[3, 4], [1]], id="an older stray"),
        pytest.param([[(2, 0), (1, 5)], [(1, 3)]], [[4, 3], [1]], id="clock skew"),
    ],
)
def test_numbers_stay_while_they_rise(db, store, chains, numbers):
    assert planned(db, store, chains) == numbers


def test_a_kept_number_belongs_to_the_kept_chain_or_its_first_use(db, store):
    chains = [[(1, 9)], [(1, 0), (2, 5)], [(2, 3), (7, 8)]]
    assert planned(db, store, chains, keep_numbers=True) == [[1], [None, None], [2, 7]]


def test_random_merges_match_the_reference_and_give_no_number_a_new_meaning(db, store):
    chance = Random(2)
    for _ in range(25):
        versions = [sorted(chance.sample(range(12), chance.randint(1, 4))) for _ in range(chance.randint(2, 3))]
        chains = [[(version, chance.randrange(9)) for version in chain] for chain in versions]
        numbers = planned(db, store, chains)
        assert numbers == renumber.renumber(chains)
        old, new = ([number for chain in each for number in chain] for each in (versions, numbers))
        assert all(after == before or after > max(old) for before, after in zip(old, new, strict=True))
        assert planned(db, store, chains, keep_numbers=True) == renumber.keep_numbers(chains)
