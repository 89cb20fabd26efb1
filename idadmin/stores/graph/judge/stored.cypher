// text_ids: The next events whose id is text. Two can share an id, so the element id breaks ties.
MATCH (n:<label>) WHERE n.id >= $id AND (n.id > $id OR elementId(n) > $element) AND (<filter>)
WITH n ORDER BY n.id, elementId(n) LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// other_ids: The next events whose id is missing or not text.
MATCH (n:<label>) WHERE (n.id IS NULL OR n.id IS NOT :: STRING) AND (<filter>) AND elementId(n) > $element
WITH n ORDER BY elementId(n) LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// text_ids_back: The last events whose id is text, in reverse order.
MATCH (n:<label>) WHERE n.id >= "" AND <filter>
WITH n ORDER BY n.id DESC, elementId(n) DESC LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// other_ids_back: The events whose id is missing or not text, in reverse order from one of them.
MATCH (n:<label>) WHERE (n.id IS NULL OR n.id IS NOT :: STRING) AND elementId(n) <= $element
WITH n ORDER BY elementId(n) DESC LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// with_ids: The next events that have one of these ids. An index on id serves it.
MATCH (n:<label>) WHERE n.id IN $ids AND elementId(n) > $element
WITH n ORDER BY elementId(n) LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// without_digest: The next events whose id has the form of no recipe.
MATCH (n:<label>) WHERE elementId(n) > $element
  AND CASE WHEN n.id IS NULL OR n.id IS NOT :: STRING THEN true ELSE NOT (n.id =~ $forms) END
WITH n ORDER BY elementId(n) LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// with_inputs: The next events that pass a filter on their inputs. It names them in the text, so that an index can serve.
MATCH (n:<label>) WHERE (<filter>) AND elementId(n) > $element
WITH n ORDER BY elementId(n) LIMIT $limit
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// at_elements: The events with these element ids.
UNWIND $elements AS element
MATCH (n:<label>) WHERE elementId(n) = element
RETURN n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected
