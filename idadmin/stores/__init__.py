"""The only code that talks to an inspected database. `base.Store` is what the rest of idadmin sees."""
