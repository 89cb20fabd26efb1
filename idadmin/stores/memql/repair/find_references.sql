-- candidates: the rows of a piece that may mention a sought id. The patterns are quick, and the words are selective.
SELECT id, "createdAt" AS at, "createdBy" AS author, text, {fenced} AS fenced, {compressed} AS compressed
FROM (
    SELECT t.*, (SELECT text FROM (SELECT payload::text OFFSET 0) whole (text) WHERE EXISTS (
        SELECT FROM unnest(string_to_array(replace(text, '"', ':'), ':')) word, unnest({widths}::int[]) width
        WHERE left(word, width) = ANY ({leads}::text[]))) AS text
    FROM {table} t WHERE {piece} AND ("createdBy" = ANY ({ids}::text[]) OR payload::text LIKE ANY ({patterns}::text[]))
    OFFSET 0
) t WHERE text IS NOT NULL OR "createdBy" = ANY ({ids}::text[]);
