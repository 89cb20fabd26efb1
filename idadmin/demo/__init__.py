"""An embedded PostgreSQL, and sample stores on it."""
