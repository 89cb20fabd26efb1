"""Read-only access to a Neo4j graph of events whose ids are digests of their content."""
