"""An embedded PostgreSQL, and sample stores on it."""

from idadmin.demo.errors import DemoError
from idadmin.demo.stores import sample_stores

__all__ = ["DemoError", "sample_stores"]
