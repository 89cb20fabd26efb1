"""MeshWeaver's node store: browsing, rules and repairs."""
