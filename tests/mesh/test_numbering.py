import random
from datetime import UTC, datetime

import pytest

from tests.mesh.renumber import keep_numbers, renumber


def timed(chains):
    return [[(version, datetime.fromtimestamp(second, UTC)) for version, second in chain] for chain in chains]


@pytest.mark.parametrize(
    ("chains", "numbers"),
    [
        pytest.param([[(1, 0), (2, 1)], [(1, 2), (3, 3), (4, 4)]], [[1, 2], [5, 6, 7]], id="the incident"),
        pytest.param([[(1, 9), (3, 9)], [(2, 0)]], [[1, 3], [2]], id="no collision"),
        pytest.param([[(1, 5)], [(1, 5)]], [[1], [2]], id="a tie"),
        pytest.param([[(1, 5), (2, 6)], [(1, 0)]], [[3, 4], [1]], id="an older stray"),
        pytest.param([[(2, 0), (1, 5)], [(1, 3)]], [[4, 3], [1]], id="clock skew"),
        pytest.param([[(1, 0), (1, 1)]], [[1, 2]], id="a live row unlike its snapshot"),
        pytest.param([[], []], [[], []], id="nothing"),
    ],
)
def test_numbers_stay_while_they_rise(chains, numbers):
    assert renumber(timed(chains)) == numbers


def test_a_kept_number_belongs_to_the_kept_chain_or_its_first_use():
    chains = timed([[(1, 9)], [(1, 0), (2, 5)], [(2, 3), (7, 8)]])
    assert keep_numbers(chains) == [[1], [None, None], [2, 7]]


def test_random_merges_lose_nothing_and_give_no_number_a_new_meaning():
    chance = random.Random(2)
    for _ in range(1500):
        versions = [sorted(chance.sample(range(15), chance.randint(0, 5))) for _ in range(chance.randint(1, 4))]
        chains = timed([[(version, chance.randrange(9)) for version in chain] for chain in versions])
        numbers = renumber(chains)
        old, new = ([number for chain in each for number in chain] for each in (versions, numbers))
        assert len(set(new)) == len(old)
        assert all(after == before or after > max(old) for before, after in zip(old, new, strict=True))
        assert all(chain == sorted(chain) for chain in numbers)
        assert (old == new) == (len(set(old)) == len(old))
        kept = keep_numbers(chains)
        assert kept[0] == versions[0]
        assert sorted(number for chain in kept for number in chain if number is not None) == sorted(set(old))
