// ping: Check that the login can read the database.
RETURN 1 AS one

// labels: List the labels in use.
CALL db.labels() YIELD label RETURN label ORDER BY label

// count: Count a label's nodes. Neo4j answers from its count store.
MATCH (n:<label>) RETURN count(n) AS events
