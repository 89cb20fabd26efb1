-- count_moved: count the moved versions that retention has left, by whether they kept their numbers.
-- The kept key comes from the run: as a constant, each row would search all runs.
SELECT count(*) FILTER (WHERE run.shift = 0) AS kept, count(*) FILTER (WHERE run.shift <> 0) AS renumbered
FROM ({runs}) run, LATERAL (
    SELECT FROM {history} t WHERE t.namespace = run.new_namespace AND t.id = run.new_id
      AND t.version BETWEEN run.first + run.shift AND run.last + run.shift OFFSET 0) t;

-- move_back: return the renumbered versions, or the others. Unless `exact`, skip one whose old key and number are taken.
UPDATE {history} t SET namespace = run.namespace, id = run.id, version = t.version - run.shift
FROM ({runs}) run
WHERE t.namespace = run.new_namespace AND t.id = run.new_id
  AND t.version BETWEEN run.first + run.shift AND run.last + run.shift AND run.shift {test} 0
  AND ({exact} OR NOT EXISTS (SELECT FROM {history} taken WHERE taken.namespace = run.namespace AND taken.id = run.id
                              AND taken.version = t.version - run.shift OFFSET 0));

-- later: (fragment) the condition for a key's versions from the repair's on and some `others`, if free under the old key.
{key} AND (t.version >= {version} OR t.version = ANY ({others}::bigint[])) AND NOT EXISTS (
    SELECT FROM {history} taken WHERE (taken.namespace, taken.id) = ({old}) AND taken.version = t.version OFFSET 0);
