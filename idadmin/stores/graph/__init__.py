"""A Neo4j graph of events whose ids are digests of their content. It is only read."""
