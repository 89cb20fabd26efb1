"""Long work that reports progress, can be stopped, and is noticed when its process dies."""
