from idadmin.stores.memql.repair.version_collisions import free_before


def test_each_crowded_version_takes_the_nearest_free_microsecond_before():
    assert free_before([10, 20], {10, 19, 20}) == [9, 18]


def test_neighbours_keep_their_order_and_never_share_an_instant():
    assert free_before([9, 10, 10], {7, 9, 10}) == [5, 8, 6]
