-- equals: (fragment) the content has one of some values at a path. A GIN index on the content serves it.
{content} @? {path}::jsonpath;

-- member_text: (fragment) a member of the content, as text.
({content} ->> {name});

-- nested_text: (fragment) the values at a path, as JSON text.
jsonb_path_query_array({content}, {path}::jsonpath)::text;

-- writes: count versions by author and bar, with the narrowest bars that span them. Impossible times get no bar.
WITH dated AS MATERIALIZED (
    SELECT coalesce(author, '') AS author,
           CASE WHEN written BETWEEN '2000-01-01Z' AND now() + interval '1 day'
                THEN floor(date_part('epoch', written))::bigint - {origin} END AS at
    FROM ({versions}) versions
),
bar AS MATERIALIZED (
    SELECT min(seconds) AS seconds FROM unnest(ARRAY[{widths}]) seconds
    WHERE seconds::bigint * {most} > (SELECT coalesce(max(at) - min(at), 0) FROM dated)
)
SELECT author, at / seconds * seconds + {origin} AS start, seconds, count(*) AS versions FROM dated, bar GROUP BY 1, 2, 3;
