// indexes: List the indexes, to see whether one serves lookups and paging by id.
SHOW INDEXES YIELD type, entityType, labelsOrTypes, properties, state
