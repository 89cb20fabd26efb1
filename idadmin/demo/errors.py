class DemoError(Exception):
    """The embedded PostgreSQL cannot run. The message says why, in words for the user."""
