-- strings: sample the strings that could be ids in the top-level fields of some nodes' current payloads.
-- Unless the histories are long, one scan reads them whole, which saves a lookup in every chunk for each.
WITH near AS MATERIALIZED (
    SELECT id, "createdAt", "createdBy", payload FROM {table} WHERE concept = {concept} AND id <= {last} LIMIT {most}
),
whole AS MATERIALIZED (
    SELECT DISTINCT ON (id COLLATE "C") * FROM near WHERE (SELECT count(*) FROM near) < {most}
    ORDER BY id COLLATE "C", "createdAt" DESC
),
sampled AS (
    TABLE whole UNION ALL
    SELECT t.id, t."createdAt", t."createdBy", t.payload
    FROM (SELECT unnest({ids}::text[]) EXCEPT SELECT id FROM whole) rest (wanted) CROSS JOIN LATERAL {newest}
)
SELECT field, is_full, count(DISTINCT id) AS nodes, (array_agg(DISTINCT word))[:{examples}] AS words,
       bool_or(word ~ {generated}) AS generated, (array_agg(DISTINCT author))[:10] AS authors,
       min(written) AS first, max(written) AS last
FROM (
    SELECT v.id, v."createdBy" COLLATE "C" AS author, v."createdAt" AS written, field COLLATE "C" AS field,
           word ~ '(^|:)v[0-9]+:[^:]+:[^:]+:.' AS is_full, strpos(word, ':') > 0 AS has_colon,
           CASE WHEN strpos(word, ':') > 0 THEN left(word, -length(split_part(word, ':', -1))) ELSE word END AS word
    FROM sampled v,
    jsonb_each(CASE WHEN jsonb_typeof(v.payload) = 'object' THEN v.payload END) member (field, value),
    LATERAL (SELECT item #>> '{{}}' COLLATE "C" AS word
             FROM jsonb_path_query(value, '$[0 to 9] ? (@.type() == "string")') item OFFSET 0) items
    WHERE field <> 'id' AND strpos(field, ':') = 0 AND ({fields}::text[] IS NULL OR field = ANY ({fields}::text[]))
      AND octet_length(word) BETWEEN 1 AND 300 AND strpos(word, ' ') = 0
) words
WHERE is_full = has_colon GROUP BY field, is_full ORDER BY field, is_full;
