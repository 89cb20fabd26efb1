-- losing: the snapshots that the recorded runs set aside.
(t.namespace, t.id, t.version) IN (
    SELECT namespace, id, generate_series(first, last) FROM ({runs}) run WHERE shift IS NULL);

-- move: the recorded runs to the kept key, either those that get new numbers or those that keep theirs.
UPDATE {history} t SET namespace = {namespace}, id = {id}, version = t.version + run.shift
FROM ({runs}) run
WHERE t.namespace = run.namespace AND t.id = run.id AND t.version BETWEEN run.first AND run.last AND run.shift {test} 0;

-- earliest: the row that was created first. .NET's unset date is in the year 1.
true ORDER BY t.created_date < '0002-01-01', t.created_date, num_nulls({columns}), t.namespace, t.id LIMIT 1;

-- strays: a version at the path that is not under the kept key, or is above the live one.
SELECT FROM {history} t WHERE {others}
UNION ALL SELECT FROM {history} t WHERE {kept} AND t.version > {version}
LIMIT 1;
