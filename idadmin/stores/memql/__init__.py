"""memQL: browsing, rules and repairs over its two node tables and their side tables."""
