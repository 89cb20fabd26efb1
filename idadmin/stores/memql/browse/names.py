"""Display names for lists, masked as the node's content would be, without reading the node table again."""

import re

from idadmin.content.masking import Masker
from idadmin.stores.memql.browse.content import marked_content
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.judge.stored import CurrentRow
from idadmin.stores.memql.schema.payloads import masked_name
from idadmin.stores.memql.schema.tables import SCHEMAS
from idadmin.stores.postgres import Queries

query = Queries(__file__, "names.sql")

_MARK = re.compile('"x-(secret|pii)"')


def name_of(judge: Judge, current: CurrentRow) -> str:
    """Return the name of a row that the judge has read. It is masked if any known schema of the concept marks it."""
    if not current.name:
        return ""
    if current.schema not in judge.maskers:
        judge.maskers = _read_maskers(judge)
    field, name = current.name
    return masked_name(field, name, judge.maskers[current.schema])


def _read_maskers(judge: Judge) -> dict[str | None, Masker]:
    """Map each row's stored schema to a masker with all the marks that apply to the row."""
    lookup, place = judge.lookup, judge.place
    own = {row.schema for row in judge.current_rows.values()}
    used = sorted(filter(None, {*own, *lookup.sampled_schemas.get(str(place), ())}))
    shared = _shared(judge, used)
    known = {*used, *shared.values(), *(lookup.marking_schemas.get(str(place)) or ())}
    marking = {schema for schema in known if _MARK.search(schema)}
    # A reference that stays unresolved masks everything.
    return {each: Masker(marked_content(place, None, {shared.get(each or "", each), *marking})) for each in own}


def _shared(judge: Judge, used: list[str]) -> dict[str, str]:
    """Map references to the shared schemas that they name. Also has the concept's other shared schemas."""
    if SCHEMAS not in judge.layout.readable:
        return {}
    shared = query("shared", schemas=judge.layout.tables[SCHEMAS].sql, used=used, concept=judge.place.concept)
    key = f"{judge.place} {hash(tuple(used))}"
    return judge.lookup.shared_schemas.get_or_read(key, lambda: dict(judge.tx.rows(shared)))
