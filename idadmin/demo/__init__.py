"""An embedded PostgreSQL, and sample stores on it."""


class DemoError(Exception):
    """The embedded PostgreSQL cannot run. The message is for the user."""
