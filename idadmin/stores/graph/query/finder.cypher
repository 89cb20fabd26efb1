// text_ids: Of the next events whose id is text, those that may match, and the last one that was looked at.
MATCH (n:<label>) WHERE n.id >= $id AND (n.id > $id OR elementId(n) > $element)
WITH n ORDER BY n.id, elementId(n) LIMIT $limit
WITH collect([n.id, elementId(n)]) AS seen, collect(CASE WHEN <filter> THEN [n.id, elementId(n)] END) AS found
RETURN size(seen) AS size, last(seen) AS last, found

// other_ids: The same for the events whose id is missing or not text.
MATCH (n:<label>) WHERE (n.id IS NULL OR n.id IS NOT :: STRING) AND elementId(n) > $element
WITH n ORDER BY elementId(n) LIMIT $limit
WITH collect([n.id, elementId(n)]) AS seen, collect(CASE WHEN <filter> THEN [n.id, elementId(n)] END) AS found
RETURN size(seen) AS size, last(seen) AS last, found

// whole: The whole question at once, as it is shown.
MATCH (n:<label>)
WHERE <filter>
RETURN n.id AS id

// text_test: (fragment) A test of a property that is text. Python decides about a property of any other type.
CASE WHEN <property> IS NULL THEN false WHEN <property> IS :: STRING THEN <test> ELSE true END

// names: (fragment) Some property is this text, or a list with it.
any(name IN keys(n) WHERE <text> IN [] + n[name])
