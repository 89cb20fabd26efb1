// ping: Proves that the login can read the database.
RETURN 1 AS one

// labels: Every label that is in use.
CALL db.labels() YIELD label RETURN label ORDER BY label

// indexes: What can serve a lookup or a page by id.
SHOW INDEXES YIELD type, entityType, labelsOrTypes, properties, state

// count: Neo4j answers this from its count store.
MATCH (n:<label>) RETURN count(n) AS events

// by_id: The next events whose id is text. Two can share an id, so the element id breaks ties.
MATCH (n:<label>)
WHERE n.id >= $id AND (n.id > $id OR elementId(n) > $element) AND (<condition>)
WITH n ORDER BY n.id, elementId(n) LIMIT $limit
RETURN <columns>

// by_element: The next events that meet a condition, whatever their id.
MATCH (n:<label>)
WHERE (<condition>) AND elementId(n) > $element
WITH n ORDER BY elementId(n) LIMIT $limit
RETURN <columns>

// at_elements: The events with these element ids.
UNWIND $elements AS element
MATCH (n:<label>) WHERE elementId(n) = element
RETURN <columns>

// edges: Some edges of each of these events.
UNWIND $elements AS element
MATCH (n:<label>) WHERE elementId(n) = element
CALL {
  WITH n
  MATCH (n)-[edge]-(other)
  RETURN edge, other LIMIT $limit
}
RETURN element, type(edge) AS type, startNode(edge) = n AS outgoing,
  labels(other) AS labels, other.id AS id, elementId(other) AS other_element

// columns: What is read of each event.
n.id AS id, elementId(n) AS element, <properties> AS properties, EXISTS { (n)--() } AS connected

// anything: A condition that every event meets.
true

// has_id: A condition that an index on id serves.
n.id IN $ids

// has_prefix: A condition that an index on id serves.
n.id STARTS WITH $prefix

// has_odd_id: The condition for the events that by_id leaves out.
(n.id IS NULL OR n.id IS NOT :: STRING) AND (<condition>)

// has_no_digest: The condition for an id that has the form of no recipe.
CASE WHEN n.id IS NULL OR n.id IS NOT :: STRING THEN true ELSE NOT (n.id =~ $forms) END

// has_input: A condition on one property.
n.<name> IN $<values>

// has_no_edge: The condition for an orphan.
NOT EXISTS { (n)--() }
