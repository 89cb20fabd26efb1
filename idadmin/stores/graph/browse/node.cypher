// edges: Read up to $limit edges of each of these events.
UNWIND $elements AS element
MATCH (n:<label>) WHERE elementId(n) = element
CALL { WITH n MATCH (n)-[edge]-(other) RETURN edge, other LIMIT $limit }
RETURN element, type(edge) AS type, startNode(edge) = n AS outgoing,
  labels(other) AS labels, other.id AS id, elementId(other) AS other_element
