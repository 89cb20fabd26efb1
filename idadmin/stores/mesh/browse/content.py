"""Read the content of a live row or of one version."""

from idadmin.content import Content
from idadmin.stores import NotFound, unpack
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Place, keyed
from idadmin.stores.postgres import compose


def read_content(reader: Reader, place: Place, ref: str) -> Content:
    schema, *key, version = unpack(ref, str, str, str, int)
    if table := next((each for each in place.histories if each.schema == schema), None) if schema else place.table:
        where = keyed([(*key, version) if schema else key])
        [rows] = reader.each(compose("SELECT t.content::text FROM {} t WHERE {}", table.source, where))
        if rows:
            return Content(rows[0].content)
    raise NotFound("That version is no longer stored under this key. It may have been pruned, or moved by a repair.")
