from contextlib import closing

import pytest

from idadmin.stores.errors import Forbidden
from idadmin.stores.types.plans import Repair
from tests.stores.mesh.helpers import PATH, found, incident, opened, repair, undo


def test_the_survey_names_the_layout_and_what_is_missing(mesh_db, own_store):
    mesh_db.sql("DROP INDEX acme.mesh_nodes_path_idx1, old.mesh_nodes_lower_idx2")
    mesh_db.sql("ALTER TRIGGER mesh_node_copy_to_history ON provider.mesh_nodes RENAME TO renamed")
    diagnosis = own_store.diagnose()
    assert dict(diagnosis.facts)["History"] == "beside the nodes in 3, absent in 1, in a _versions schema in 1"
    named = [advice.rpartition(": ")[2] for advice in diagnosis.advice]
    assert named == ["acme.mesh_nodes.", "old.mesh_nodes.", "provider.mesh_nodes.", "provider.mesh_nodes."]


def test_the_printed_grants_are_enough_and_the_reader_sees_no_images(mesh_db, own_store):
    reader, repairer = mesh_db.role(), mesh_db.role()
    grants = [line for line in own_store.diagnose().grants.splitlines() if line.startswith("GRANT")]
    mesh_db.sql("".join(grants).replace("idadmin_reader", reader.name).replace("idadmin_repairer", repairer.name))
    mesh_db.sql(f"GRANT {reader.name} TO {repairer.name}")
    incident(mesh_db)
    before = mesh_db.checksums()
    with closing(opened(mesh_db, reader.url)) as store:
        assert len(found(store)) == 1
        assert store.engine.preview(Repair(PATH)).action == "merge"
        with pytest.raises(Forbidden), store.reader.read() as tx:
            tx.rows("SELECT FROM idadmin_journal.images")
    with closing(opened(mesh_db, reader.url, repairer.url)) as store:
        assert store.diagnose().problems == store.node(PATH).notes == ()
        undo(store, repair(store, keep_numbers=True))
    assert mesh_db.checksums() == before
