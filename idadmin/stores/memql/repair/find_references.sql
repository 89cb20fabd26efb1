-- candidates: list a range's rows that may mention one of some ids. The patterns are quick, the prefixes selective.
SELECT id, "createdAt" AS at, "createdBy" AS author, text, {is_retired} AS is_retired, {compressed} AS compressed
FROM (
    SELECT t.*, (SELECT text FROM (SELECT payload::text OFFSET 0) whole (text) WHERE EXISTS (
        SELECT FROM unnest(string_to_array(replace(text, '"', ':'), ':')) word, unnest({widths}::int[]) width
        WHERE left(word, width) = ANY ({word_prefixes}::text[]))) AS text
    FROM {table} t WHERE {row_range} AND ("createdBy" = ANY ({ids}::text[]) OR payload::text LIKE ANY ({patterns}::text[]))
    OFFSET 0
) t WHERE text IS NOT NULL OR "createdBy" = ANY ({ids}::text[]);
