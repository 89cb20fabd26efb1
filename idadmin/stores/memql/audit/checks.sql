-- concept_prefix: a short id starts with its entity's name or a reserved prefix. Only a short id's first word counts.
split_part(split_part(id, ':', -1), '-', 1) = ANY ({words}::text[])
OR strpos(id, ':' || split_part(concept, ':', -1) || '-') > 0;

-- kind_prefix: a short id starts with the payload's kind. Most short ids are settled without reading the payload.
CASE WHEN strpos(id, '-') = 0 THEN false
     WHEN pg_column_size(payload) > {small_payload} AND id COLLATE "C" ~ {ends_in_uuid} THEN false
     ELSE strpos(id, ':' || (payload ->> 'kind') || '-') > 0 END;
