-- tops: a table's first segments, skipping from each to the next. One that has paths below it ends in a slash.
WITH RECURSIVE found (mark, is_folder) AS (
    (SELECT {mark}, {is_folder} FROM {table} t ORDER BY t.path {order} LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {mark}, {is_folder} FROM {table} t WHERE {beyond} ORDER BY t.path {order} LIMIT 1) next
)
SELECT mark FROM found LIMIT {limit};

-- beyond_in_bytes: past a mark and all that lies below it. "0" follows "/".
t.path ~>=~ CASE WHEN found.is_folder THEN left(found.mark, -1) || '0' ELSE found.mark || chr(1) END;

-- beyond_in_collation: likewise, but it also passes over first segments that the collation sorts among the mark's paths.
t.path > CASE WHEN found.is_folder THEN {ceiling} ELSE found.mark END;

-- mark: a path cut after its first slash beyond `skip` characters.
coalesce(left(t.path, {skip} + nullif(strpos(substr(t.path, {skip} + 1), '/'), 0)), t.path);

-- is_folder: whether it has such a slash.
strpos(substr(t.path, {skip} + 1), '/') > 0;
