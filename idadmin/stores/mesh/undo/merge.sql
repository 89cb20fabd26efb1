-- former_rows: the live rows before a repair, as a page shows them.
SELECT image ->> 'namespace' AS namespace, image ->> 'id' AS id, image ->> 'name' AS name,
       image ->> 'node_type' AS node_type, image ->> 'version' AS version,
       (image ->> 'last_modified')::timestamptz AS written, image ->> 'last_modified_by' AS author,
       image ->> 'content' AS content
FROM idadmin_journal.images WHERE entry = {entry} AND label = {label};

-- moved: the rows that a run brought to the kept key. With that key as a constant, each row would search all runs.
t.namespace = run.new_namespace AND t.id = run.new_id AND t.version BETWEEN run.first + run.shift AND run.last + run.shift;

-- count_moved: how many of them retention has left.
SELECT count(*) FILTER (WHERE run.shift = 0) AS kept, count(*) FILTER (WHERE run.shift <> 0) AS renumbered
FROM ({runs}) run, LATERAL (SELECT FROM {history} t WHERE {moved} OFFSET 0) t;

-- move_back: either those that kept their numbers or those that got new ones.
UPDATE {history} t SET namespace = run.namespace, id = run.id, version = t.version - run.shift
FROM ({runs}) run
WHERE {moved} AND run.shift {test} 0{unless_taken};

-- unless_taken: leaves a version where it is if a later write has the key and number that it would get.
AND NOT EXISTS (SELECT FROM {history} taken
                WHERE taken.namespace = {namespace} AND taken.id = {id} AND taken.version = {version} OFFSET 0);

-- later: the versions of a key from the repair's on, and some others.
{key} AND (t.version >= {version} OR t.version = ANY ({others}::bigint[])) {unless_taken};
