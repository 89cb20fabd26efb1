"""What the PostgreSQL stores share: connections, the catalog, the journal and the repair engine."""
