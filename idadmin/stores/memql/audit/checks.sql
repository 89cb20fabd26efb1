-- is_candidate: true if an id is irregular, or its short id starts with its entity, a reserved word or its kind.
{irregular}
OR ({concept_prefix} AND (split_part(split_part(id, ':', -1), '-', 1) = ANY ({words}::text[])
                          OR strpos(id, ':' || split_part(concept, ':', -1) || '-') > 0))
-- The first two branches settle most ids without reading the payload.
OR ({kind_prefix} AND CASE WHEN strpos(id, '-') = 0 THEN false
                           WHEN pg_column_size(payload) > {small_payload} AND id COLLATE "C" ~ {ends_in_uuid} THEN false
                           ELSE strpos(id, ':' || (payload ->> 'kind') || '-') > 0 END);
