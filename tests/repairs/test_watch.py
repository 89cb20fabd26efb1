import pytest

from idadmin.repairs import recheck
from idadmin.stores.errors import StoreError
from tests.support.incidents import duplicate, repair, statuses, stray


def test_a_place_that_is_gone_does_not_hide_a_regression_elsewhere(portal, mesh_db):
    path = duplicate(mesh_db)
    repair(portal, path)
    mesh_db.save("Acme/a", "b", 1, {})
    mesh_db.save("Acme", "a/b", 2, {})
    repair(portal, "Acme/a/b", to=("Acme", "a/b"))
    mesh_db.sql("DROP SCHEMA acme CASCADE")
    stray(mesh_db, "m", version=3)
    with pytest.raises(StoreError, match=r"acme\.mesh_nodes"):
        recheck.recheck_repairs(portal)
    assert statuses()[path] == "regressed"
